package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (tn tenant) endpointIDs(filter string) []string {
	tn.t.Helper()
	return each(list[endpoint](tn.client, "/v1/webhook-endpoints"+tn.scope()+"&"+filter), func(e endpoint) string { return e.ID })
}

func TestAPatchChangesOnlyWhatItNames(t *testing.T) {
	t.Parallel()
	acme := shared(t).tenant(t)
	want := acme.register(newReceiver(t, answers(200)),
		`{"description": "billing", "external_id": "b1", "max_concurrency": 4, "rate_limit": 2.5, "retry_statuses": [404], "ordered": true}`)
	want.Secret = "" // It is shown once.
	assert.Equal(t, want, acme.endpoint(want))
	assert.Equal(t, want, acme.change(want, `{"description": "billing"}`), "no change makes no version")

	got := acme.change(want, `{"description": "invoices"}`)
	want.Description, want.ConfigVersion, want.UpdatedAt = "invoices", 2, got.UpdatedAt
	assert.Equal(t, want, got)

	got = acme.change(want, `{"description": null, "external_id": null, "max_concurrency": null, "rate_limit": null, "retry_statuses": null, "ordered": null}`)
	want.Description, want.ExternalID, want.MaxConcurrency, want.RateLimit, want.RetryStatuses, want.Ordered = "", "", 32, 0, []int{}, false
	want.ConfigVersion, want.UpdatedAt = 3, got.UpdatedAt
	assert.Equal(t, want, got, "null restores a default")
	assert.Equal(t, want, acme.endpoint(want))
}

func TestIfMatchPreventsALostUpdate(t *testing.T) {
	t.Parallel()
	acme := shared(t).tenant(t)
	ep := acme.register(newReceiver(t, answers(200)))
	editor := acme.with("If-Match", acme.get(ep.path()).header.Get("ETag"))

	assert.Equal(t, `"2"`, editor.patch(ep.path(), `{"description": "first"}`).is(200).header.Get("ETag"))
	editor.patch(ep.path(), `{"description": "second"}`).refuses(409, "version_conflict", "config_version")
	assert.Equal(t, "first", acme.endpoint(ep).Description)

	for _, tag := range []string{`2`, `W/"2"`, `*`} {
		acme.with("If-Match", tag).patch(ep.path(), `{}`).is(200)
	}
}

func TestAnExternalIDIsUniqueInItsTenant(t *testing.T) {
	t.Parallel()
	const named = `{"external_id": "billing"}`
	acme, globex, r := shared(t).tenant(t), shared(t).tenant(t), newReceiver(t, answers(200))
	first, second := acme.register(r, named), acme.register(r)
	globex.register(r, named)

	acme.post("/v1/webhook-endpoints", acme.endpointBody(r, named)).refuses(409, "external_id_taken", "external_id")
	acme.patch(second.path(), named).refuses(409, "external_id_taken", "external_id")
	assert.Equal(t, []string{first.ID}, acme.endpointIDs("external_id=billing"))

	acme.delete(first.path()).is(204)
	acme.change(second, named)
	assert.Equal(t, []string{second.ID}, acme.endpointIDs("external_id=billing"))
}

func TestAnIdempotencyKeyMakesCreationAndRotationSafeToRepeat(t *testing.T) {
	t.Parallel()
	acme, r := shared(t).tenant(t), newReceiver(t, answers(200))
	creating := tenant{acme.with("Idempotency-Key", "create-1"), acme.id}
	rotating := tenant{acme.with("Idempotency-Key", "rotate-1"), acme.id}

	ep := creating.register(r)
	assert.Equal(t, ep, creating.register(r))
	creating.post("/v1/webhook-endpoints", acme.endpointBody(r, `{"ordered": true}`)).refuses(409, "idempotency_conflict", "Idempotency-Key")
	assert.Equal(t, []string{ep.ID}, acme.endpointIDs(""))

	rotated := rotating.act(ep, "rotate-secret")
	assert.Equal(t, rotated, rotating.act(ep, "rotate-secret"))
	rotating.post(ep.path()+"/rotate-secret", `{"overlap_seconds": 0}`).refuses(409, "idempotency_conflict", "Idempotency-Key")
	assert.Equal(t, 2, acme.endpoint(ep).SecretVersion)

	globex := tenant{creating.client, shared(t).tenant(t).id}
	assert.NotEqual(t, ep.ID, globex.register(r).ID, "keys are the tenant's own")
}

