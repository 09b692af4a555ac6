package clickhouse_test

import (
	"sync/atomic"
	"testing"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/domain"
	"github.com/kurirhq/kurir/projections"
)

func TestQueriesDoNotScanTheTable(t *testing.T) {
	const others = 500_000
	w := newWorld(t)
	oldest, newest := w.story("acme", "oldest", ago(10*day))[0], w.story("acme", "newest", ago(0))[0]
	w.start().settle()
	for _, table := range []string{"event_rows", "delivery_rows", "attempt_rows"} {
		require.NoError(t, w.sql.Exec(t.Context(), "INSERT INTO "+table+
			" (generation, tenant_hash, tenant_id, accepted_at) SELECT ?, ?, 'acme', now64(6) - toIntervalSecond(number) FROM numbers(?)",
			uint64(w.source().Generation), uint32(oldest.ID.Tenant()), others))
	}

	var read atomic.Uint64
	ctx := ch.Context(t.Context(), ch.WithProgress(func(p *ch.Progress) { read.Add(p.Rows) }))
	refs := []projections.EventRef{projections.Delivery{Delivery: oldest}.Ref(), projections.Delivery{Delivery: newest}.Ref()}
	for name, query := range map[string]func() error{
		"events": func() error { return errOf(w.Events(ctx, admin, projections.EventFilter{}, domain.PageRequest{})) },
		"deliveries": func() error {
			return errOf(w.Deliveries(ctx, admin, projections.DeliveryFilter{}, domain.PageRequest{}))
		},
		"event":         func() error { return errOf(w.Event(ctx, admin, "acme", "oldest")) },
		"delivery":      func() error { return errOf(w.Delivery(ctx, admin, newest.ID.String())) },
		"events of":     func() error { return errOf(w.EventsOf(ctx, admin, refs)) },
		"expiry":        func() error { return w.store.Expire(ctx, ago(30*day), day) },
		"deliveries of": func() error { return errOf(w.DeliveriesOf(ctx, admin, refs)) },
		"attempts of":   func() error { return errOf(w.AttemptsOf(ctx, admin, []domain.DeliveryID{oldest.ID, newest.ID})) },
	} {
		require.NoError(t, query(), name)
		rows := read.Swap(0)
		// A few granules, the last of which grows and shrinks with the time of day.
		require.True(t, rows > 0 && rows < others/4, "%s read %d rows", name, rows)
	}
}

func errOf[T any](_ T, err error) error { return err }
