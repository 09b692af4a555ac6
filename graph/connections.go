package graph

import (
	"github.com/kurirhq/kurir/domain"
	"github.com/kurirhq/kurir/graph/generated"
	"github.com/kurirhq/kurir/projections"
)

func showEndpoints(page domain.Page[*domain.Endpoint]) *generated.EndpointConnection {
	edges := each(func(ep *domain.Endpoint) *generated.EndpointEdge {
		return &generated.EndpointEdge{Cursor: ep.Cursor().String(), Node: showEndpoint(ep)}
	})
	return &generated.EndpointConnection{Edges: edges(page.Items), PageInfo: pageInfo(page)}
}

func showEvents(page domain.Page[projections.Event]) *generated.EventConnection {
	edges := each(func(e projections.Event) *generated.EventEdge {
		return &generated.EventEdge{Cursor: e.Cursor().String(), Node: showEvent(e)}
	})
	return &generated.EventConnection{Edges: edges(page.Items), PageInfo: pageInfo(page)}
}

func showDeliveries(page domain.Page[projections.Delivery]) *generated.DeliveryConnection {
	edges := each(func(d projections.Delivery) *generated.DeliveryEdge {
		return &generated.DeliveryEdge{Cursor: d.Cursor().String(), Node: showDelivery(d)}
	})
	return &generated.DeliveryConnection{Edges: edges(page.Items), PageInfo: pageInfo(page)}
}

func showTenants(page domain.Page[domain.Tenant]) *generated.TenantConnection {
	edges := each(func(t domain.Tenant) *generated.TenantEdge {
		return &generated.TenantEdge{Cursor: t.Cursor().String(), Node: showTenant(t)}
	})
	return &generated.TenantConnection{Edges: edges(page.Items), PageInfo: pageInfo(page)}
}

func pageInfo[T domain.Listed](page domain.Page[T]) *generated.PageInfo {
	info := &generated.PageInfo{HasNextPage: page.More}
	if n := len(page.Items); n > 0 {
		info.StartCursor = new(page.Items[0].Cursor().String())
		info.EndCursor = new(page.Items[n-1].Cursor().String())
	}
	return info
}
