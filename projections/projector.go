package projections

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kurirhq/kurir/domain"
)

const (
	// storeTimeout ends a call to a database that has gone silent. It is ample
	// for a full batch that makes a part for each day of a year.
	storeTimeout = 2 * time.Minute

	checkTimeout = 5 * time.Second // For reading one row.
	checkFloor   = time.Second     // Between checks, however often readiness is polled.
)

// Config is what a [Projector] needs.
type Config struct {
	Store      Store
	Partitions int
	StoreID    string // A database that holds the history of another store is refused.
	Epoch      string // One that holds another epoch's is rebuilt.
	Retention  time.Duration
	Log        *slog.Logger // Nil discards.
}

// Projector keeps history up with the log.
type Projector struct {
	store    Store
	feeds    []Feed
	source   Source
	log      *slog.Logger
	progress *progress
	troubles *troubles
	doubted  signal // Someone wonders whether the database is still there.
}

// NewProjector returns a projector, which does nothing until it is run.
func NewProjector(cfg Config) *Projector {
	log := cmp.Or(cfg.Log, slog.New(slog.DiscardHandler))
	return &Projector{
		store:    cfg.Store,
		feeds:    make([]Feed, cfg.Partitions),
		source:   Source{StoreID: cfg.StoreID, Epoch: cfg.Epoch, Retention: cfg.Retention},
		log:      log,
		progress: newProgress(cfg.Partitions),
		troubles: newTroubles(log),
		doubted:  newSignal(),
	}
}

// Run projects until ctx ends, and then takes a moment to write what it holds.
// It never gives up: after a failure it starts again from the stored checkpoints.
func (p *Projector) Run(ctx context.Context) {
	p.persist(ctx, projecting, func() error {
		defer p.progress.stop()
		return p.project(ctx)
	})
}

// Project projects a partition from its stored checkpoint, until ctx ends. It needs [Projector.Run] to be running.
func (p *Projector) Project(ctx context.Context, partition int, feed Feed) {
	p.feeds[partition] = feed
	<-ctx.Done()
}

// Await waits until a partition's checkpoint has reached head, and returns it.
func (p *Projector) Await(ctx context.Context, partition int, head domain.Position) (domain.Position, error) {
	err := p.progress.await(ctx, Checkpoints{partition: head})
	return p.Checkpoint(partition), err
}

// Checkpoint returns the position before which all of a partition is durably
// in history. It is zero until the database has been reached.
func (p *Projector) Checkpoint(partition int) domain.Position {
	return p.progress.checkpoint(partition)
}

// Err returns what is wrong with history, or nil. It never blocks. An idle
// projector does not poll its database, so asking also has it look, and a later
// call tells what it found.
func (p *Projector) Err() error {
	p.doubted.raise()
	return cmp.Or(p.troubles.err(), p.progress.err())
}

// project runs from the stored checkpoints until the database fails.
func (p *Projector) project(ctx context.Context) error {
	from, err := p.prepare(ctx)
	if err != nil {
		return err
	}
	if p.atHead(from) { // Otherwise only a write can show that writing works.
		p.troubles.clear(projecting)
	}
	p.progress.start(from)

	group, ctx := errgroup.WithContext(ctx)
	commits := make(chan partitionCommit)
	for partition := range p.feeds {
		group.Go(func() error { p.follow(ctx, partition, from[partition], commits); return nil })
	}
	group.Go(func() error { return p.write(ctx, commits) })
	group.Go(func() error { p.sweep(ctx); return nil })
	group.Go(func() error { return p.watch(ctx) })
	return group.Wait()
}

func (p *Projector) atHead(checkpoints Checkpoints) bool {
	for partition, feed := range p.feeds {
		if checkpoints[partition] < feed.Head() {
			return false
		}
	}
	return true
}

// watch looks at the database whenever it is doubted, and fails if it is gone or no longer ours.
func (p *Projector) watch(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-p.doubted:
		}
		checkCtx, cancel := context.WithTimeout(ctx, checkTimeout)
		found, err := p.store.Source(checkCtx)
		cancel()
		if err != nil {
			return err
		}
		if found.StoreID != p.source.StoreID || found.Epoch != p.source.Epoch {
			return fmt.Errorf("the history database no longer holds epoch %s of this store", p.source.Epoch)
		}
		sleep(ctx, checkFloor)
	}
}
