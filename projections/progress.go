package projections

import (
	"context"
	"errors"
	"maps"
	"sync"

	"github.com/kurirhq/kurir/domain"
)

var (
	errStarting = errors.New("history is starting")
	errStopped  = errors.New("history is not being projected")
)

// progress is where the projector and its readers meet.
type progress struct {
	asked signal // A reader has begun to wait.

	mu          sync.Mutex
	state       error // Nil while projecting.
	checkpoints Checkpoints
	waiting     map[*Checkpoints]struct{} // What each waiting reader needs.
	changed     chan struct{}             // Closed and replaced when state or checkpoints change.
}

func newProgress(partitions int) *progress {
	return &progress{
		asked:       newSignal(),
		state:       errStarting,
		checkpoints: make(Checkpoints, partitions),
		waiting:     map[*Checkpoints]struct{}{},
		changed:     make(chan struct{}),
	}
}

func (g *progress) start(from Checkpoints) {
	g.change(func() {
		g.state = nil
		maps.Copy(g.checkpoints, from)
	})
}

func (g *progress) advance(to Checkpoints) { g.change(func() { maps.Copy(g.checkpoints, to) }) }

func (g *progress) stop() { g.change(func() { g.state = errStopped }) }

func (g *progress) change(apply func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	apply()
	close(g.changed)
	g.changed = make(chan struct{})
}

func (g *progress) err() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.state
}

func (g *progress) checkpoint(partition int) domain.Position {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.checkpoints[partition]
}

// await returns once the checkpoints have reached the heads. It waits out a
// start, but fails at once while the database is known to be down.
func (g *progress) await(ctx context.Context, heads Checkpoints) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waiting[&heads] = struct{}{}
	defer delete(g.waiting, &heads)

	for g.state != nil || !g.reaches(heads, nil) {
		if errors.Is(g.state, errStopped) {
			return g.state
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
		changed := g.changed
		g.mu.Unlock()
		g.asked.raise()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		g.mu.Lock()
	}
	return nil
}

// awaited reports whether saving the pending checkpoints would release a reader.
func (g *progress) awaited(pending Checkpoints) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	for heads := range g.waiting {
		if !g.reaches(*heads, nil) && g.reaches(*heads, pending) {
			return true
		}
	}
	return false
}

func (g *progress) reaches(heads, pending Checkpoints) bool {
	for partition, head := range heads {
		if max(g.checkpoints[partition], pending[partition]) < head {
			return false
		}
	}
	return true
}

// signal wakes one goroutine. Raising it twice is the same as once.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
