// Package dispatch decides whose attempt goes next, and makes it.
//
// It is a subscriber. From committed facts it learns which endpoints have work
// in which lane; the deliveries themselves stay in their writers' queues. When
// limits and fairness allow, it claims leases, sends once they are committed,
// and reports the results. Nothing here sleeps in a worker or polls.
package dispatch

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/kurirhq/kurir/commands"
	"github.com/kurirhq/kurir/domain"
)

// Config is what dispatch needs of the world.
type Config struct {
	Partitions  []*commands.Partition
	Sender      Sender
	MaxInFlight int            // The node's slots.
	Jitter      func() float64 // Uniform in [0, 1).
	Logger      *slog.Logger
}

// Dispatcher sends the deliveries of a node's partitions.
type Dispatcher struct {
	cfg     Config
	events  eventCache
	workers workers

	mu        sync.Mutex // Guards the rest, and all that it points to.
	tenants   map[domain.TenantID]*tenant
	endpoints map[domain.EndpointID]*endpoint
	slots     slots
	claiming  []*lane // Those that the present plan has given slots.
	drained   func()  // Set by Drain, after which nothing more is claimed.
}

// New returns a dispatcher that does nothing until it is run.
func New(cfg Config) *Dispatcher {
	d := &Dispatcher{
		cfg:       cfg,
		tenants:   map[domain.TenantID]*tenant{},
		endpoints: map[domain.EndpointID]*endpoint{},
		slots:     slots{total: cfg.MaxInFlight, windows: newWindows()},
	}
	d.workers.work = d.attempt
	return d
}

// Run follows every partition until ctx ends, or one cannot be read.
func (d *Dispatcher) Run(ctx context.Context) error {
	defer d.workers.stop()
	g, running := errgroup.WithContext(ctx)
	for n, p := range d.cfg.Partitions {
		g.Go(func() error {
			if err := d.follow(running, p); ctx.Err() == nil {
				return fmt.Errorf("dispatch partition %d: %w", n, err)
			}
			return nil
		})
	}
	return g.Wait()
}

// Drain starts no more attempts, and waits until those in flight have been
// reported to their writers, or ctx ends.
func (d *Dispatcher) Drain(ctx context.Context) error {
	idle, drained := context.WithCancel(context.Background())
	defer drained()
	d.update(func(domain.Time) { d.drained = drained })
	select {
	case <-idle.Done():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
