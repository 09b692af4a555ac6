package eventstore

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"

	"github.com/kurirhq/kurir/commands/journal"
)

// maxRiders stays below the 100 calls that the server allows a connection; any more would wait silently.
const maxRiders = 96

// carriers spreads subscriptions over as few connections as will hold them.
type carriers struct {
	clients *pool

	mu  sync.Mutex
	all []*carrier
}

// carrier is a client that subscriptions share. That is safe as long as they
// are opened one at a time, and none after a failure: once open, they bypass the client.
type carrier struct {
	*client
	riders  int             // Guarded by the mutex of carriers.
	healthy context.Context //nolint:containedctx // Ends with the first failure, which is its cause.
	fail    context.CancelCauseFunc

	opening  sync.Mutex
	onLeader bool
}

// board takes a place on a carrier, which must be given back with leave.
func (cs *carriers) board() (*carrier, error) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, c := range cs.all {
		if c.riders < maxRiders && c.healthy.Err() == nil && c.era.Err() == nil {
			c.riders++
			return c, nil
		}
	}
	client, err := cs.clients.take()
	if err != nil {
		return nil, err
	}
	c := &carrier{client: client, riders: 1}
	c.healthy, c.fail = context.WithCancelCause(context.Background())
	cs.all = append(cs.all, c)
	return c, nil
}

func (cs *carriers) leave(c *carrier) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c.riders--; c.riders == 0 {
		cs.all = slices.DeleteFunc(cs.all, func(other *carrier) bool { return other == c })
		cs.clients.release(c.client, context.Cause(c.healthy))
	}
}

// subscribe opens a subscription that lasts as long as ctx. It may block beyond that.
func (c *carrier) subscribe(ctx context.Context, stream string, from journal.Revision) (*esdb.Subscription, error) {
	c.opening.Lock()
	defer c.opening.Unlock()
	if err := cmp.Or(ctx.Err(), context.Cause(c.healthy)); err != nil {
		return nil, err
	}
	if !c.onLeader {
		// The client follows a redirect only before a subscription is confirmed, but always on a read.
		if _, err := headOf(stream).onLeader(ctx, c.Client); err != nil {
			c.fail(err)
			return nil, err
		}
		c.onLeader = true
	}
	var after esdb.StreamPosition = esdb.Start{}
	if from > 0 {
		after = esdb.Revision(uint64(from - 1))
	}
	sub, err := c.SubscribeToStream(ctx, stream, esdb.SubscribeToStreamOptions{From: after})
	if err != nil {
		c.fail(err)
	}
	return sub, err
}
