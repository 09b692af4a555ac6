package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestClusterServesEveryRouteThroughAnyNode(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 3)
	owner, front := c.nodes[0], c.nodes[1]
	remote := c.partitionsOf(owner)[0]
	story := func(name string, tell func(t *testing.T, acme tenant)) {
		t.Run(name, func(t *testing.T) { tell(t, tenant{front.client(t), c.tenantIn(remote, front).id}) })
	}

	story("lists", func(t *testing.T, acme tenant) { // First, while they hold nothing else.
		var tenants, endpoints, events []string
		r := newReceiver(t, answers(200))
		for i := range 2 * clusterPartitions {
			tn := tenant{acme.client, c.tenantIn(i%clusterPartitions, front).id}
			tenants, endpoints, events = append(tenants, tn.id), append(endpoints, tn.register(r).ID), append(events, tn.publish().ID)
			tn.awaitAll()
		}
		for path, created := range map[string][]string{"/v1/tenants": tenants, "/v1/webhook-endpoints": endpoints, "/v1/events": events} {
			slices.Reverse(created)
			assert.Equal(t, created, each(list[struct{ ID string }](acme.client, path+"?limit=5"), func(item struct{ ID string }) string { return item.ID }), path)
		}
		assert.Equal(t, owner.client(t).everything(), acme.everything())
	})

	story("publishing", func(t *testing.T, acme tenant) {
		r := newReceiver(t, answers(200))
		ep := acme.register(r)
		const data = `{"total":  12.50, "note": "ünï"}`
		body := acme.eventBody(`{"id": "one", "object_id": "inv_1", "object_version": 0, "data": ` + data + `}`)
		first := decode[published](acme.post("/v1/events", body), http.StatusAccepted)
		assert.Equal(t, ep.ID, first.Deliveries[0].EndpointID)
		assert.Contains(t, r.await(1)[0].body, data)
		assert.Contains(t, r.requests()[0].body, `"object_version":0`)
		assert.Equal(t, data, string(acme.event("one").Data))

		again := decode[published](acme.post("/v1/events", body), http.StatusOK)
		assert.True(t, again.Duplicate)
		assert.Equal(t, first.Deliveries, again.Deliveries)
		acme.post("/v1/events", acme.eventBody(`{"id": "one"}`)).is(http.StatusConflict)

		var batch []string
		var want []int
		for partition := range clusterPartitions {
			tn := c.tenantIn(partition, front)
			batch = append(batch, tn.eventBody(`{"id": "a"}`), tn.eventBody(`{"id": "a"}`), tn.eventBody(`{"id": "a", "data": 2}`), tn.eventBody(`{"type": "no good"}`), tn.eventBody())
			want = append(want, 202, 200, 409, 422, 202)
		}
		assert.Equal(t, want, resultStatuses(acme.batch(batch...)))

		largest := acme.eventBody(fmt.Sprintf(`{"type": "big", "data": %q}`, strings.Repeat("x", 500<<10)))
		assert.Equal(t, slices.Repeat([]int{202}, 4), resultStatuses(acme.batch(slices.Repeat([]string{largest}, 4)...)))
	})

	story("endpoints", func(t *testing.T, acme tenant) {
		r := newReceiver(t, answers(200))
		keyed := tenant{acme.with("Idempotency-Key", "k"), acme.id}
		const fields = `{"external_id": "main", "description": "first", "rate_limit": 50, "retry_statuses": [404], "max_concurrency": 3}`
		ep := keyed.register(r, fields)
		assert.Contains(t, keyed.post("/v1/webhook-endpoints", acme.endpointBody(r, fields)).body, ep.Secret)
		acme.post("/v1/webhook-endpoints", acme.endpointBody(r, fields)).is(http.StatusConflict)
		assert.Len(t, list[endpoint](acme.client, "/v1/webhook-endpoints"+acme.scope()+"&external_id=main"), 1)

		changed := acme.change(ep, `{"rate_limit": null, "retry_statuses": null, "max_concurrency": null, "ordered": true}`)
		assert.Equal(t, []any{0.0, 0, 32, true, "first"},
			[]any{changed.RateLimit, len(changed.RetryStatuses), changed.MaxConcurrency, changed.Ordered, changed.Description})
		acme.patch(ep.path(), `{"max_concurrency": 0}`).is(http.StatusUnprocessableEntity)
		assert.Equal(t, owner.client(t).with("If-Match", `"1"`).patch(ep.path(), `{"ordered": false}`).body,
			acme.with("If-Match", `"1"`).patch(ep.path(), `{"ordered": false}`).body)
		assert.True(t, acme.endpoint(ep).Ordered, "a stale If-Match changes nothing")

		rotated := acme.act(ep, "rotate-secret")
		assert.Equal(t, 1, rotated.PreviousSecretVersion)
		assert.Zero(t, acme.act(ep, "retire-secret").PreviousSecretVersion)
		assert.Zero(t, acme.act(ep, "rotate-secret", `{"overlap_seconds": 0}`).PreviousSecretVersion)
		assert.Equal(t, owner.client(t).get(ep.path()).body, acme.get(ep.path()).body)

		acme.act(ep, "pause")
		waiting := acme.publish().delivery()
		acme.delete(ep.path()).is(http.StatusNoContent)
		acme.get(ep.path()).refuses(404, "not_found", "")
		assert.Equal(t, "cancelled", acme.delivery(waiting).Status)
	})

	story("waiting and replays", func(t *testing.T, acme tenant) {
		ep := acme.act(acme.register(newReceiver(t, answers(400, 200))), "pause")
		id := acme.publish().delivery()
		assert.Equal(t, "pause", acme.delivery(id).WaitingFor)
		assert.Equal(t, "pause", acme.deliveries()[0].WaitingFor)
		acme.post(deliveryPath(id)+"/replay", "").refuses(409, "endpoint_inactive", "")

		acme.act(ep, "resume")
		acme.awaitDelivery(id, "failed")
		acme.replay(id)
		assert.Equal(t, []string{"", "admin"}, each(acme.awaitDelivery(id, "succeeded").Attempts, func(a attempt) string { return a.Actor }))
		assert.Contains(t, acme.query(`{ delivery(id: `+quote(id)+`) { endpoint { url } } }`), ep.URL)
	})

	story("tenants", func(t *testing.T, acme tenant) {
		acme.get(acme.path()).refuses(404, "not_found", "")
		acme.patch(acme.path(), `{"weight": 3, "max_in_flight": 10, "publish_rate": 0.001}`).is(200)
		acme.patch(acme.path(), `{"weight": null}`).is(200)
		assert.Equal(t, tenantSettings{ID: acme.id, Weight: 1, MaxInFlight: 10, PublishRate: 0.001}, decode[tenantSettings](acme.get(acme.path()), 200))

		acme.publish()
		refusal := acme.post("/v1/events", acme.eventBody())
		refusal.refuses(429, "rate_limited", "")
		assert.Regexp(t, `^\d{3,}$`, refusal.header.Get("Retry-After"))
	})
}

