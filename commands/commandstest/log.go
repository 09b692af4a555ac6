package commandstest

import (
	"context"
	"sync/atomic"

	"github.com/kurirhq/kurir/commands/journal"
)

// Fault stands between a writer and its log. It may call write, or not, and return what it likes.
type Fault func(a journal.Append, write func() error) error

// FaultyLog is a log whose appends can be interfered with.
type FaultyLog struct {
	journal.Log
	fault atomic.Pointer[Fault]
}

// Inject passes every append through f. Nil mends the log.
func (l *FaultyLog) Inject(f Fault) { l.fault.Store(&f) }

// Append implements [journal.Log].
func (l *FaultyLog) Append(ctx context.Context, a journal.Append) error {
	write := func() error { return l.Log.Append(ctx, a) }
	if f := l.fault.Load(); f != nil && *f != nil {
		return (*f)(a, write)
	}
	return write()
}
