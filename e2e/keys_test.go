package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/kurirhq/kurir/graph/generated"
)

type apiKey struct {
	ID, Key, Role, Description string
	Tenant                     string `json:"tenant_id"`
}

func (c client) newKey(role, tenant string) apiKey {
	c.t.Helper()
	return decode[apiKey](c.post("/v1/api-keys", fmt.Sprintf(`{"role": %q, "tenant_id": %q}`, role, tenant)), http.StatusCreated)
}

func (c client) as(k apiKey) client { return c.with("Authorization", "Bearer "+k.Key) }

func TestAKeyIsShownOnceAndWorksUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	admin := s.client(t)
	admin.post("/v1/api-keys", `{"role": "root"}`).refuses(422, "invalid", "role")
	admin.post("/v1/api-keys", `{"role": "tenant"}`).refuses(422, "invalid", "tenant_id")
	admin.post("/v1/api-keys", `{"role": "viewer", "tenant_id": "acme"}`).refuses(422, "invalid", "tenant_id")
	viewer := admin.newKey("viewer", "")
	made := graphField[struct {
		Key    string
		APIKey apiKey
	}](admin, `mutation { createApiKey(input: {role: TENANT, tenantId: "acme", description: "portal"}) { key apiKey { id } } }`)

	s.restart(t)
	assert.Equal(t, []apiKey{{ID: made.APIKey.ID, Role: "tenant", Tenant: "acme", Description: "portal"}, {ID: viewer.ID, Role: "viewer"}},
		list[apiKey](admin, "/v1/api-keys?limit=1"))
	assert.JSONEq(t, `{"apiKeys": {"edges": [{"node": {"role": "TENANT", "tenantId": "acme"}}]}}`,
		admin.query(`{ apiKeys(first: 1) { edges { node { role tenantId } } } }`))
	assert.Empty(t, s.filesWith(t, viewer.Key))

	for key, revoke := range map[string]func(){
		viewer.Key: func() { admin.delete("/v1/api-keys/" + viewer.ID).is(204) },
		made.Key:   func() { graphField[string](admin, `mutation { revokeApiKey(id: %q) }`, made.APIKey.ID) },
	} {
		admin.as(apiKey{Key: key}).get("/v1/webhook-endpoints").is(200)
		revoke()
		admin.as(apiKey{Key: key}).get("/v1/webhook-endpoints").refuses(401, "unauthenticated", "")
	}
	admin.delete("/v1/api-keys/"+viewer.ID).refuses(404, "not_found", "")
}

// The roles that may do something, beside admin.
const (
	adminOnly  = ""
	publishers = "publisher"
	observers  = "viewer"
	managers   = "tenant"
	readers    = "viewer tenant"
	anyKey     = "publisher viewer tenant"
)