type issuedKey struct{ ID, Key string }

func TestClusterSharesKeysAndHolds(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 3)
	admin := c.nodes[0].client(t)

	t.Run("a key works everywhere at once, until it is revoked", func(t *testing.T) {
		acme, globex := c.tenantIn(0, c.nodes[0]), c.tenantIn(0, c.nodes[0])
		own, foreign := acme.register(newReceiver(t, answers(200))), globex.register(newReceiver(t, answers(200)))
		key := decode[issuedKey](admin.post("/v1/api-keys", `{"role": "tenant", "tenant_id": `+quote(acme.id)+`}`), http.StatusCreated)
		holders := each(c.nodes, func(n *node) client { return n.client(t).with("Authorization", "Bearer "+key.Key) })
		for _, holder := range holders {
			holder.get(own.path()).is(http.StatusOK)
			holder.get(foreign.path()).is(http.StatusNotFound)
		}
		assert.Equal(t, []issuedKey{{ID: key.ID}}, list[issuedKey](c.nodes[2].client(t), "/v1/api-keys?limit=5"))

		c.nodes[1].client(t).delete("/v1/api-keys/" + key.ID).is(http.StatusNoContent)

		holders[1].get(own.path()).is(http.StatusUnauthorized)
		for _, holder := range holders {
			until(t, "the key is refused", func() bool { return holder.get(own.path()).status == http.StatusUnauthorized })
		}
	})

	t.Run("a hold stops every node, until it is released", func(t *testing.T) {
		admin.post("/v1/hold", "").is(http.StatusOK)
		for _, n := range c.nodes { // Not from /v1/status, since asking for that would tell the node.
			until(t, "the node is on hold", func() bool { return n.said("on hold") })
		}
		r := newReceiver(t, answers(200))
		var waiting []string
		for partition := range clusterPartitions {
			tn := c.tenantIn(partition, c.nodes[1])
			tn.register(r)
			waiting = append(waiting, tn.publish().delivery())
		}
		for _, id := range waiting {
			require.Equal(t, "pending", admin.delivery(id).Status)
		}
		require.Empty(t, r.requests())

		c.nodes[2].client(t).post("/v1/release", "").is(http.StatusOK)

		r.await(clusterPartitions)
	})
}
