package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func resultStatuses(results []published) []int {
	return each(results, func(p published) int { return p.Status })
}

func eventIDs(events []event) []string { return each(events, func(e event) string { return e.ID }) }

func TestAnEventGoesToTheEndpointsThatWantIt(t *testing.T) {
	t.Parallel()
	acme, r := shared(t).tenant(t), newReceiver(t, answers(200))
	unwanted := acme.publish()
	assert.Empty(t, unwanted.Deliveries)
	assert.Regexp(t, "^evt_", acme.event(unwanted.ID).ID, "it is kept all the same")

	exact := acme.register(r, `{"event_types": ["invoice.paid"]}`).ID
	below := acme.register(r, `{"event_types": ["invoice.*"]}`).ID
	all := acme.register(r).ID
	for eventType, want := range map[string][]string{
		"invoice.paid": {exact, below, all}, "invoice.line.added": {below, all},
		"invoice": {all}, "invoices.paid": {all}, "Invoice.paid": {all},
	} {
		sent := acme.publish(`{"type": "` + eventType + `"}`)
		got := each(acme.event(sent.ID).Deliveries, func(d delivery) string { return d.EndpointID })
		assert.ElementsMatch(t, want, got, eventType)
	}
	assert.Len(t, acme.awaitAll(), 8)
	assert.Len(t, r.requests(), 8)
}

func TestARepeatedEventIsADuplicateOrAConflict(t *testing.T) {
	t.Parallel()
	acme, r := shared(t).tenant(t), newReceiver(t, answers(200))
	acme.register(r)
	first := acme.publish(`{"id": "evt_1"}`)
	acme.register(r) // Too late for evt_1.

	again := decode[published](acme.post("/v1/events", acme.eventBody(`{"id": "evt_1"}`)), http.StatusOK)
	assert.True(t, again.Duplicate)
	assert.Equal(t, first.Deliveries, again.Deliveries)
	acme.post("/v1/events", acme.eventBody(`{"id": "evt_1", "type": "invoice.voided"}`)).refuses(409, "event_conflict", "type")
	acme.post("/v1/events", acme.eventBody(`{"id": "evt_1", "data": {"total": 1}}`)).refuses(409, "event_conflict", "data")

	assert.Len(t, acme.awaitAll(), 1)
	assert.Len(t, r.requests(), 1)
	acme.publish(`{"id": "EVT_1"}`) // Case matters.
}

func TestParallelPublishesOfOneIDMakeOneEvent(t *testing.T) {
	t.Parallel()
	acme, globex, r := shared(t).tenant(t), shared(t).tenant(t), newReceiver(t, answers(200))
	acme.register(r)

	statuses := make([]int, 50)
	var publishers sync.WaitGroup
	for i := range statuses {
		publishers.Go(func() {
			if a, err := acme.try(http.MethodPost, "/v1/events", strings.NewReader(acme.eventBody(`{"id": "evt_1"}`))); assert.NoError(t, err) {
				statuses[i] = a.status
			}
		})
	}
	publishers.Wait()

	assert.ElementsMatch(t, append(slices.Repeat([]int{200}, 49), 202), statuses)
	assert.Len(t, acme.events(), 1)
	assert.Len(t, acme.awaitAll(), 1)
	assert.Len(t, r.requests(), 1)

	globex.publish(`{"id": "evt_1", "data": "its own"}`)
	assert.Equal(t, `"its own"`, string(globex.event("evt_1").Data))
}

