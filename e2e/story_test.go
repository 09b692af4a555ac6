package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFirstWebhook(t *testing.T) {
	t.Parallel()
	acme := shared(t).tenant(t)

	// A user registers an endpoint, whose receiver is about to fail once.
	r := newReceiver(t, answers(503, 200))
	ep := acme.register(r, `{"event_types": ["invoice.*"]}`)
	assert.Equal(t, "active", ep.Status)
	assert.Equal(t, 1, ep.ConfigVersion)
	assert.Regexp(t, "^whsec_", ep.Secret)

	// They publish an event, and it arrives signed.
	sent := acme.publish(`{"id": "evt_1", "occurred_at": "2027-01-31T10:30:00+01:00"}`)
	require.Len(t, sent.Deliveries, 1)
	assert.Equal(t, ep.ID, sent.Deliveries[0].EndpointID)
	first := r.await(1)[0]
	const envelope = `{"id":"evt_1","type":"invoice.paid","schema_version":"1","occurred_at":"2027-01-31T09:30:00Z","data":{"total": 1250}}`
	assert.Equal(t, envelope, first.body)
	for name, value := range map[string]string{
		"content-type": "application/json", "webhook-id": sent.delivery(), "webhook-secret-version": "1",
		"webhook-event-id": "evt_1", "webhook-event-type": "invoice.paid", "webhook-occurred-at": "2027-01-31T09:30:00Z",
		"webhook-schema-version": "1", "webhook-attempt": "1", "webhook-replay": "",
	} {
		assert.Equal(t, value, first.header.Get(name), name)
	}

	// The failure is retried, under the same ID and with the same body.
	assert.Equal(t, []int{503, 200}, acme.awaitDelivery(sent.delivery(), "succeeded").statuses())
	retry := r.await(2)[1]
	assert.Equal(t, sent.delivery(), retry.delivery)
	assert.Equal(t, first.body, retry.body)

	// History tells the same story.
	assert.JSONEq(t, fmt.Sprintf(`{"deliveries": {"edges": [{"node": {
			"id": %q, "status": "SUCCEEDED", "event": {"type": "invoice.paid"}, "endpoint": {"url": %q},
			"attempts": [{"httpStatus": 503, "errorClass": "HTTP_RETRYABLE"}, {"httpStatus": 200, "errorClass": null}]
		}}], "pageInfo": {"hasNextPage": false}}}`, sent.delivery(), r.url),
		acme.query(fmt.Sprintf(`{ deliveries(filter: {tenantId: %q}, first: 20) {
			edges { node { id status event { type } endpoint { url } attempts { httpStatus errorClass } } }
			pageInfo { hasNextPage } } }`, acme.id)))

	// They replay the delivery.
	acme.query(fmt.Sprintf(`mutation { replayDelivery(id: %q) { id } }`, sent.delivery()))
	replay := r.await(3)[2]
	assert.Equal(t, sent.delivery(), replay.delivery)
	assert.Equal(t, first.body, replay.body)
	assert.Equal(t, "true", replay.header.Get("webhook-replay"))
	last := acme.awaitAttempts(sent.delivery(), 3).Attempts[2]
	assert.True(t, last.Manual)
	assert.Equal(t, http.StatusOK, last.HTTPStatus)
}
