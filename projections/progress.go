package projections

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/kurirhq/kurir/domain"
)

// joinGrace covers the moment between a node's taking a partition and its projecting it.
const joinGrace = time.Second

var (
	errStarting = errors.New("history is starting")
	errStopped  = errors.New("history is not being projected")
	errNotHere  = errors.New("the partition is not projected on this node")
)

// progress is where the projector, its partitions and its readers meet.
type progress struct {
	asked signal // A reader has begun to wait.

	mu      sync.Mutex
	run     *run  // The latest.
	state   error // Nil while that is projecting.
	seats   map[int]*seat
	waiting map[*need]struct{}
	changed chan struct{} // Closed and replaced when run, state or seats change.
}

// need is what a reader waits for.
type need struct {
	partition int
	head      domain.Position
}

func newProgress() *progress {
	return &progress{
		asked:   newSignal(),
		state:   errStarting,
		seats:   map[int]*seat{},
		waiting: map[*need]struct{}{},
		changed: make(chan struct{}),
	}
}

func (g *progress) start(r *run) { g.change(func() { g.run, g.state = r, nil }) }

func (g *progress) stop(state error) { g.change(func() { g.state = state }) }

func (g *progress) join(s *seat) { g.change(func() { g.seats[s.partition] = s }) }

func (g *progress) leave(s *seat) {
	g.change(func() {
		if g.seats[s.partition] == s { // Its successor may have joined already.
			delete(g.seats, s.partition)
		}
	})
}

func (g *progress) resume(s *seat, r *run, from domain.Position) {
	g.change(func() {
		if s.run != r {
			s.run, s.checkpoint = r, 0
		}
		s.checkpoint = max(s.checkpoint, from)
	})
}

// advance records what the latest run has flushed.
func (g *progress) advance(to Checkpoints) {
	g.change(func() {
		for partition, checkpoint := range to {
			if s := g.resumed(partition); s != nil {
				s.checkpoint = max(s.checkpoint, checkpoint)
			}
		}
	})
}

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
	if s := g.resumed(partition); s != nil {
		return s.checkpoint
	}
	return 0
}

// idle reports whether the projector is running, with nothing to write.
func (g *progress) idle() bool {
	g.mu.Lock()
	live, feeds := g.live(), make(map[int]Feed, len(g.seats))
	for partition, s := range g.seats {
		feeds[partition] = s.feed
	}
	g.mu.Unlock() // A feed has locks of its own.
	for partition, feed := range feeds {
		if g.checkpoint(partition) < feed.Head() {
			return false
		}
	}
	return live
}

// awaited reports whether saving the pending checkpoints would release a reader.
func (g *progress) awaited(pending Checkpoints) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	for n := range g.waiting {
		if checkpoint, ok := pending[n.partition]; ok && checkpoint >= n.head && !g.meets(n) {
			return true
		}
	}
	return false
}

// next returns the live run, once there is one.
func (g *progress) next(ctx context.Context) (*run, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	err := g.until(ctx, g.live)
	return g.run, err
}

// running is next for a reader: it waits out a start, but fails at once while the database is known to be down.
func (g *progress) running(ctx context.Context) (*run, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.until(ctx, func() bool { return g.live() || g.down() }); err != nil {
		return nil, err
	}
	return g.run, g.state
}

// await returns a checkpoint that has reached head, and the run that it belongs to.
func (g *progress) await(ctx context.Context, partition int, head domain.Position) (*run, domain.Position, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	n := &need{partition, head}
	g.waiting[n] = struct{}{}
	defer delete(g.waiting, n)
	if !g.meets(n) {
		g.asked.raise()
	}

	graceCtx, cancel := context.WithTimeoutCause(ctx, joinGrace, errNotHere)
	defer cancel()
	for {
		if err := g.until(graceCtx, func() bool { return g.down() || g.seats[partition] != nil }); err != nil {
			return nil, 0, err
		}
		if err := g.until(ctx, func() bool { return g.down() || g.seats[partition] == nil || g.meets(n) }); err != nil {
			return nil, 0, err
		}
		if g.down() {
			return nil, 0, g.state
		}
		if s := g.resumed(partition); s != nil {
			return g.run, s.checkpoint, nil
		}
	}
}

// The methods below need the lock held.

func (g *progress) live() bool { return g.state == nil && g.run.ctx.Err() == nil }

func (g *progress) down() bool { return errors.Is(g.state, errStopped) }

// resumed returns a partition's seat, if its checkpoint is one of the latest run.
func (g *progress) resumed(partition int) *seat {
	if s := g.seats[partition]; s != nil && s.run != nil && s.run == g.run {
		return s
	}
	return nil
}

func (g *progress) meets(n *need) bool {
	s := g.resumed(n.partition)
	return g.live() && s != nil && s.checkpoint >= n.head
}

// until lets go of the lock while it waits.
func (g *progress) until(ctx context.Context, done func() bool) error {
	for !done() {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		changed := g.changed
		g.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		g.mu.Lock()
	}
	return nil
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
