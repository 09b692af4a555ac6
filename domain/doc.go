// Package domain holds Kurir's aggregates (tenant, endpoint and delivery), the
// facts that they write, and the rules that decide those facts.
//
// It does no I/O and has no clock or randomness: time and jitter arrive as
// arguments. A method that decides returns facts and changes nothing; Apply
// changes state and decides nothing.
//
// Every struct with cbor tags is a stored format. A field may be added under a
// new number; a number is never reused, and a field never changes meaning.
package domain
