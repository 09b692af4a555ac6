package clickhouse_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"iter"
	"log/slog"
	"sync"
	"testing"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/adapters/clickhouse"
	"github.com/kurirhq/kurir/adapters/engine/enginetest"
	"github.com/kurirhq/kurir/domain"
	"github.com/kurirhq/kurir/projections"
)

func TestMain(m *testing.M) { enginetest.Main(m) }

const day = 24 * time.Hour

var (
	admin  = domain.Caller{Name: "root", Role: domain.RoleAdmin}
	policy = domain.RetryPolicy{Base: time.Second, MaxDelay: time.Minute, Deadline: day, MaxAttempts: 10}

	accepted = domain.Outcome{HTTPStatus: 200}
	busy     = domain.Outcome{HTTPStatus: 503, Class: domain.HTTPRetryable, RetryAfter: time.Minute}
	rejected = domain.Outcome{HTTPStatus: 400, Class: domain.HTTPPermanent}
)

func ago(d time.Duration) domain.Time { return domain.TimeOf(time.Now().Add(-d)) }

// eventually waits for what must happen; its deadline only ends a test that has failed.
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	require.Eventually(t, happened, time.Minute, 10*time.Millisecond, what)
}

// feed is a partition's log in memory, with a record for each fact.
type feed struct {
	mu        sync.Mutex
	commits   []domain.Commit
	head      domain.Position
	origin    domain.Position
	cutBefore domain.Time
	grown     chan struct{}
}

func (f *feed) append(facts ...domain.Fact) {
	f.mu.Lock()
	defer f.mu.Unlock()
	commit := domain.Commit{Next: f.head + domain.Position(len(facts))}
	for i, fact := range facts {
		commit.Facts = append(commit.Facts, domain.Recorded{Position: f.head + domain.Position(i), Fact: fact})
	}
	f.head, f.commits = commit.Next, append(f.commits, commit)
	close(f.grown)
	f.grown = make(chan struct{})
}

func (f *feed) Subscribe(ctx context.Context, from domain.Position) iter.Seq2[domain.Commit, error] {
	return func(yield func(domain.Commit, error) bool) {
		for seen := 0; ctx.Err() == nil; {
			f.mu.Lock()
			commits, grown := f.commits[seen:], f.grown
			f.mu.Unlock()
			for _, commit := range commits {
				if seen++; commit.Next > from && !yield(commit, nil) {
					return
				}
			}
			select {
			case <-grown:
			case <-ctx.Done():
			}
		}
	}
}

func (f *feed) Head() domain.Position {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.head
}

func (f *feed) End(context.Context) (domain.Position, error) { return f.Head(), nil }

func (f *feed) Origin() (domain.Position, domain.Time) { return f.origin, f.cutBefore }

// world is a log, and a database of its own for that log's history.
type world struct {
	*projections.Queries
	t         testing.TB
	feeds     []*feed
	store     *clickhouse.Store
	sql       ch.Conn
	config    projections.Config
	dsn       string
	owners    *owners
	wrapped   map[int]projections.Feed // What start projects in place of a partition's feed.
	projector *projections.Projector
	stop      func()
}

func newWorld(t testing.TB) *world { return newWorldAt(t, enginetest.DSN(t)) }

func newWorldAt(t testing.TB, server string) *world {
	return newWorldIn(t, server+"?database=test_"+rand.Text())
}

func newWorldIn(t testing.TB, dsn string) *world {
	store, err := clickhouse.Open(dsn)
	require.NoError(t, err)
	options, err := ch.ParseDSN(dsn)
	require.NoError(t, err)
	sql, err := ch.Open(options)
	require.NoError(t, err)

	w := &world{t: t, store: store, sql: sql, dsn: dsn, wrapped: map[int]projections.Feed{}, stop: func() {}}
	w.config = projections.Config{
		Store: store, Partitions: 3, StoreID: "store", Epoch: "first", Retention: 30 * day,
		Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}
	w.newLog()
	t.Cleanup(func() {
		w.stop()
		_ = sql.Close()
		require.NoError(t, store.Close())
	})
	return w
}

func (w *world) newLog() {
	w.feeds, w.owners = nil, &owners{seats: map[int]seat{}}
	for range w.config.Partitions {
		w.feeds = append(w.feeds, &feed{grown: make(chan struct{})})
	}
}

// start runs a new node that owns every partition, in place of the last one.
func (w *world) start() *world {
	w.stop()
	n := w.node(w.config)
	for partition, f := range w.feeds {
		n.own(partition, cmp.Or(w.wrapped[partition], projections.Feed(f)))
	}
	w.projector, w.Queries, w.stop = n.Projector, n.queries, n.stop
	return w
}

// settle waits for the projector, however long a busy machine takes to start it.
func (w *world) settle() *world {
	w.t.Helper()
	require.Eventually(w.t, func() bool {
		_, err := w.Events(w.t.Context(), admin, projections.EventFilter{}, domain.PageRequest{Limit: new(1)})
		return err == nil
	}, time.Minute, 10*time.Millisecond)
	return w
}

func (w *world) feed(tenant domain.TenantID) *feed {
	return w.feeds[w.partition(tenant)]
}

