// Package commands holds everything that can be asked of the aggregates, a
// file for each, and the partition writer that runs it.
//
// Each command takes its caller, and checks rights and input itself. It
// returns only once its facts are durable.
package commands

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kurirhq/kurir/commands/journal"
	"github.com/kurirhq/kurir/commands/state"
	"github.com/kurirhq/kurir/domain"
)

// Config is what the commands need of the world.
type Config struct {
	Log          journal.Log
	State        state.Store
	Store        *domain.StoreCreated
	Vault        Vault
	Destinations Destinations
	Logger       *slog.Logger

	Retry           domain.RetryPolicy
	Retention       time.Duration
	CircuitCooldown time.Duration
	Jitter          func() float64 // Uniform in [0, 1), and safe for concurrent use.
}

// Vault makes signing secrets, and keeps them from the log.
type Vault interface {
	Mint() string
	// Seal refuses, with a [*domain.Error], a secret that nothing can be signed with.
	Seal(tenant domain.TenantID, secret string) (domain.Sealed, error)
	Open(tenant domain.TenantID, sealed domain.Sealed) (string, error)
}

// Destinations refuses, with a [*domain.Error], a URL that must not be sent to.
type Destinations interface {
	Check(ctx context.Context, url string) error
}

// History is the read model, which alone knows the deliveries that have settled.
type History interface {
	// Standing returns a delivery, which reflects at least the facts before the position.
	Standing(ctx context.Context, id domain.DeliveryID) (domain.Delivery, domain.Position, error)
	// Checkpoint returns the position before which history needs nothing more of a partition's log.
	Checkpoint(partition int) domain.Position
}

// Service routes each command to its tenant's partition.
type Service struct {
	cfg        Config
	partitions []*Partition
	history    History
}

// Open recovers every partition. Commands wait until [Service.Run] is called.
func Open(ctx context.Context, cfg Config) (*Service, error) {
	s := &Service{cfg: cfg, partitions: make([]*Partition, cfg.Store.Partitions)}
	g, ctx := errgroup.WithContext(ctx)
	for n := range s.partitions {
		g.Go(func() (err error) {
			if s.partitions[n], err = openPartition(ctx, &s.cfg, n); err != nil {
				return fmt.Errorf("recover partition %d: %w", n, err)
			}
			return nil
		})
	}
	return s, g.Wait()
}

// UseHistory must be called before any command. It is not part of [Config]
// because history is built on the partitions' streams.
func (s *Service) UseHistory(h History) { s.history = h }

// Partitions returns the partitions, by number.
func (s *Service) Partitions() []*Partition { return s.partitions }

// Run runs the writers and retention until ctx ends or a writer cannot go on.
func (s *Service) Run(ctx context.Context) error {
	g, ctx := errgroup.WithContext(ctx)
	for n, p := range s.partitions {
		g.Go(func() error {
			if err := p.writer.run(ctx); err != nil {
				return fmt.Errorf("partition %d: %w", n, err)
			}
			return nil
		})
	}
	g.Go(func() error {
		s.retain(ctx)
		return nil
	})
	return g.Wait()
}

// Err returns why publishing does not work, or nil if it does.
func (s *Service) Err() error {
	for _, p := range s.partitions {
		if err := context.Cause(p.inbox.health()); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) partition(tenant domain.TenantHash) *Partition {
	return s.partitions[tenant.Partition(len(s.partitions))]
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[*domain.Error](err)
	return ok
}

func now() domain.Time { return domain.TimeOf(time.Now()) }

func entropy() (e domain.Entropy) {
	rand.Read(e[:])
	return e
}
