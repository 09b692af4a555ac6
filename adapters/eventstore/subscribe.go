package eventstore

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"time"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"

	"github.com/kurirhq/kurir/commands/journal"
)

const (
	// patience outlasts an election, and a try that went to a frozen leader.
	patience = 10 * time.Second
	// maxPause keeps resuming quick, and 1,024 subscriptions from spinning while the server is down.
	maxPause = 500 * time.Millisecond
)

// Subscribe implements [journal.Log]. It resumes where it was after a drop, and
// gives up once that has failed for 10 s, or at once if access is refused.
func (l *Log) Subscribe(ctx context.Context, stream string, from journal.Revision) iter.Seq2[journal.Stored, error] {
	return func(yield func(journal.Stored, error) bool) {
		s := subscription{carriers: l.carriers, stream: stream, next: from, yield: yield}
		if err := s.run(ctx); err != nil {
			yield(journal.Stored{}, err)
		}
	}
}

// subscription's methods return nil when the subscriber wants no more.
type subscription struct {
	carriers *carriers
	stream   string
	next     journal.Revision
	yield    func(journal.Stored, error) bool

	failingSince time.Time // Zero once the server has sent something.
}

func (s *subscription) run(ctx context.Context) error {
	for {
		err := s.follow(ctx)
		if err == nil || refused(err) {
			return err
		}
		if s.failingSince.IsZero() {
			s.failingSince = time.Now()
		}
		failing := time.Since(s.failingSince)
		if failing > patience && ctx.Err() == nil {
			return fmt.Errorf("cannot subscribe to %s for %s: %w", s.stream, patience, err)
		}
		select {
		case <-time.After(rand.N(min(maxPause/10+failing, maxPause))):
		case <-ctx.Done():
			return ctx.Err()
		case <-s.carriers.clients.life.Done():
			return errClosed
		}
	}
}

// follow yields records until the subscription is dropped.
func (s *subscription) follow(ctx context.Context) error {
	c, err := s.carriers.board()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(toLeader(ctx))
	defer cancel()
	defer context.AfterFunc(c.era, cancel)()

	sub, err := s.open(ctx, c)
	if err != nil {
		return err
	}
	defer sub.Close()
	for {
		message := sub.Recv()
		if dropped := message.SubscriptionDropped; dropped != nil {
			if ctx.Err() == nil {
				c.fail(dropped.Error)
			}
			return dropped.Error
		}
		s.failingSince = time.Time{}
		if message.EventAppeared == nil {
			continue
		}
		if r := stored(message.EventAppeared); r.Revision >= s.next {
			if !s.yield(r, nil) {
				return nil
			}
			s.next = r.Revision + 1
		}
	}
}

// open waits for the carrier only until ctx ends or callTimeout has passed.
func (s *subscription) open(ctx context.Context, c *carrier) (*esdb.Subscription, error) {
	done, from := make(chan result[*esdb.Subscription], 1), s.next
	go func() {
		sub, err := c.subscribe(ctx, s.stream, from)
		done <- result[*esdb.Subscription]{sub, err}
		// No sooner: the last to leave closes the client, which must not be in a call.
		context.AfterFunc(ctx, func() { s.carriers.leave(c) })
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-time.After(callTimeout):
		c.fail(errTimeout)
		return nil, errTimeout
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
