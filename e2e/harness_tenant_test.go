package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
)

// tenant is a client that acts for one tenant, which no other test knows.
// Where a method takes fields, they are JSON objects that override its defaults.
type tenant struct {
	client
	id string
}

func (s *server) tenant(t *testing.T) tenant { return tenant{s.client(t), "t" + rand.Text()} }

func (tn tenant) path() string { return "/v1/tenants/" + url.PathEscape(tn.id) }

// scope is the query that selects the tenant.
func (tn tenant) scope() string { return "?tenant_id=" + url.QueryEscape(tn.id) }

func (tn tenant) endpointBody(r *receiver, fields ...string) string {
	return merge(slices.Insert(fields, 0, fmt.Sprintf(`{"tenant_id": %q, "url": %q, "event_types": ["*"]}`, tn.id, r.url))...)
}

// register gives the tenant an endpoint at a receiver, and the receiver its secret.
func (tn tenant) register(r *receiver, fields ...string) endpoint {
	tn.t.Helper()
	ep := decode[endpoint](tn.post("/v1/webhook-endpoints", tn.endpointBody(r, fields...)), http.StatusCreated)
	r.trust(ep.Secret)
	return ep
}

func (tn tenant) endpoint(ep endpoint) endpoint {
	tn.t.Helper()
	return decode[endpoint](tn.get(ep.path()), http.StatusOK)
}

func (tn tenant) change(ep endpoint, patch string) endpoint {
	tn.t.Helper()
	return decode[endpoint](tn.patch(ep.path(), patch), http.StatusOK)
}

// act posts to one of an endpoint's actions, such as "pause".
func (tn tenant) act(ep endpoint, action string, fields ...string) endpoint {
	tn.t.Helper()
	return decode[endpoint](tn.post(ep.path()+"/"+action, merge(fields...)), http.StatusOK)
}

func (tn tenant) eventBody(fields ...string) string {
	return merge(slices.Insert(fields, 0, fmt.Sprintf(`{"tenant_id": %q, "type": "invoice.paid", "data": {"total": 1250}}`, tn.id))...)
}

func (tn tenant) publish(fields ...string) published {
	tn.t.Helper()
	return decode[published](tn.post("/v1/events", tn.eventBody(fields...)), http.StatusAccepted)
}

// publishMany publishes n events in one batch.
func (tn tenant) publishMany(n int, fields ...string) []published {
	tn.t.Helper()
	return tn.batch(slices.Repeat([]string{tn.eventBody(fields...)}, n)...)
}

func batchBody(events ...string) string { return `{"events": [` + strings.Join(events, ",") + `]}` }

func (c client) batch(events ...string) []published {
	c.t.Helper()
	return decode[struct{ Results []published }](c.post("/v1/events/batch", batchBody(events...)), http.StatusOK).Results
}

func (tn tenant) eventPath(id string) string { return "/v1/events/" + url.PathEscape(id) + tn.scope() }

func (tn tenant) event(id string) event {
	tn.t.Helper()
	return decode[event](tn.get(tn.eventPath(id)), http.StatusOK)
}

// events lists all that pass filters such as "type=invoice.paid".
func (tn tenant) events(filters ...string) []event {
	tn.t.Helper()
	return list[event](tn.client, "/v1/events"+tn.scope()+"&limit=1000&"+strings.Join(filters, "&"))
}

// deliveries lists all that pass filters such as "status=failed".
func (tn tenant) deliveries(filters ...string) []delivery {
	tn.t.Helper()
	return list[delivery](tn.client, "/v1/webhook-deliveries"+tn.scope()+"&limit=1000&"+strings.Join(filters, "&"))
}

func deliveryPath(id string) string { return "/v1/webhook-deliveries/" + id }

func (c client) delivery(id string) delivery {
	c.t.Helper()
	return decode[delivery](c.get(deliveryPath(id)), http.StatusOK)
}

func (c client) replay(id string) {
	c.t.Helper()
	c.post(deliveryPath(id)+"/replay", "").is(http.StatusAccepted)
}

// awaitDelivery returns a delivery once it has the status.
func (c client) awaitDelivery(id, status string) delivery {
	c.t.Helper()
	return await(c.t, func() delivery { return c.delivery(id) }, func(d delivery) bool { return d.Status == status })
}

// awaitAttempts returns a delivery once n of its attempts have ended.
func (c client) awaitAttempts(id string, n int) delivery {
	c.t.Helper()
	return await(c.t, func() delivery { return c.delivery(id) }, func(d delivery) bool { return d.AttemptCount >= n })
}

// awaitAll returns the tenant's deliveries once none is open.
func (tn tenant) awaitAll() []delivery {
	tn.t.Helper()
	for _, open := range []string{"pending", "retrying"} { // None goes back to pending.
		probe := "/v1/webhook-deliveries" + tn.scope() + "&limit=1&status=" + open
		await(tn.t, func() []delivery { return decode[page[delivery]](tn.get(probe), http.StatusOK).Items },
			func(left []delivery) bool { return len(left) == 0 })
	}
	return tn.deliveries()
}
