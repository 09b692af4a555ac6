package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

type tenantSettings struct {
	ID            string
	Weight        int
	MaxInFlight   int     `json:"max_in_flight"`
	RetryBudget   float64 `json:"retry_budget"`
	RetryDeadline int     `json:"retry_deadline_seconds"`
	PublishRate   float64 `json:"publish_rate"`
}

func TestATenantComesIntoBeingOnFirstUseAndKeepsItsSettings(t *testing.T) {
	t.Parallel()
	acme := shared(t).tenant(t)
	settings := func(a *answer) tenantSettings { return decode[tenantSettings](a, http.StatusOK) }
	acme.get(acme.path()).refuses(404, "not_found", "")

	acme.publish()
	assert.Equal(t, tenantSettings{ID: acme.id, Weight: 1}, settings(acme.get(acme.path())))

	assert.Equal(t, tenantSettings{acme.id, 3, 10, 2.5, 60, 100}, settings(acme.patch(acme.path(),
		`{"weight": 3, "max_in_flight": 10, "retry_budget": 2.5, "retry_deadline_seconds": 60, "publish_rate": 100}`)))

	acme.patch(acme.path(), `{"weight": null, "publish_rate": null}`).is(200)
	want := tenantSettings{acme.id, 1, 10, 2.5, 60, 0}
	assert.Equal(t, want, settings(acme.get(acme.path())))
	assert.Contains(t, list[tenantSettings](acme.client, "/v1/tenants?limit=10"), want)
}

func TestAPublishRateRefusesOneTenantAndKeepsItsOrder(t *testing.T) {
	t.Parallel()
	acme, globex := shared(t).tenant(t), shared(t).tenant(t)
	acme.patch(acme.path(), `{"publish_rate": 0.001}`).is(200) // One now, and the next in 17 minutes.
	first := acme.eventBody(`{"id": "first"}`)

	results := acme.batch(first, acme.eventBody(), globex.eventBody(), acme.eventBody(), first, globex.eventBody())

	assert.Equal(t, []int{202, 429, 202, 429, 429, 202}, resultStatuses(results))
	refusal := acme.post("/v1/events", acme.eventBody())
	refusal.refuses(429, "rate_limited", "")
	assert.Regexp(t, `^[1-9]\d*$`, refusal.header.Get("Retry-After"))
	acme.post("/v1/events", first).is(200) // A duplicate costs nothing.
	assert.Equal(t, []string{"first"}, eventIDs(acme.events()))

	acme.patch(acme.path(), `{"publish_rate": null}`).is(200)
	acme.publish()
}
