// Package journal keeps facts in a log: it packs them into records, appends
// them under an expected revision, and hands whole commits to subscribers.
package journal

import (
	"context"
	"errors"
	"iter"
)

// MaxAppend is the most that an EventStoreDB before 25.1 takes in one append.
const MaxAppend = 1 << 20

// The two errors after which an append has certainly written nothing.
var (
	ErrConflict = errors.New("the stream is not at the expected revision")
	ErrTooLarge = errors.New("the append is larger than 1 MiB")
)

// Revision numbers the records of one stream in one log, from zero.
type Revision uint64

// Record is the unit that a log stores.
type Record struct {
	Type string
	Data []byte
}

// Size is what the record counts towards [MaxAppend], as EventStoreDB counts it.
func (r Record) Size() int { return len(r.Data) + 2*len(r.Type) }

// Stored is a record that was read. Its Data is valid until the next is read.
type Stored struct {
	Revision Revision
	Record
}

// Append is records that are written together, or not at all.
type Append struct {
	ID       [16]byte // Random, and the same on every try.
	Stream   string
	Expected Revision // The revision that the first record is to get.
	Records  []Record // At least one.
}

// Size is what the append counts towards [MaxAppend].
func (a Append) Size() (n int) {
	for _, r := range a.Records {
		n += r.Size()
	}
	return n
}

// Log is an append-only store of streams. It promises only what EventStoreDB
// does; package logtest holds every adapter to that.
type Log interface {
	// Append returns nil once the records are durable. After any error but
	// ErrConflict and ErrTooLarge the outcome is unknown: try the same Append
	// again, which succeeds without writing if an earlier try got through.
	// It keeps no reference to the records.
	Append(ctx context.Context, a Append) error

	// Head returns the revision that the stream's next record will get.
	Head(ctx context.Context, stream string) (Revision, error)

	// Read yields at most limit records, starting with from. What was
	// truncated is skipped silently, so check the revisions.
	Read(ctx context.Context, stream string, from Revision, limit int) iter.Seq2[Stored, error]

	// Subscribe is a Read that waits for more until ctx ends or it fails, and
	// then yields the error. It may pause in the middle of an append.
	Subscribe(ctx context.Context, stream string, from Revision) iter.Seq2[Stored, error]

	// Truncate hides the records before a revision, which must be that of a
	// record, and lets their space be freed.
	Truncate(ctx context.Context, stream string, before Revision) error
}
