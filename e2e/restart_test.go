package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/adapters/datadir"
	"github.com/kurirhq/kurir/adapters/engine"
)

// beginStop sends SIGTERM, and waits until the server takes no more requests.
func (s *server) beginStop(t *testing.T) {
	t.Helper()
	s.signal(syscall.SIGTERM)
	until(t, "intake stops", func() bool {
		_, err := s.client(t).try(http.MethodGet, "/healthz", nil)
		return err != nil
	})
}

func TestSIGTERMLetsAttemptsFinish(t *testing.T) {
	t.Parallel()
	slow, release := hangs(t)
	s := startServer(t)
	acme, r := s.tenant(t), newReceiver(t, slow)
	acme.register(r)
	id := acme.publish().delivery()
	r.await(1)

	s.beginStop(t)
	require.True(t, s.running())
	release()
	require.Zero(t, s.wait())

	s.restart(t)
	assert.Equal(t, []int{200}, acme.delivery(id).statuses())
	assert.Len(t, r.requests(), 1)
}

func TestAnAnalystDoesNotSpoilAShutdown(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	analyst, err := engine.ReadAnalyst(s.path(datadir.ClickHouse))
	require.NoError(t, err)
	resp, err := plain.Head(analyst.HTTP + "/ping") // The connection stays open, as a browser's would.
	require.NoError(t, err)
	require.NoError(t, resp.Body.Close())

	s.stop(t)
}

func TestNothingIsLostWhenAShutdownIsCutShort(t *testing.T) {
	t.Parallel()
	slow, release := hangs(t)
	s := startServer(t, "--retry-max-attempts=1") // So an interruption must cost no retry.
	acme, r := s.tenant(t), newReceiver(t, slow)
	acme.register(r)
	acme.publishMany(200)
	inFlight := r.await(32)

	s.beginStop(t)
	s.kill(t)
	release()
	s.start(t)

	acme.awaitAll()
	assert.Len(t, acme.deliveries("status=succeeded"), 200)
	assert.Len(t, r.requests(), 200+32)
	assert.Equal(t, []string{"interrupted", ""}, acme.delivery(inFlight[0].delivery).errorClasses())
}

func TestTheLimitOnAttemptsHoldsAcrossARestart(t *testing.T) {
	t.Parallel()
	slow, release := hangs(t)
	s := startServer(t, "--retry-max-attempts=5")
	acme, r := s.tenant(t), newReceiver(t, func(w http.ResponseWriter, hook webhook) {
		if hook.attempt == 2 {
			slow(w, hook)
		}
		w.WriteHeader(http.StatusInternalServerError)
	})
	acme.register(r)
	id := acme.publish().delivery()
	r.await(2)

	s.beginStop(t)
	release()
	s.wait()
	require.Less(t, len(r.requests()), 5, "the restart must come in between")
	s.restart(t)

	d := acme.awaitDelivery(id, "failed")
	assert.Equal(t, "exhausted", d.FailureReason)
	assert.Equal(t, []int{500, 500, 500, 500, 500}, d.statuses())
	assert.Equal(t, 5, d.AttemptCount)
	assert.Zero(t, d.NextAttemptAt)
	assert.Len(t, r.requests(), 5)
}

func TestOrderHoldsAcrossRetriesAndACrash(t *testing.T) {
	t.Parallel()
	var well atomic.Bool
	s := startServer(t, "--retry-max-attempts=100000")
	acme, r := s.tenant(t), newReceiver(t, func(w http.ResponseWriter, hook webhook) {
		if hook.attempt == 1 || hook.event == "a1" && !well.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	acme.register(r, `{"ordered": true}`)
	ids := map[string]string{}
	for _, id := range []string{"a1", "b1", "a2", "b2", "a3", "b3"} {
		ids[id] = acme.publish(fmt.Sprintf(`{"id": %q, "object_id": %q}`, id, id[:1])).delivery()
	}
	// arrivals returns a key's events as they came, without their retries.
	arrivals := func(key string) []string {
		return slices.Compact(slices.DeleteFunc(r.events(), func(id string) bool { return !strings.HasPrefix(id, key) }))
	}

	acme.awaitDelivery(ids["b3"], "succeeded") // A failing delivery holds back only its own key.
	s.kill(t)
	s.start(t)

	acme.awaitAttempts(ids["a1"], acme.delivery(ids["a1"]).AttemptCount+2)
	held := acme.delivery(ids["a2"])
	assert.Equal(t, []string{"pending", "order", ids["a1"]}, []string{held.Status, held.WaitingFor, held.WaitingBehind})
	assert.Equal(t, []string{"a1"}, arrivals("a"))

	well.Store(true)
	acme.awaitAll()
	assert.Equal(t, []string{"a1", "a2", "a3"}, arrivals("a"))
	assert.Equal(t, []string{"b1", "b2", "b3"}, arrivals("b"))
}

func TestAnOpenCircuitSurvivesARestart(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--circuit-cooldown=1h")
	acme, r := s.tenant(t), newReceiver(t, answers(500))
	ep := acme.register(r)
	acme.publishMany(10)
	open := await(t, func() endpoint { return acme.endpoint(ep) }, func(e endpoint) bool { return e.Circuit.State == "open" })

	s.stop(t)
	before := len(r.requests())
	r.follow(answers(200))
	s.start(t)

	assert.Equal(t, open.Circuit, acme.endpoint(ep).Circuit)
	acme.register(newReceiver(t, answers(200)))
	sent := acme.publish()
	acme.awaitDelivery(sent.Deliveries[1].ID, "succeeded") // Its neighbour's; so dispatch is at work.
	assert.Equal(t, "circuit", acme.delivery(sent.delivery()).WaitingFor)
	assert.Len(t, r.requests(), before)

	assert.Equal(t, "closed", acme.act(ep, "resume").Circuit.State)
	acme.awaitAll()
	assert.Len(t, acme.deliveries("status=succeeded", "endpoint_id="+ep.ID), 11)
}
