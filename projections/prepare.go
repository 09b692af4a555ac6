package projections

import (
	"context"
	"errors"
	"fmt"
)

// ErrForeignHistory says that the database belongs to another store.
var ErrForeignHistory = errors.New("the ClickHouse database holds the history of another Kurir store")

// prepare readies the database, and returns where each partition resumes.
func (p *Projector) prepare(ctx context.Context) (Checkpoints, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()

	// Before migrating: another store's schema is not ours to change either.
	found, err := p.store.Source(ctx)
	if err != nil {
		return nil, err
	}
	if found.StoreID != "" && found.StoreID != p.source.StoreID {
		return nil, fmt.Errorf("%w (%s, and this is %s); name another database in --clickhouse, or drop that one",
			ErrForeignHistory, found.StoreID, p.source.StoreID)
	}
	if err := p.store.Migrate(ctx); err != nil {
		return nil, err
	}
	checkpoints, err := p.store.Checkpoints(ctx, p.source.Epoch)
	if err != nil {
		return nil, err
	}
	if reason := p.whyRebuild(found, checkpoints); reason != "" {
		p.log.Warn("rebuilding history from the log", "reason", reason)
		checkpoints = Checkpoints{}
		p.progress.advance(p.resume(checkpoints))
		if err := p.store.Clear(ctx); err != nil {
			return nil, err
		}
	}
	// After clearing: a crash between the two clears again, instead of keeping void rows.
	if found != p.source {
		if err := p.store.SaveSource(ctx, p.source); err != nil {
			return nil, err
		}
	}
	return p.resume(checkpoints), nil
}

// whyRebuild says why history may hold what the log does not, or nothing.
func (p *Projector) whyRebuild(found Source, checkpoints Checkpoints) string {
	if found != (Source{}) && found.Epoch != p.source.Epoch {
		return "the store has a new epoch"
	}
	for partition, feed := range p.feeds {
		if checkpoints[partition] > feed.Head() {
			return "history is ahead of the log, which must be an older copy"
		}
	}
	return ""
}

// resume gives every partition a checkpoint, none of them before what its log still holds.
func (p *Projector) resume(stored Checkpoints) Checkpoints {
	from := make(Checkpoints, len(p.feeds))
	for partition, feed := range p.feeds {
		origin, _ := feed.Origin()
		from[partition] = max(stored[partition], origin)
	}
	return from
}
