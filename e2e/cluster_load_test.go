package e2e

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	_ "github.com/ClickHouse/clickhouse-go/v2" // The driver.
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// loadInterval is between one tenant's events through one node: 90 a second for a whole cluster.
const loadInterval = 200 * time.Millisecond

// load publishes steadily for a tenant in each partition, through every node that says it is ready.
type load struct {
	*cluster
	flows     []*flow
	stopped   context.Context
	stop      context.CancelFunc
	producers sync.WaitGroup
}

// flow is one tenant's part in a load.
type flow struct {
	tenant
	receiver *receiver

	mu           sync.Mutex
	sent         map[string]time.Time // By event ID.
	acknowledged map[string]bool
	failures     []string
	arrivals     []arrival
}

type arrival struct{ sent, at time.Time }

// startLoad loads all partitions but the idle ones, and returns once each is delivering.
func (c *cluster) startLoad(idle ...int) *load {
	c.t.Helper()
	l := &load{cluster: c}
	l.stopped, l.stop = context.WithCancel(c.t.Context())
	c.t.Cleanup(l.producers.Wait)
	for partition := range clusterPartitions {
		if !slices.Contains(idle, partition) {
			f := &flow{tenant: c.tenantIn(partition, c.nodes[0]), sent: map[string]time.Time{}, acknowledged: map[string]bool{}}
			f.receiver = newReceiver(c.t, f.receive)
			f.register(f.receiver)
			l.flows = append(l.flows, f)
		}
	}
	for _, n := range c.nodes {
		l.feed(n)
	}
	l.flowing()
	return l
}

// feed publishes through a node until its process exits.
func (l *load) feed(n *node) {
	front, exited := &server{url: n.url, key: n.key}, n.exited // A restart changes both.
	for _, f := range l.flows {
		l.producers.Go(func() {
			for tick := time.Tick(loadInterval); ; {
				select {
				case <-tick:
					f.publishIfReady(front.client(l.t))
				case <-exited:
					return
				case <-l.stopped.Done():
					return
				}
			}
		})
	}
}

func (f *flow) body(id string) string { return f.eventBody(`{"id": ` + quote(id) + `}`) }

func (f *flow) publishIfReady(c client) {
	if a, err := c.try(http.MethodGet, "/readyz", nil); err != nil || a.status != http.StatusOK {
		return
	}
	f.mu.Lock()
	id := fmt.Sprint("evt_", len(f.sent))
	f.sent[id] = time.Now()
	f.mu.Unlock()

	a, err := c.try(http.MethodPost, "/v1/events", strings.NewReader(f.body(id)))

	f.mu.Lock()
	defer f.mu.Unlock()
	if err == nil && (a.status == http.StatusAccepted || a.status == http.StatusOK) {
		f.acknowledged[id] = true
	} else if f.failures = append(f.failures, fmt.Sprint(a, err)); err == nil {
		assert.Equal(f.t, http.StatusServiceUnavailable, a.status, a)
	}
}

// receive takes a moment, so that a fault finds attempts in flight.
func (f *flow) receive(_ http.ResponseWriter, hook webhook) {
	f.mu.Lock()
	f.arrivals = append(f.arrivals, arrival{f.sent[hook.event], time.Now()})
	f.mu.Unlock()
	<-time.After(loadInterval / 4)
}

// firstSince returns when the first event that was sent after a time arrived, or zero.
func (f *flow) firstSince(since time.Time) time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	if i := slices.IndexFunc(f.arrivals, func(a arrival) bool { return a.sent.After(since) }); i >= 0 {
		return f.arrivals[i].at
	}
	return time.Time{}
}

// flowing waits until every partition has delivered an event that is published from now on, and says how long that took.
func (l *load) flowing() (took time.Duration) {
	l.t.Helper()
	since := time.Now()
	for _, f := range l.flows {
		until(l.t, "delivery resumes", func() bool { return !f.firstSince(since).IsZero() })
		took = max(took, f.firstSince(since).Sub(since))
	}
	return took.Round(time.Millisecond)
}

// resumes is flowing, for the record.
func (l *load) resumes(after string) {
	l.t.Helper()
	l.t.Logf("every partition delivered %s after %s", l.flowing(), after)
}

// toll is what a drill cost, beside time.
type toll struct {
	failures   []string // Of requests to nodes that were ready.
	duplicates int
}

// finish ends the load, and requires what no drill may break: every
// acknowledged event is delivered, and history has each event once and explains every request.
func (l *load) finish(via *node) (cost toll) {
	t := l.t
	t.Helper()
	l.stop()
	l.producers.Wait()
	awaitHistory(via.client(t))

	var requests []webhook
	var events int
	var longestPause time.Duration
	for _, f := range l.flows {
		tn := f.via(via)
		assert.Subset(t, eventIDs(tn.events()), slices.Collect(maps.Keys(f.acknowledged)), "acknowledged, but not in history")
		for id := range f.sent {
			if !f.acknowledged[id] { // A producer sends again what got no answer.
				assert.Contains(t, []int{http.StatusOK, http.StatusAccepted}, tn.post("/v1/events", f.body(id)).status)
			}
		}
		tn.awaitAll()
		sent, seen := slices.Sorted(maps.Keys(f.sent)), slices.Sorted(slices.Values(f.receiver.events()))
		cost.failures, cost.duplicates = append(cost.failures, f.failures...), cost.duplicates+len(seen)-len(sent)
		assert.Equal(t, sent, slices.Compact(seen))
		assert.ElementsMatch(t, sent, eventIDs(tn.events()))
		assert.ElementsMatch(t, sent, each(tn.deliveries("status=succeeded"), func(d delivery) string { return d.EventID }))
		requests, events, longestPause = append(requests, f.receiver.requests()...), events+len(sent), max(longestPause, f.longestPause())
	}

	unspent := attemptsIn(t, l.database) // Each can explain one request.
	for _, hook := range requests {
		key := attemptKey{hook.delivery, hook.attempt}
		require.True(t, unspent[key], "no attempt explains the request %v", key)
		delete(unspent, key)
	}
	t.Logf("%d events, %d failed requests, %d duplicates; the longest pause of a partition was %s",
		events, len(cost.failures), cost.duplicates, longestPause.Round(time.Millisecond))
	return cost
}

func (f *flow) longestPause() (longest time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i := 1; i < len(f.arrivals); i++ {
		longest = max(longest, f.arrivals[i].at.Sub(f.arrivals[i-1].at))
	}
	return longest
}

type attemptKey struct {
	delivery string
	number   int
}

func attemptsIn(t *testing.T, dsn string) map[attemptKey]bool {
	t.Helper()
	db, err := sql.Open("clickhouse", dsn)
	require.NoError(t, err)
	defer db.Close()
	rows, err := db.QueryContext(t.Context(), "SELECT delivery_id, attempt_number FROM attempts")
	require.NoError(t, err)
	defer rows.Close()
	attempts := map[attemptKey]bool{}
	for rows.Next() {
		var key attemptKey
		require.NoError(t, rows.Scan(&key.delivery, &key.number))
		require.False(t, attempts[key], "history has %v twice", key)
		attempts[key] = true
	}
	require.NoError(t, rows.Err())
	return attempts
}