func TestAnOpenDeliveryFollowsItsEndpointToANewURL(t *testing.T) {
	t.Parallel()
	acme, former, current := shared(t).tenant(t), newReceiver(t, retryAfter("3600")), newReceiver(t, answers(200))
	ep := acme.register(former)
	current.trust(ep.Secret)
	id := acme.publish().delivery()
	acme.awaitDelivery(id, "retrying")

	acme.change(ep, `{"url": `+quote(current.url)+`, "event_types": ["order.*"]}`)
	acme.replay(id)

	d := acme.awaitDelivery(id, "succeeded")
	assert.Equal(t, 1, d.ConfigVersion)
	assert.Equal(t, []string{former.url, current.url}, each(d.Attempts, func(a attempt) string { return a.URL }))
	assert.Equal(t, []int{1, 2}, each(d.Attempts, func(a attempt) int { return a.ConfigVersion }))
}

func TestDeletingAnEndpointCancelsItsDeliveriesAndKeepsItsHistory(t *testing.T) {
	t.Parallel()
	acme, r := shared(t).tenant(t), newReceiver(t, answers(200))
	ep := acme.register(r)
	done := acme.awaitDelivery(acme.publish().delivery(), "succeeded")
	acme.act(ep, "pause")
	acme.publishMany(300)

	acme.delete(ep.path()).is(http.StatusNoContent)

	assert.Len(t, acme.deliveries("status=cancelled", "endpoint_id="+ep.ID), 300)
	assert.Equal(t, done, acme.delivery(done.ID))
	assert.Empty(t, acme.endpointIDs(""))
	assert.Empty(t, acme.publish().Deliveries)
	acme.get(ep.path()).refuses(404, "not_found", "")
	acme.delete(ep.path()).refuses(404, "not_found", "")
	acme.post(deliveryPath(done.ID)+"/replay", "").refuses(409, "endpoint_inactive", "")
	assert.Len(t, r.requests(), 1)
}

func TestURLForms(t *testing.T) {
	t.Parallel()
	const target = "/in/../a%2Fb//c?z=1&a=%20&z"
	v4, v6 := newReceiver(t, answers(200)), receiverAt(t, "::1", trusted, answers(200))
	for _, form := range []struct {
		name, url string
		at        *receiver
	}{
		{"an IPv6 literal", v6.url, v6},
		// IDNA maps this host to an address, so nothing is looked up.
		{"an international host", strings.Replace(v4.url, "127.0.0.1", "１２７。０。０。１", 1), v4},
	} {
		acme := shared(t).tenant(t)
		acme.register(form.at, `{"url": `+quote(strings.TrimSuffix(form.url, "/in")+target)+`}`)
		acme.awaitDelivery(acme.publish().delivery(), "succeeded")
		require.Len(t, form.at.requests(), 1, form.name)
		assert.Equal(t, form.at.url, "https://"+form.at.requests()[0].host+"/in", form.name)
		assert.Equal(t, target, form.at.requests()[0].target, form.name)
	}
}

func TestADestinationOutsideTheAllowedNetworksIsRefused(t *testing.T) {
	t.Parallel()
	acme, outside := shared(t).tenant(t), receiverAt(t, "127.0.0.2", trusted, answers(200))
	ep := acme.register(newReceiver(t, answers(200)))

	for _, host := range []string{"127.0.0.2", "[::ffff:127.0.0.2]", "[::ffff:7f00:2]", "１２７。０。０。２"} {
		url := `{"url": ` + quote(strings.Replace(outside.url, "127.0.0.2", host, 1)) + `}`
		for _, a := range []*answer{acme.post("/v1/webhook-endpoints", acme.endpointBody(outside, url)), acme.patch(ep.path(), url)} {
			a.refuses(422, "destination_refused", "url")
			assert.Contains(t, a.body, "--egress-allow")
		}
	}
	assert.Equal(t, []string{ep.ID}, acme.endpointIDs(""))
	assert.Equal(t, ep.URL, acme.endpoint(ep).URL)
}
