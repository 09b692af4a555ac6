package eventstore

import (
	"context"
	"errors"
	"io"
	"iter"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"

	"github.com/kurirhq/kurir/commands/journal"
)

// A read is fetched a page at a time, so that a slow reader holds no
// connection and runs into no deadline.
const (
	pageRecords = 1024    // Makes the round trip negligible.
	pageBytes   = 4 << 20 // Keeps all the reads in flight to about 128 MiB.
)

type page struct {
	records []journal.Stored
	more    bool // The stream may go on.
}

// Head implements [journal.Log].
func (l *Log) Head(ctx context.Context, stream string) (journal.Revision, error) {
	return call(ctx, l.clients, l.heads, headOf(stream))
}

// Read implements [journal.Log].
func (l *Log) Read(ctx context.Context, stream string, from journal.Revision, limit int) iter.Seq2[journal.Stored, error] {
	return func(yield func(journal.Stored, error) bool) {
		for next, left := from, limit; left > 0; {
			options, count := esdb.ReadStreamOptions{From: esdb.Revision(uint64(next))}, min(left, pageRecords)
			p, err := call(ctx, l.clients, l.reads, func(ctx context.Context, c *esdb.Client) (page, error) {
				return fetch(ctx, c, stream, options, count)
			})
			if err != nil {
				yield(journal.Stored{}, err)
				return
			}
			for _, r := range p.records {
				if !yield(r, nil) {
					return
				}
				next, left = r.Revision+1, left-1
			}
			if !p.more {
				return
			}
		}
	}
}

func headOf(stream string) operation[journal.Revision] {
	return func(ctx context.Context, c *esdb.Client) (journal.Revision, error) {
		r, err := last(ctx, c, stream)
		if r == nil {
			return 0, err
		}
		return r.Revision + 1, nil
	}
}

// last returns a stream's newest record, or nil.
func last(ctx context.Context, c *esdb.Client, stream string) (*journal.Stored, error) {
	p, err := fetch(ctx, c, stream, esdb.ReadStreamOptions{Direction: esdb.Backwards, From: esdb.End{}}, 1)
	if len(p.records) == 0 {
		return nil, err
	}
	return &p.records[0], nil
}

func fetch(ctx context.Context, c *esdb.Client, stream string, options esdb.ReadStreamOptions, count int) (page, error) {
	events, err := c.ReadStream(ctx, stream, options, uint64(count))
	if err != nil {
		return page{}, err
	}
	defer events.Close()
	var records []journal.Stored
	for size := 0; size < pageBytes; {
		event, err := events.Recv()
		if errors.Is(err, io.EOF) || missing(err) {
			return page{records, len(records) == count}, nil
		} else if err != nil {
			return page{}, err
		}
		r := stored(event)
		records, size = append(records, r), size+r.Size()
	}
	return page{records, true}, nil
}

func stored(event *esdb.ResolvedEvent) journal.Stored {
	e := event.OriginalEvent()
	return journal.Stored{Revision: journal.Revision(e.EventNumber), Record: journal.Record{Type: e.EventType, Data: e.Data}}
}