func TestABatchAnswersForEachEvent(t *testing.T) {
	t.Parallel()
	acme, globex := shared(t).tenant(t), shared(t).tenant(t)
	acme.register(newReceiver(t, answers(200)))
	acme.publish(`{"id": "old"}`)

	results := acme.batch(
		acme.eventBody(`{"id": "a"}`),
		acme.eventBody(`{"id": "old"}`),
		acme.eventBody(`{"typ": "invoice.paid"}`),
		globex.eventBody(`{"id": "a"}`),
		acme.eventBody(`{"id": "a"}`),
		acme.eventBody(`{"id": "a", "data": 2}`),
		`"no event"`,
		acme.eventBody(`{"data": `+jsonText(maxData+1)+`}`),
		acme.eventBody(`{"type": "invoice paid"}`),
		acme.eventBody(`{"id": "b"}`),
	)

	require.Equal(t, []int{202, 200, 422, 202, 200, 409, 422, 413, 422, 202}, resultStatuses(results))
	assert.Equal(t, []string{"a", "old", "", "a", "a", "", "", "", "", "b"}, each(results, func(p published) string { return p.ID }))
	assert.Equal(t, problem{422, "unknown_field", "typ"}, results[2].Error)
	assert.Equal(t, problem{409, "event_conflict", "data"}, results[5].Error)
	assert.Equal(t, results[0].Deliveries, results[4].Deliveries)
	assert.Equal(t, []string{"b", "a", "old"}, eventIDs(acme.events()))
	assert.Equal(t, []string{"a"}, eventIDs(globex.events()))
}

func TestAPayloadKeepsItsBytes(t *testing.T) {
	t.Parallel()
	const data = `{"z": 1, "id":616581622363398142, "p":1.10, "s":"a&b <i> é \u0026 \u0000"}`
	acme, r := shared(t).tenant(t), newReceiver(t, answers(500, 200))
	acme.register(r)

	for _, sent := range []published{acme.publish(`{"data": ` + data + `}`), acme.publishMany(1, `{"data": `+data+`}`)[0]} {
		acme.awaitDelivery(sent.delivery(), "succeeded")
		acme.replay(sent.delivery())

		stored := acme.event(sent.ID)
		assert.Equal(t, data, string(stored.Data))
		assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(data))), stored.PayloadHash)
		assert.JSONEq(t, `{"event": {"data": `+quote(data)+`}}`, acme.query(fmt.Sprintf(`{ event(tenantId: %q, id: %q) { data } }`, acme.id, sent.ID)))
	}

	for _, hook := range r.await(6) {
		_, got, _ := strings.Cut(hook.body, `"data":`)
		assert.Equal(t, data+"}", got)
	}
	assert.Equal(t, []string{data, data}, each(acme.events(), func(e event) string { return string(e.Data) }))
	assert.Equal(t, []string{data, data}, acme.server.sql(t, "SELECT data FROM kurir.events WHERE tenant_id = '"+acme.id+"' FORMAT TSVRaw"))
}

func TestTheLargestEventReachesTheWidestFanOut(t *testing.T) {
	t.Parallel()
	const maxEndpoints = 2000
	acme, r := shared(t).tenant(t), newReceiver(t, answers(200))
	acme.id += strings.Repeat("t", maxName-len(acme.id))
	for range maxEndpoints {
		acme.register(r, `{"secret": "one for all"}`)
	}
	acme.post("/v1/webhook-endpoints", acme.endpointBody(r)).refuses(409, "too_many_endpoints", "tenant_id")

	name, data := quote(strings.Repeat("n", maxName)), jsonText(maxData)
	largest := fmt.Sprintf(`{"id": %[1]s, "type": %[1]s, "schema_version": %[1]s, "object_id": %[1]s, "ordering_key": %[1]s,
		"object_version": 9223372036854775807, "data": %s}`, name, data)
	sent := acme.publish(largest)
	require.Len(t, sent.Deliveries, maxEndpoints)
	assert.Equal(t, sent.Deliveries, decode[published](acme.post("/v1/events", acme.eventBody(largest)), http.StatusOK).Deliveries)

	for _, hook := range r.await(maxEndpoints) {
		require.True(t, strings.HasSuffix(hook.body, `"object_version":9223372036854775807,"data":`+data+"}"))
	}
	acme.awaitAll()
	assert.Len(t, acme.deliveries("status=succeeded"), maxEndpoints)
	assert.Len(t, acme.event(sent.ID).Deliveries, maxEndpoints)
	assert.Len(t, r.requests(), maxEndpoints)
}
