package projections

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
)

var (
	// ErrForeignHistory says that the database belongs to another store.
	ErrForeignHistory = errors.New("the ClickHouse database holds the history of another Kurir store")
	// ErrOldEpoch says that a node with another copy of the store has taken the database over.
	ErrOldEpoch = errors.New("the ClickHouse database has passed to another epoch of this store; restart this node on the current log")
)

// prepare readies the database, and returns its source. Other nodes may be doing the same.
func (p *Projector) prepare(ctx context.Context) (Source, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()

	// Before migrating: another store's schema is not ours to change either.
	if _, err := p.source(ctx); err != nil {
		return Source{}, err
	}
	if err := p.store.Migrate(ctx); err != nil {
		return Source{}, err
	}
	for {
		found, err := p.source(ctx)
		switch {
		case err != nil:
			return Source{}, err
		case found == Source{}:
			err = p.claim(ctx, found)
		case found.Epoch != p.epoch:
			err = p.rebuild(ctx, found, "the store has a new epoch")
		default:
			p.hasRun = true
			return found, p.store.SaveRetention(ctx, p.retention)
		}
		if err != nil {
			return Source{}, err
		}
	}
}

// source returns the current source, unless it is one that we must leave alone.
func (p *Projector) source(ctx context.Context) (Source, error) {
	found, err := p.store.Source(ctx)
	switch {
	case err != nil || found == Source{}:
		return found, err
	case found.StoreID != p.storeID:
		return found, fmt.Errorf("%w (%s, and this is %s); name another database in --clickhouse, or drop that one",
			ErrForeignHistory, found.StoreID, p.storeID)
	case found.Epoch != p.epoch && p.hasRun: // Or two epochs would take it from each other for ever.
		return found, ErrOldEpoch
	}
	return found, nil
}

// rebuild gives up a source whose history may hold what the log does not.
func (p *Projector) rebuild(ctx context.Context, void Source, reason string) error {
	p.log.Warn("rebuilding history from the log", "reason", reason)
	return p.claim(ctx, void)
}

// claim proposes an empty generation in place of a source. Of the nodes that
// replace one source the first wins, so a late claim undoes nothing.
func (p *Projector) claim(ctx context.Context, replaced Source) error {
	return p.store.Claim(ctx, Source{
		StoreID: p.storeID, Epoch: p.epoch,
		Generation: Generation(rand.Uint64()), Rank: replaced.Rank + 1,
	})
}
