package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestStateAndHistoryAreRebuiltFromTheLog(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--retry-max-attempts=3")
	acme, globex := s.tenant(t), s.tenant(t)

	// A past with every kind of delivery in it.
	for _, script := range []script{answers(200), answers(500, 200), answers(500), answers(410)} {
		acme.register(newReceiver(t, script))
	}
	first := acme.publish(`{"id": "evt_1", "object_id": "inv_1", "object_version": 7}`)
	acme.awaitAll()
	acme.replay(first.delivery())
	acme.awaitAttempts(first.delivery(), 2)

	r := newReceiver(t, answers(200))
	globex.patch(globex.path(), `{"weight": 3}`).is(200)
	creating := tenant{globex.with("Idempotency-Key", "once"), globex.id}
	ep := creating.register(r, `{"ordered": true}`)
	globex.act(ep, "pause")
	rotated := globex.act(ep, "rotate-secret")
	deleted := globex.act(globex.register(r), "pause")
	waiting := globex.publishMany(3)
	globex.delete(deleted.path()).is(204)

	answers := func() []string {
		all := append(acme.everything(), acme.query(`{ deliveries(first: 50) { edges { cursor node {
			id status waitingFor event { id data } endpoint { url status } attempts { id manual httpStatus latencyMs } } } } }`))
		for _, view := range []string{"events", "deliveries", "attempts"} {
			all = append(all, s.sql(t, "SELECT * FROM kurir."+view+" ORDER BY ALL")...)
		}
		return all
	}
	before := answers()

	s.stop(t)
	s.discardDerived(t)
	s.start(t)

	assert.Equal(t, before, answers())

	again := decode[published](acme.post("/v1/events", acme.eventBody(`{"id": "evt_1"}`)), http.StatusOK)
	assert.Equal(t, first.Deliveries, again.Deliveries)
	assert.Equal(t, ep.Secret, creating.register(r, `{"ordered": true}`).Secret)

	globex.act(ep, "resume")
	globex.awaitAll()
	assert.Equal(t, each(waiting, func(p published) string { return p.ID }), r.events())
	for _, hook := range r.requests() {
		assert.True(t, hook.signedWith(ep.Secret) && hook.signedWith(rotated.Secret))
	}
}
