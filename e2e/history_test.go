package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFiltersSelectEventsAndDeliveries(t *testing.T) {
	t.Parallel()
	acme := shared(t).tenant(t)
	acme.register(newReceiver(t, answers(200)), `{"event_types": ["invoice.*"]}`)
	orders := acme.register(newReceiver(t, answers(400)), `{"event_types": ["order.*"]}`)
	acme.publish(`{"id": "a", "object_id": "inv_1"}`)
	acme.publish(`{"id": "b", "type": "order.placed"}`)
	acme.publish(`{"id": "c"}`)
	acme.awaitAll()
	b := acme.event("b").AcceptedAt.Format(time.RFC3339Nano)

	for filter, want := range map[string][]string{
		"": {"c", "b", "a"}, "type=invoice.paid": {"c", "a"}, "type=invoice": nil, "object_id=inv_1": {"a"},
		"since=" + b: {"c", "b"}, "until=" + b: {"a"},
	} {
		assert.Equal(t, want, eventIDs(acme.events(filter)), filter)
	}
	for filter, want := range map[string][]string{
		"": {"c", "b", "a"}, "endpoint_id=" + orders.ID: {"b"}, "event_id=c": {"c"}, "event_type=invoice.paid": {"c", "a"},
		"status=failed": {"b"}, "status=pending": nil, "since=" + b: {"c", "b"}, "until=" + b: {"a"},
		"status=succeeded&since=" + b: {"c"},
	} {
		assert.Equal(t, want, each(acme.deliveries(filter), func(d delivery) string { return d.EventID }), filter)
	}

	globex := shared(t).tenant(t)
	assert.Empty(t, globex.deliveries("endpoint_id="+orders.ID))
	globex.get(globex.eventPath("a")).refuses(404, "not_found", "")
}

func TestAReadSeesTheWriteBeforeIt(t *testing.T) {
	t.Parallel()
	acme := shared(t).tenant(t)
	acme.register(newReceiver(t, answers(200)))
	for range 10 {
		assert.Len(t, acme.event(acme.publish().ID).Deliveries, 1)
	}
}

func TestPagingSkipsAndRepeatsNothingWhileWritesGoOn(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"/v1/events", "/v1/webhook-deliveries", "/v1/webhook-endpoints"} {
		type item struct{ ID string }
		acme, r := shared(t).tenant(t), newReceiver(t, answers(500, 200)) // So that rows change, too.
		for range 5 {
			acme.register(r)
		}
		acme.publishMany(5)
		want := list[item](acme.client, path+acme.scope())

		// Pages of two end amid one event's deliveries, which share their time.
		var got []item
		for cursor := ""; len(got) == 0 || cursor != ""; {
			p := decode[page[item]](acme.get(fmt.Sprintf("%s%s&limit=2&cursor=%s", path, acme.scope(), cursor)), http.StatusOK)
			require.NotEmpty(t, p.Items)
			got, cursor = append(got, p.Items...), p.NextCursor
			acme.register(r)
			acme.publish()
		}
		assert.Equal(t, want, got, path)
	}
}

func TestAPageHoldsFiftyNewestFirst(t *testing.T) {
	t.Parallel()
	acme := shared(t).tenant(t)
	sent := each(acme.publishMany(51), func(p published) string { return p.ID })
	slices.Reverse(sent)

	first := decode[page[event]](acme.get("/v1/events"+acme.scope()), http.StatusOK)

	assert.Equal(t, sent[:50], eventIDs(first.Items))
	assert.NotEmpty(t, first.NextCursor)
}