// restRights has a request for each route. Where it names something of a tenant, another tenant's key must not find that.
var restRights = map[string]struct{ roles, target, body string }{
	"POST /v1/events":       {publishers, "", `{"tenant_id": "$tenant", "type": "a", "data": 1}`},
	"POST /v1/events/batch": {publishers, "", `{"events": [{"tenant_id": "$tenant", "type": "a", "data": 1}]}`},
	"GET /v1/events":        {readers, "?tenant_id=$tenant", ""},
	"GET /v1/events/{id}":   {readers, "$event?tenant_id=$tenant", ""},

	"POST /v1/webhook-endpoints":                    {managers, "", `{"tenant_id": "$tenant", "url": "$url", "event_types": ["none"]}`},
	"GET /v1/webhook-endpoints":                     {readers, "?tenant_id=$tenant", ""},
	"GET /v1/webhook-endpoints/{id}":                {readers, "$endpoint", ""},
	"PATCH /v1/webhook-endpoints/{id}":              {managers, "$endpoint", `{"description": "new"}`},
	"DELETE /v1/webhook-endpoints/{id}":             {managers, "$endpoint", ""},
	"POST /v1/webhook-endpoints/{id}/rotate-secret": {managers, "$endpoint", ""},
	"POST /v1/webhook-endpoints/{id}/retire-secret": {managers, "$endpoint", ""},
	"POST /v1/webhook-endpoints/{id}/pause":         {managers, "$endpoint", ""},
	"POST /v1/webhook-endpoints/{id}/resume":        {managers, "$endpoint", ""},

	"GET /v1/webhook-deliveries":              {readers, "?tenant_id=$tenant", ""},
	"GET /v1/webhook-deliveries/{id}":         {readers, "$delivery", ""},
	"POST /v1/webhook-deliveries/{id}/replay": {managers, "$delivery", ""},

	"GET /v1/tenants":        {readers, "", ""},
	"GET /v1/tenants/{id}":   {readers, "$tenant", ""},
	"PATCH /v1/tenants/{id}": {adminOnly, "$tenant", `{"weight": 2}`},

	"POST /v1/api-keys":        {adminOnly, "", `{"role": "admin"}`},
	"GET /v1/api-keys":         {adminOnly, "", ""},
	"DELETE /v1/api-keys/{id}": {adminOnly, "$key", ""},

	"GET /v1/status":      {observers, "", ""},
	"POST /v1/hold":       {adminOnly, "", ""},
	"POST /v1/release":    {adminOnly, "", ""},
	"POST /v1/log/export": {adminOnly, "", ""},

	"POST /graphql":     {anyKey, "", `{"query": "{ __typename }"}`},
	"GET /healthz":      {anyKey, "", ""},
	"GET /readyz":       {anyKey, "", ""},
	"GET /openapi.yaml": {anyKey, "", ""},
}

// graphRights is the same for each top-level field.
var graphRights = map[string]struct{ roles, rest string }{
	"query endpoint":   {readers, `(id: "$endpoint") { id }`},
	"query endpoints":  {readers, `(filter: {tenantId: "$tenant"}) { edges { cursor } }`},
	"query event":      {readers, `(tenantId: "$tenant", id: "$event") { id }`},
	"query events":     {readers, `(filter: {tenantId: "$tenant"}) { edges { cursor } }`},
	"query delivery":   {readers, `(id: "$delivery") { id }`},
	"query deliveries": {readers, `(filter: {tenantId: "$tenant"}) { edges { cursor } }`},
	"query tenant":     {readers, `(id: "$tenant") { id }`},
	"query tenants":    {readers, `{ edges { cursor } }`},
	"query apiKeys":    {adminOnly, `{ edges { cursor } }`},
	"query status":     {observers, `{ held nodes { owns follows } partitions { standbys position } }`},

	"mutation replayDelivery": {managers, `(id: "$delivery") { id }`},
	"mutation createEndpoint": {managers, `(input: {tenantId: "$tenant", url: "$url", eventTypes: ["none"]}) { secret }`},
	"mutation updateEndpoint": {managers, `(id: "$endpoint", input: {description: "new"}) { id }`},
	"mutation deleteEndpoint": {managers, `(id: "$endpoint")`},
	"mutation rotateSecret":   {managers, `(id: "$endpoint") { secret }`},
	"mutation retireSecret":   {managers, `(id: "$endpoint") { id }`},
	"mutation pauseEndpoint":  {managers, `(id: "$endpoint") { id }`},
	"mutation resumeEndpoint": {managers, `(id: "$endpoint") { id }`},
	"mutation updateTenant":   {adminOnly, `(id: "$tenant", input: {weight: 2}) { id }`},
	"mutation createApiKey":   {adminOnly, `(input: {role: ADMIN}) { key }`},
	"mutation revokeApiKey":   {adminOnly, `(id: "$key")`},
	"mutation hold":           {adminOnly, `{ held }`},
	"mutation release":        {adminOnly, `{ held }`},
}

