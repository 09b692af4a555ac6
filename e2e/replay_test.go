package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFailedReplayDoesNotUndoASuccess(t *testing.T) {
	t.Parallel()
	acme, r := shared(t).tenant(t), newReceiver(t, answers(200, 500))
	acme.register(r)
	id := acme.awaitDelivery(acme.publish().delivery(), "succeeded").ID

	acme.replay(id)

	d := acme.awaitAttempts(id, 2)
	assert.Equal(t, "succeeded", d.Status)
	assert.Equal(t, []int{200, 500}, d.statuses())
	assert.Equal(t, []string{"", "admin"}, each(d.Attempts, func(a attempt) string { return a.Actor }))
	assert.Zero(t, d.NextAttemptAt)
}

func TestAReplayIsOneMoreChanceForADeadLetter(t *testing.T) {
	t.Parallel()
	acme, r := shared(t).tenant(t), newReceiver(t, answers(400, 500, 200))
	ep := acme.register(r)
	id := acme.awaitDelivery(acme.publish().delivery(), "failed").ID

	acme.replay(id)
	d := acme.awaitAttempts(id, 2)
	assert.Equal(t, []string{"failed", "rejected"}, []string{d.Status, d.FailureReason})
	assert.Zero(t, d.NextAttemptAt, "the schedule does not start again")

	acme.act(ep, "pause")
	acme.post(deliveryPath(id)+"/replay", "").refuses(409, "endpoint_inactive", "")
	acme.act(ep, "resume")

	acme.replay(id)
	d = acme.awaitDelivery(id, "succeeded")
	assert.Empty(t, d.FailureReason)
	assert.Equal(t, []int{400, 500, 200}, d.statuses())
}

func TestAReplayLeavesTheScheduleAloneUnlessItSucceeds(t *testing.T) {
	t.Parallel()
	// The retry falls due at a random time within ten years: all but never during this test.
	s := startServer(t, "--retry-base=87600h", "--retry-max-delay=87600h")
	acme, r := s.tenant(t), newReceiver(t, answers(500, 400, 200))
	acme.register(r)
	before := acme.awaitDelivery(acme.publish().delivery(), "retrying")
	assert.Equal(t, "backoff", before.WaitingFor)

	acme.replay(before.ID)
	d := acme.awaitAttempts(before.ID, 2)
	assert.Equal(t, "retrying", d.Status)
	assert.Equal(t, before.NextAttemptAt, d.NextAttemptAt)

	acme.replay(before.ID)
	d = acme.awaitDelivery(before.ID, "succeeded")
	assert.Zero(t, d.NextAttemptAt)
	assert.Equal(t, []bool{false, true, true}, each(d.Attempts, func(a attempt) bool { return a.Manual }))
}

func TestReplaysWaitForTheAttemptInFlight(t *testing.T) {
	t.Parallel()
	slow, release := hangs(t)
	acme, r := shared(t).tenant(t), newReceiver(t, slow)
	acme.register(r)
	id := acme.publish().delivery()
	r.await(1)

	for range 16 {
		acme.replay(id)
	}
	acme.post(deliveryPath(id)+"/replay", "").refuses(http.StatusTooManyRequests, "too_many_replays", "")
	assert.Len(t, r.requests(), 1)

	release()
	for i, hook := range r.await(17) {
		assert.Equal(t, i+1, hook.attempt)
	}
}