func (w *world) partition(tenant domain.TenantID) int { return tenant.Hash().Partition(len(w.feeds)) }

func (w *world) source() projections.Source {
	w.t.Helper()
	source, err := w.store.Source(w.t.Context())
	require.NoError(w.t, err)
	return source
}

func (w *world) drop() { w.exec("DROP DATABASE " + w.texts("SELECT currentDatabase()")[0] + " SYNC") }

func endpoint(tenant domain.TenantID, n int) domain.EndpointID {
	return domain.NewEndpointID(tenant, 1, domain.Entropy{byte(n)})
}

func event(tenant domain.TenantID, id string, at domain.Time) domain.Event {
	return domain.Event{
		Tenant: tenant, ID: id, Type: "invoice.paid", SchemaVersion: "1",
		OccurredAt: at, AcceptedAt: at, Data: []byte(`{"total": 1250}`),
	}
}

// publish accepts an event, and schedules it for the tenant's first endpoints.
func (w *world) publish(e domain.Event, endpoints int) (deliveries []domain.Delivery) {
	fact := &domain.EventAccepted{Event: e, ExpiresAt: e.AcceptedAt.Add(day)}
	facts, at := []domain.Fact{fact}, w.feed(e.Tenant).Head()
	for n := range endpoints {
		ep := endpoint(e.Tenant, n)
		scheduled := &domain.DeliveryScheduled{Delivery: domain.NewDeliveryID(&e, ep), Endpoint: ep, ConfigVersion: 3}
		facts, deliveries = append(facts, scheduled), append(deliveries, domain.NewDelivery(fact, at, scheduled))
	}
	w.feed(e.Tenant).append(facts...)
	return deliveries
}

// attempt makes a delivery's next attempt, and leaves d as that does.
func (w *world) attempt(d *domain.Delivery, outcome domain.Outcome) domain.Attempt {
	ep := &domain.Endpoint{ConfigVersion: 4, Config: domain.EndpointConfig{URL: "https://hooks.example/in"}}
	started := d.Start(ep, d.ID.CreatedAt().Add(time.Duration(d.Attempts+1)*time.Second))
	attempt := domain.Attempt{Lease: started.Lease, FinishedAt: started.Lease.StartedAt + 12_345, Outcome: outcome}
	finished := d.Started(started).Finish(attempt, policy, 0.5)
	w.feed(d.Tenant).append(started)
	w.feed(d.Tenant).append(finished)
	*d = finished.Delivery
	return attempt
}

func (w *world) deliveries(filter projections.DeliveryFilter) (all []domain.Delivery) {
	w.t.Helper()
	for _, d := range allPages(w.t, domain.MaxPageSize, admin, filter, w.Deliveries) {
		all = append(all, d.Delivery)
	}
	return all
}

func (w *world) events(filter projections.EventFilter) (ids []string) {
	w.t.Helper()
	for _, e := range allPages(w.t, domain.MaxPageSize, admin, filter, w.Events) {
		ids = append(ids, e.ID)
	}
	return ids
}

func allPages[F any, T domain.Listed](
	t testing.TB, limit int, caller domain.Caller, filter F,
	list func(context.Context, domain.Caller, F, domain.PageRequest) (domain.Page[T], error),
) (all []T) {
	t.Helper()
	for request := (domain.PageRequest{Limit: &limit}); ; request.Cursor = all[len(all)-1].Cursor().String() {
		page, err := list(t.Context(), caller, filter, request)
		require.NoError(t, err)
		require.LessOrEqual(t, len(page.Items), limit)
		if all = append(all, page.Items...); !page.More {
			return all
		}
	}
}

// texts returns the one column of a query.
func (w *world) texts(query string) (all []string) {
	w.t.Helper()
	rows, err := w.sql.Query(w.t.Context(), query)
	require.NoError(w.t, err)
	defer rows.Close()
	for rows.Next() {
		var text string
		require.NoError(w.t, rows.Scan(&text))
		all = append(all, text)
	}
	require.NoError(w.t, rows.Err())
	return all
}

func (w *world) count(from string) (n int) {
	w.t.Helper()
	var count uint64
	require.NoError(w.t, w.sql.QueryRow(w.t.Context(), "SELECT count() FROM "+from).Scan(&count))
	return int(count)
}

func (w *world) exec(query string) {
	w.t.Helper()
	require.NoError(w.t, w.sql.Exec(w.t.Context(), query))
}

// keepVersions stops merges, so that replaced versions stay for a query to trip over.
func (w *world) keepVersions() *world {
	for _, table := range []string{"event_rows", "delivery_rows", "attempt_rows"} {
		w.exec("SYSTEM STOP MERGES " + table)
	}
	return w
}

// dump returns all that the views show.
func (w *world) dump() (all []string) {
	w.t.Helper()
	for _, view := range []string{"events", "deliveries", "attempts"} {
		all = append(all, w.texts("SELECT toString(tuple(*)) AS r FROM "+view+" ORDER BY r")...)
	}
	return all
}

func requireRefusal(t *testing.T, err error, code, field string) {
	t.Helper()
	var refusal *domain.Error
	require.ErrorAs(t, err, &refusal)
	require.Equal(t, [2]string{code, field}, [2]string{refusal.Code, refusal.Field}, refusal.Message)
}
