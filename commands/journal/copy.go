package journal

import (
	"context"
	"fmt"

	"github.com/kurirhq/kurir/domain"
)

// copyPage bounds how long a slow copy pins the log's files, and makes the round trip negligible.
const copyPage = 1024

// Copy passes on the records from a position to the head, as they are stored,
// and returns the position after them, which is always the end of an append.
// It returns [ErrCut] if retention takes a record before it is reached.
func (s *Stream) Copy(ctx context.Context, from domain.Position, to func(Record) error) (domain.Position, error) {
	next, head := from, s.Head()
	for whole := true; next < head || !whole; {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		start := next
		for stored, err := range s.log.Read(ctx, s.name, s.revision(next), int(min(max(head, next+1)-next, copyPage))) {
			if err == nil && stored.Revision != s.revision(next) {
				err = ErrCut
			}
			if err != nil {
				return 0, fmt.Errorf("read %s at position %d: %w", s.name, next, err)
			}
			if err := to(stored.Record); err != nil {
				return 0, err
			}
			next, whole = next+1, stored.EndsAppend()
		}
		if next == start { // A cut always leaves the last record, so only one that came meanwhile can hide all of these.
			return 0, fmt.Errorf("read %s at position %d: %w", s.name, next, ErrCut)
		}
	}
	return next, nil
}

// EndsAppend reports whether the record is the last of its append.
func (r Record) EndsAppend() bool { return len(r.Data) > 0 && r.Data[0] == isLast }

// Check returns why this build could not read the record at a position of a stream that begins at origin.
func (r Record) Check(at, origin domain.Position) error {
	d, err := decode(r)
	if err != nil {
		return err
	}
	if d.position != at {
		return fmt.Errorf("the record there belongs at position %d", d.position)
	}
	if _, restates := d.facts[0].(*domain.RestatementBegan); at == origin && at > 0 && !restates {
		return fmt.Errorf("the stream begins with %s, not with a restatement: facts are missing", r.Type)
	}
	return nil
}
