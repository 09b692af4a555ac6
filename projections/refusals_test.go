package projections_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/domain"
	"github.com/kurirhq/kurir/projections"
)

// These are refused before any database is asked. The tests that need one are in adapters/clickhouse.
func TestRefusals(t *testing.T) {
	var (
		q         = projections.NewQueries(nil, projections.NewProjector(projections.Config{}), nil)
		ctx       = t.Context()
		viewer    = domain.Caller{Role: domain.RoleViewer}
		publisher = domain.Caller{Role: domain.RolePublisher}
		tenant    = domain.Caller{Role: domain.RoleTenant, Tenant: "acme"}
		first     domain.PageRequest

		e             = domain.Event{Tenant: "acme", AcceptedAt: 1}
		afterEvent    = domain.PageRequest{Cursor: projections.Event{Event: e}.Cursor().String()}
		afterDelivery = domain.PageRequest{Cursor: domain.Cursor{At: 1, ID: domain.NewDeliveryID(&e, domain.EndpointID{}).String()}.String()}
	)
	type (
		events     = projections.EventFilter
		deliveries = projections.DeliveryFilter
	)
	for i, c := range []struct {
		code, field string
		err         error
	}{
		{"forbidden", "", errOf(q.Events(ctx, publisher, events{}, first))},
		{"forbidden", "", errOf(q.Deliveries(ctx, publisher, deliveries{Status: "lost"}, first))},
		{"forbidden", "", errOf(q.Event(ctx, publisher, "acme", "a"))},
		{"forbidden", "", errOf(q.Delivery(ctx, publisher, "dlv_1"))},
		{"not_found", "", errOf(q.Deliveries(ctx, tenant, deliveries{TenantID: "globex"}, first))},
		{"not_found", "", errOf(q.Event(ctx, tenant, "", "no such id"))},
		{"invalid", "tenant_id", errOf(q.Event(ctx, viewer, "", "a"))},
		{"invalid", "type", errOf(q.Events(ctx, viewer, events{Type: "invoice.*"}, first))},
		{"invalid", "object_id", errOf(q.Events(ctx, viewer, events{ObjectID: "a b"}, first))},
		{"invalid", "since", errOf(q.Events(ctx, viewer, events{Since: "yesterday"}, first))},
		{"invalid", "until", errOf(q.Events(ctx, viewer, events{Until: "2027-01-31T09:30:00"}, first))},
		{"invalid", "until", errOf(q.Events(ctx, viewer, events{Since: "2027-02-01T00:00:00Z", Until: "2027-01-01T00:00:00Z"}, first))},
		{"invalid", "limit", errOf(q.Events(ctx, viewer, events{}, domain.PageRequest{Limit: new(0)}))},
		{"invalid", "cursor", errOf(q.Events(ctx, viewer, events{}, afterDelivery))},
		{"invalid", "cursor", errOf(q.Deliveries(ctx, viewer, deliveries{}, afterEvent))},
		{"invalid", "endpoint_id", errOf(q.Deliveries(ctx, viewer, deliveries{EndpointID: "ep_1"}, first))},
		{"invalid", "event_id", errOf(q.Deliveries(ctx, viewer, deliveries{EventID: "é"}, first))},
		{"invalid", "event_type", errOf(q.Deliveries(ctx, viewer, deliveries{EventType: "a..b"}, first))},
		{"invalid", "status", errOf(q.Deliveries(ctx, viewer, deliveries{Status: "lost"}, first))},
	} {
		var refusal *domain.Error
		require.ErrorAs(t, c.err, &refusal, "case %d", i)
		require.Equal(t, [2]string{c.code, c.field}, [2]string{refusal.Code, refusal.Field}, "case %d", i)
	}
}

func errOf[T any](_ T, err error) error { return err }
