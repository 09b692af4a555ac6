// Package projections turns the log's facts into history, and answers questions from it.
//
// A [Projector] writes rows that are a pure function of the log and replace
// one another by [Version], so that projecting anything twice changes nothing.
// [Queries] reads them, once the projector has passed all that was committed
// when the question was asked.
package projections
