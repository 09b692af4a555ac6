package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPausedEndpointKeepsItsDeliveriesUntilItIsResumed(t *testing.T) {
	t.Parallel()
	acme, r := shared(t).tenant(t), newReceiver(t, answers(200))
	ep := acme.act(acme.register(r), "pause")
	assert.Equal(t, []string{"paused", "manual"}, []string{ep.Status, ep.PauseReason})

	d := acme.delivery(acme.publish().delivery())
	assert.Equal(t, []string{"pending", "pause"}, []string{d.Status, d.WaitingFor})
	assert.Empty(t, r.requests())

	assert.Equal(t, "active", acme.act(ep, "resume").Status)
	d = acme.awaitDelivery(d.ID, "succeeded")
	assert.Equal(t, 1, d.AttemptCount)
	assert.Empty(t, d.WaitingFor)
}

func TestGonePausesTheEndpoint(t *testing.T) {
	t.Parallel()
	acme, r := shared(t).tenant(t), newReceiver(t, answers(410))
	ep := acme.register(r)

	rejected := acme.awaitDelivery(acme.publish().delivery(), "failed")
	assert.Equal(t, []string{"http_permanent"}, rejected.errorClasses())
	assert.Equal(t, "gone", acme.endpoint(ep).PauseReason)
	later := acme.delivery(acme.publish().delivery())
	assert.Equal(t, "pause", later.WaitingFor)

	r.follow(answers(200))
	acme.act(ep, "resume")
	acme.awaitDelivery(later.ID, "succeeded")
	assert.Equal(t, []string{rejected.EventID, later.EventID}, r.events())
}

func TestADeliveryThatExpiresUntriedSaysWhatItWaitedFor(t *testing.T) {
	t.Parallel()
	acme := shared(t).tenant(t)
	acme.patch(acme.path(), `{"retry_deadline_seconds": 1}`).is(200)
	acme.act(acme.register(newReceiver(t, answers(200))), "pause")

	d := acme.awaitDelivery(acme.publish().delivery(), "failed")

	assert.Equal(t, []string{"expired", "pause"}, []string{d.FailureReason, d.WaitingFor})
	assert.Equal(t, time.Second, d.ExpiresAt.Sub(d.CreatedAt))
	assert.Empty(t, d.Attempts)
}

func TestLimitsOnAttemptsInFlightHold(t *testing.T) {
	t.Parallel()
	for _, limit := range []struct{ tenant, endpoint string }{{`{}`, `{"max_concurrency": 3}`}, {`{"max_in_flight": 3}`, `{}`}} {
		slow, release := hangs(t)
		acme, r := shared(t).tenant(t), newReceiver(t, slow)
		acme.patch(acme.path(), limit.tenant).is(200)
		acme.register(r, limit.endpoint)

		acme.publishMany(5)

		r.await(3)
		waits := each(acme.deliveries(), func(d delivery) string { return d.WaitingFor })
		assert.Equal(t, []string{"limit", "limit", "", "", ""}, waits, limit)
		assert.Len(t, r.requests(), 3, limit)
		release()
		r.await(5)
	}
}

func TestARateLimitPacesOnlyItsOwnEndpoint(t *testing.T) {
	t.Parallel()
	acme := shared(t).tenant(t)
	paced, stalled, free := newReceiver(t, answers(200)), newReceiver(t, answers(200)), newReceiver(t, answers(200))
	acme.register(paced, `{"rate_limit": 2}`)
	acme.register(stalled, `{"rate_limit": 0.001}`)
	acme.register(free)

	sent := acme.publishMany(20)

	free.await(20)
	paced.await(20)
	assert.Len(t, stalled.requests(), 1)
	var starts []time.Time
	for _, p := range sent {
		d := acme.awaitDelivery(p.delivery(), "succeeded")
		require.Len(t, d.Attempts, 1, "waiting costs no attempt")
		starts = append(starts, d.Attempts[0].StartedAt)
	}
	slices.SortFunc(starts, time.Time.Compare)
	// Only a lower bound, which a slow machine cannot break. A second's worth may go at once.
	accepted := acme.event(sent[0].ID).AcceptedAt
	for i, start := range starts {
		assert.GreaterOrEqual(t, start.Sub(accepted), time.Duration(i-2)*time.Second/2, "attempt %d", i)
	}
}