// A verdict is how a request fared: "ok", or the code of its refusal.
type verdict func(c client, fill *strings.Replacer) string

// checkRights tries a request with a key of each role, and with another tenant's, each time on a new tenant.
func checkRights(admin client, r *receiver, name, roles, request string, try verdict) {
	admin.t.Helper()
	for _, who := range []string{"admin", "publisher", "viewer", "tenant", "stranger"} {
		tn := admin.server.tenant(admin.t)
		ep, sent := tn.register(r), tn.publish()
		role, owner, want := who, "", "ok"
		switch who {
		case "tenant":
			owner = tn.id
		case "stranger":
			if role, owner = "tenant", "stranger"; strings.Contains(request, "$") {
				want = "not_found"
			}
		}
		if role != "admin" && !strings.Contains(roles, role) {
			want = "forbidden"
		}
		key := admin.newKey(role, owner)
		fill := strings.NewReplacer("$tenant", tn.id, "$endpoint", ep.ID, "$event", sent.ID, "$delivery", sent.delivery(), "$url", r.url, "$key", key.ID)
		assert.Equal(admin.t, want, try(admin.as(key), fill), "%s as %s", name, who)
	}
}

func TestEachRoleHasItsRightsInREST(t *testing.T) {
	t.Parallel()
	d, err := loadDocument()
	require.NoError(t, err)
	require.ElementsMatch(t, slices.Collect(maps.Keys(d.routes)), append(slices.Collect(maps.Keys(restRights)), ""))

	admin, r := startServer(t, "--partitions=2").client(t), newReceiver(t, answers(200))
	for route, tt := range restRights {
		method, path, _ := strings.Cut(route, " ")
		id, query, _ := strings.Cut(tt.target, "?")
		checkRights(admin, r, route, tt.roles, tt.target+tt.body, func(c client, fill *strings.Replacer) string {
			a := c.do(method, fill.Replace(strings.Replace(path, "{id}", id, 1)+"?"+query), fill.Replace(tt.body))
			if a.status >= 300 {
				return decode[problem](a, a.status).Code
			} else if route == "POST /v1/events/batch" && strings.Contains(a.body, `"forbidden"`) {
				return "forbidden"
			}
			return "ok"
		})
	}

	// A list that names no tenant has only the key's own.
	stranger := admin.as(admin.newKey("tenant", "stranger"))
	assert.Empty(t, stranger.everything())
}

func TestEachRoleHasItsRightsInGraphQL(t *testing.T) {
	t.Parallel()
	var fields []string
	schema := generated.NewExecutableSchema(generated.Config{}).Schema()
	for operation, root := range map[string]*ast.Definition{"query": schema.Query, "mutation": schema.Mutation} {
		for _, field := range root.Fields {
			if !strings.HasPrefix(field.Name, "__") {
				fields = append(fields, operation+" "+field.Name)
			}
		}
	}
	require.ElementsMatch(t, fields, slices.Collect(maps.Keys(graphRights)))

	admin, r := startServer(t, "--partitions=2").client(t), newReceiver(t, answers(200))
	for name, tt := range graphRights {
		operation, field, _ := strings.Cut(name, " ")
		checkRights(admin, r, name, tt.roles, tt.rest, func(c client, fill *strings.Replacer) string {
			answer := c.graph(200, operation+" { it: "+field+fill.Replace(tt.rest)+" }")
			if len(answer.Errors) > 0 {
				return answer.refusals()[0].Code
			} else if string(answer.Data) == `{"it":null}` {
				return "not_found"
			}
			return "ok"
		})
	}

	assert.JSONEq(t, `{"endpoints": {"edges": []}, "events": {"edges": []}, "deliveries": {"edges": []}, "tenants": {"edges": []}}`,
		admin.as(admin.newKey("tenant", "stranger")).query(
			`{ endpoints { edges { cursor } } events { edges { cursor } } deliveries { edges { cursor } } tenants { edges { cursor } } }`))
}
