package eventstore_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"iter"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/adapters/eventstore"
	"github.com/kurirhq/kurir/adapters/eventstore/eventstoretest"
	"github.com/kurirhq/kurir/commands/journal"
	"github.com/kurirhq/kurir/commands/journal/logtest"
)

func TestConformance(t *testing.T) {
	connectionString := os.Getenv(eventstoretest.RealServer)
	if connectionString == "" {
		connectionString = eventstoretest.Start(t, eventstoretest.Members(3), eventstoretest.Secure("admin", "p@ss/w,rd")).ConnectionString()
	}
	conform(t, connectionString)
}

func TestConformanceThroughTheProxy(t *testing.T) {
	conform(t, proxied(t).ConnectionString())
}

func conform(t *testing.T, connectionString string) {
	logtest.Run(t, func(t *testing.T) (journal.Log, func() journal.Log) {
		log := open(t, connectionString)
		return log, func() journal.Log {
			require.NoError(t, log.Close())
			return open(t, connectionString)
		}
	})
}

func TestALongReadIsPaged(t *testing.T) {
	log := open(t, eventstoretest.Start(t).ConnectionString())
	require.NoError(t, log.Append(t.Context(), newAppend("s", 0, make([]string, 2500)...)))
	for i := range journal.Revision(6) {
		require.NoError(t, log.Append(t.Context(), newAppend("s", 2500+i, strings.Repeat("x", 1e6))))
	}
	for limit, want := range map[int]int{0: 0, 1024: 1024, 1025: 1025, 9999: 2505} {
		got := 0
		for r, err := range log.Read(t.Context(), "s", 1, limit) {
			require.NoError(t, err)
			got++
			require.EqualValues(t, got, r.Revision)
		}
		assert.Equal(t, want, got)
	}
}

func TestTruncateKeepsMetadataAndNeverLowersTheCut(t *testing.T) {
	server := eventstoretest.Start(t)
	log := open(t, server.ConnectionString())
	config, err := esdb.ParseConnectionString(server.ConnectionString())
	require.NoError(t, err)
	config.Logger = esdb.NoopLogging()
	operator, err := esdb.NewClient(config)
	require.NoError(t, err)
	defer operator.Close()
	_, err = operator.AppendToStream(t.Context(), "$$s", esdb.AppendToStreamOptions{ExpectedRevision: esdb.NoStream{}},
		esdb.EventData{EventType: "$metadata", Data: []byte(`{"$acl":{"$r":["ops"]},"ticket":9007199254740993}`)})
	require.NoError(t, err)

	require.NoError(t, log.Append(t.Context(), newAppend("s", 0, "a", "b", "c")))
	require.NoError(t, log.Truncate(t.Context(), "s", 2))
	require.NoError(t, log.Truncate(t.Context(), "s", 1))
	require.ErrorContains(t, log.Truncate(t.Context(), "s", 3), "its last record must stay")

	assert.Equal(t, `1:{"$acl":{"$r":["ops"]},"$tb":2,"ticket":9007199254740993}`, subscribe(t, log, "$$s")())
}

func TestSubscriptionsAndReadsDoNotStarveAppends(t *testing.T) {
	server := eventstoretest.Start(t)
	log := open(t, server.ConnectionString())
	mustAppend(t, log, 0, "a")
	var subscriptions []func() string
	for range 1024 {
		next := subscribe(t, log, "s")
		require.Equal(t, "0:a", next())
		subscriptions = append(subscriptions, next)
	}
	concurrently(300, func(i int) {
		for _, err := range log.Read(t.Context(), "s", 0, 1) {
			assert.NoError(t, err)
			assert.NoError(t, log.Append(t.Context(), newAppend(fmt.Sprint("other-", i), 0, "x")))
		}
	})
	mustAppend(t, log, 1, "b")
	for _, next := range subscriptions {
		require.Equal(t, "1:b", next())
	}
	assert.Less(t, server.Connections(), 100)
	closeAndLeakNothing(t, log, server)
}

func TestCloseEndsSubscriptionsAndCalls(t *testing.T) {
	log := open(t, eventstoretest.Start(t).ConnectionString())
	mustAppend(t, log, 0, "a")
	var last error
	for _, last = range log.Subscribe(t.Context(), "s", 0) {
		require.NoError(t, log.Close())
	}
	require.ErrorContains(t, last, "closed")
	require.ErrorContains(t, log.Append(t.Context(), newAppend("s", 1, "b")), "closed")
}

func open(t *testing.T, connectionString string) *eventstore.Log {
	t.Helper()
	log, err := eventstore.Open(connectionString, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { log.Close() })
	return log
}

func proxied(t *testing.T) eventstoretest.Target {
	return eventstoretest.Proxy(t, eventstoretest.Start(t).ConnectionString())
}

func newAppend(stream string, expected journal.Revision, data ...string) journal.Append {
	a := journal.Append{Stream: stream, Expected: expected}
	rand.Read(a.ID[:])
	for _, d := range data {
		a.Records = append(a.Records, journal.Record{Type: "Note", Data: []byte(d)})
	}
	return a
}

func mustAppend(t *testing.T, log journal.Log, expected journal.Revision, data ...string) {
	t.Helper()
	require.NoError(t, log.Append(t.Context(), newAppend("s", expected, data...)))
}

func head(t *testing.T, log journal.Log) journal.Revision {
	t.Helper()
	head, err := log.Head(t.Context(), "s")
	require.NoError(t, err)
	return head
}

func subscribe(t *testing.T, log journal.Log, stream string) (next func() string) {
	pull, stop := iter.Pull2(log.Subscribe(t.Context(), stream, 0))
	t.Cleanup(stop)
	return func() string {
		t.Helper()
		r, err, _ := pull()
		require.NoError(t, err)
		return fmt.Sprintf("%d:%s", r.Revision, r.Data)
	}
}

func firstError(ctx context.Context, log journal.Log) error {
	for _, err := range log.Subscribe(ctx, "s", 0) {
		if err != nil {
			return err
		}
	}
	return nil
}

func concurrently(n int, f func(i int)) {
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { f(i) })
	}
	wg.Wait()
}

func closeAndLeakNothing(t *testing.T, log *eventstore.Log, server *eventstoretest.Server) {
	t.Helper()
	require.NoError(t, log.Close())
	require.Eventually(t, func() bool { return server.Connections() == 0 }, time.Minute, 5*time.Millisecond)
}
