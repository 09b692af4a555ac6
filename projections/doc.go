// Package projections turns the log's facts into history, and answers questions from it.
//
// A [Projector] writes rows that are a pure function of the log and replace
// one another by [Version], so that projecting anything twice changes nothing.
// [Queries] reads them, once the partitions' owners have projected all that was
// committed when the question was asked.
//
// Many nodes share one database, with no lock. Nothing is ever cleared in
// place: a rebuild claims a new [Generation], and what a slow node still writes
// to an old one is never read.
package projections
