package projections

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"github.com/kurirhq/kurir/domain"
)

const (
	catchUpTimeout = 5 * time.Second  // Several flushes. Any longer is a rebuild or an outage.
	readTimeout    = 20 * time.Second // Within the 30 s after which clients commonly give up.
	logFloor       = time.Second      // In an outage every query fails, for the same cause.
)

var errBehind = fmt.Errorf("history did not catch up with the log in %s", catchUpTimeout)

// Queries answers questions about history. Each method checks its caller's
// rights and its input, and refuses with a [*domain.Error].
type Queries struct {
	store     Reader
	projector *Projector
	waits     Owners
	log       *slog.Logger
	failures  rate.Sometimes
}

// NewQueries returns the queries of the history that projector writes to store.
func NewQueries(store Reader, projector *Projector, waits Owners) *Queries {
	return &Queries{
		store: store, projector: projector, waits: waits,
		log: projector.log, failures: rate.Sometimes{Interval: logFloor},
	}
}

// read runs a query once history holds all that has been committed for the
// given tenants, or for every tenant if none is given.
func (q *Queries) read(ctx context.Context, tenants []domain.TenantHash, query func(context.Context) error) error {
	err := q.catchUp(ctx, tenants)
	if err == nil {
		readCtx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		err = query(readCtx)
	}
	if _, refusal := errors.AsType[*domain.Error](err); err == nil || refusal {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	trouble := q.projector.Err()
	q.failures.Do(func() { q.log.Warn("a history query failed", "error", errors.Join(err, trouble)) })
	return domain.Unavailable("history_unavailable", "history is unavailable or catching up; publishing and delivery do not depend on it; try again shortly")
}

func (q *Queries) catchUp(ctx context.Context, tenants []domain.TenantHash) error {
	feeds, heads := q.projector.feeds, Checkpoints{}
	for _, tenant := range tenants {
		heads[q.partitionOf(tenant)] = 0
	}
	for partition, feed := range feeds {
		if _, concerned := heads[partition]; concerned || len(tenants) == 0 {
			heads[partition] = feed.Head()
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, catchUpTimeout, errBehind)
	defer cancel()
	return q.projector.progress.await(ctx, heads)
}

func (q *Queries) partitionOf(tenant domain.TenantHash) int {
	return tenant.Partition(len(q.projector.feeds))
}
