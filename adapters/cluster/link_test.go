package cluster_test

import (
	"context"
	"errors"
	"iter"
	"strings"
	"sync/atomic"

	"github.com/kurirhq/kurir/commands/journal"
)

var errCut = errors.New("the log cannot be reached")

// link is one node's way to the log.
type link struct {
	journal.Log
	cut    atomic.Pointer[string] // The streams with this prefix cannot be reached.
	tooNew atomic.Pointer[string] // The records of this stream seem to be from a later version.
}

func (l *link) cutOff(prefix string) { l.cut.Store(&prefix) }

func (l *link) predate(partition int) { l.tooNew.Store(new(journal.PartitionStream(partition))) }

func (l *link) mend() {
	l.cut.Store(nil)
	l.tooNew.Store(nil)
}

func (l *link) reaches(stream string) bool {
	prefix := l.cut.Load()
	return prefix == nil || !strings.HasPrefix(stream, *prefix)
}

func (l *link) Append(ctx context.Context, a journal.Append) error {
	if !l.reaches(a.Stream) {
		return errCut
	}
	return l.Log.Append(ctx, a)
}

func (l *link) Head(ctx context.Context, stream string) (journal.Revision, error) {
	if !l.reaches(stream) {
		return 0, errCut
	}
	return l.Log.Head(ctx, stream)
}

func (l *link) Read(ctx context.Context, stream string, from journal.Revision, limit int) iter.Seq2[journal.Stored, error] {
	return l.carry(stream, l.Log.Read(ctx, stream, from, limit))
}

func (l *link) Subscribe(ctx context.Context, stream string, from journal.Revision) iter.Seq2[journal.Stored, error] {
	return l.carry(stream, l.Log.Subscribe(ctx, stream, from))
}

func (l *link) carry(stream string, records iter.Seq2[journal.Stored, error]) iter.Seq2[journal.Stored, error] {
	return func(yield func(journal.Stored, error) bool) {
		for stored, err := range records {
			if tooNew := l.tooNew.Load(); !l.reaches(stream) {
				err = errCut
			} else if tooNew != nil && *tooNew == stream {
				stored.Type = "FactOfTheFuture"
			}
			if !yield(stored, err) || err != nil {
				return
			}
		}
	}
}
