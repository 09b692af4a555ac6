package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// retryAfter answers 429 with that header.
func retryAfter(value string) script {
	return func(w http.ResponseWriter, _ webhook) {
		w.Header().Set("Retry-After", value)
		w.WriteHeader(http.StatusTooManyRequests)
	}
}

func TestEachStatusHasItsOutcome(t *testing.T) {
	t.Parallel()
	for _, row := range []struct {
		statuses       []int // Of the first attempt; a second gets 200.
		status, reason string
		classes        []string
	}{
		{[]int{200, 201, 204, 299}, "succeeded", "", []string{""}},
		{[]int{408, 429, 500, 503, 599, 401}, "succeeded", "", []string{"http_retryable", ""}},
		{[]int{301, 302, 303, 307, 308}, "failed", "rejected", []string{"redirect"}},
		{[]int{400, 403, 404, 422}, "failed", "rejected", []string{"http_permanent"}},
	} {
		for _, status := range row.statuses {
			t.Run(strconv.Itoa(status), func(t *testing.T) {
				acme, elsewhere := shared(t).tenant(t), newReceiver(t, answers(200))
				r := newReceiver(t, func(w http.ResponseWriter, hook webhook) {
					w.Header().Set("Content-Type", "application/json") // Which an empty body is not.
					w.Header().Set("Location", elsewhere.url)
					answers(status, 200)(w, hook)
				})
				acme.register(r, `{"retry_statuses": [401]}`)

				d := acme.awaitDelivery(acme.publish().delivery(), row.status)

				assert.Equal(t, row.reason, d.FailureReason)
				assert.Equal(t, row.classes, d.errorClasses())
				assert.Equal(t, status, d.Attempts[0].HTTPStatus)
				assert.Zero(t, d.NextAttemptAt)
				assert.Len(t, r.requests(), len(row.classes))
				assert.Empty(t, elsewhere.requests())
			})
		}
	}
}

func TestAnAttemptWithNoAnswerIsRetried(t *testing.T) {
	t.Parallel()
	stranger, err := newIdentity(t.TempDir())
	require.NoError(t, err)
	silent, _ := hangs(t)
	hangUp := func(http.ResponseWriter, webhook) { panic(http.ErrAbortHandler) }
	for class, row := range map[string]struct {
		server *server
		r      *receiver
	}{
		"connection": {shared(t), newReceiver(t, hangUp)},
		"tls":        {shared(t), receiverAt(t, "127.0.0.1", stranger, answers(200))},
		"timeout":    {startServer(t, "--attempt-timeout=50ms"), newReceiver(t, silent)},
	} {
		acme := row.server.tenant(t)
		ep := acme.register(row.r)

		d := acme.awaitAttempts(acme.publish().delivery(), 2)

		assert.Equal(t, []string{class, class}, d.errorClasses()[:2])
		assert.Equal(t, []int{0, 0}, d.statuses()[:2], class)
		acme.delete(ep.path()).is(204)
	}
}

func TestOnlyTheStartOfALongAnswerIsKept(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("0123456789", 20_000)
	acme := shared(t).tenant(t)
	acme.register(newReceiver(t, func(w http.ResponseWriter, _ webhook) { _, _ = io.WriteString(w, long) }))

	got := acme.awaitDelivery(acme.publish().delivery(), "succeeded").Attempts[0]

	assert.Equal(t, long[:1<<10], got.ResponseExcerpt)
	assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(long[:64<<10]))), got.ResponseDigest)
}

func TestRetryAfterHoldsTheWholeEndpointForAnHourAtMost(t *testing.T) {
	t.Parallel()
	for _, value := range []string{"86400", time.Now().AddDate(0, 0, 1).UTC().Format(http.TimeFormat)} {
		acme, r := shared(t).tenant(t), newReceiver(t, retryAfter(value))
		ep := acme.register(r)

		first := acme.awaitDelivery(acme.publish().delivery(), "retrying")

		assert.Equal(t, time.Hour, acme.endpoint(ep).HeldUntil.Sub(first.Attempts[0].FinishedAt), value)
		assert.Equal(t, "retry_after", acme.delivery(acme.publish().delivery()).WaitingFor, value)
		assert.Len(t, r.requests(), 1, value)
	}
}

func TestEachEndpointOfAnEventHasItsOwnRetries(t *testing.T) {
	t.Parallel()
	acme := shared(t).tenant(t)
	var receivers []*receiver
	for range 3 {
		r := newReceiver(t, answers(500, 200))
		acme.register(r)
		receivers = append(receivers, r)
	}

	acme.publish(`{"id": "evt_1"}`)

	acme.awaitAll()
	for _, r := range receivers {
		assert.Equal(t, []string{"evt_1", "evt_1"}, r.events())
	}
}

func TestConnectionsAreKeptAlive(t *testing.T) {
	t.Parallel()
	acme, r := shared(t).tenant(t), newReceiver(t, answers(200))
	acme.register(r, `{"max_concurrency": 20}`)

	acme.publishMany(1000)

	connections := each(r.await(1000), func(w webhook) string { return w.from })
	slices.Sort(connections)
	assert.LessOrEqual(t, len(slices.Compact(connections)), 40)
}
