package pebblelog

import (
	"context"

	"github.com/kurirhq/kurir/commands/journal"
)

// Left to itself, Pebble rewrites each record three times or more, because a
// flush's tables span streams. Split by stream they need no rewriting at all,
// but are so small that a month would leave millions. So each stretch of a
// stream is merged exactly once, into a table of a good size.

// stretchSize makes a table of about 6 MB. It is no less than a memory table,
// so that a stretch has been flushed by the time that the next one is full.
const stretchSize = memTableSize

// stretches divides what a stream has gained since the log was opened.
type stretches struct {
	merged, full journal.Revision // Where the last full stretch begins and ends.
	size         int              // Of the one after it.
}

type keyRange struct{ from, until []byte }

// grow notes an append, and hands over a stretch if one is ready. If the
// merger is behind, the stretch gets longer instead.
func (s *stretches) grow(a journal.Append, merges chan<- keyRange) {
	if s.size += a.Size(); s.size < stretchSize {
		return
	}
	if s.merged < s.full {
		select {
		case merges <- keyRange{appendKey(nil, a.Stream, s.merged), appendKey(nil, a.Stream, s.full)}:
			s.merged = s.full
		default:
		}
	}
	s.full, s.size = a.Expected, 0
}

func (l *Log) merge(ctx context.Context) {
	for {
		select {
		case r := <-l.merges:
			if err := l.db.Compact(ctx, r.from, r.until, false); err != nil && ctx.Err() == nil {
				l.logger.Warn("cannot merge the log's small tables", "error", err)
			}
		case <-ctx.Done():
			return
		}
	}
}
