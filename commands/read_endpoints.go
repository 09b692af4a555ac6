package commands

import (
	"context"
	"slices"

	"github.com/kurirhq/kurir/domain"
)

// Endpoints and tenants are read from their writers, not from history, so that
// they can be managed while ClickHouse is down.

// Endpoint returns one endpoint.
func (s *Service) Endpoint(ctx context.Context, caller domain.Caller, endpointID string) (*domain.Endpoint, error) {
	return withEndpoint(ctx, s, caller, domain.Read, endpointID, snapshot)
}

func snapshot(_ *writer, ep *domain.Endpoint) (*domain.Endpoint, error) { return ep, nil }

// EndpointsOf returns those of the endpoints that exist.
func (s *Service) EndpointsOf(ctx context.Context, caller domain.Caller, ids []domain.EndpointID) (map[domain.EndpointID]*domain.Endpoint, error) {
	if err := caller.May(domain.Read); err != nil {
		return nil, err
	}
	return askEach(ctx, s, ids, func(w *writer, id domain.EndpointID) (*domain.Endpoint, bool, error) {
		ep := w.state.Endpoint(id)
		return ep, ep != nil && caller.Sees(ep.Tenant), nil
	})
}

// EndpointFilter narrows a list of endpoints. An empty field matches all.
type EndpointFilter struct {
	TenantID   string
	ExternalID string
}

// Endpoints lists endpoints, newest first.
func (s *Service) Endpoints(ctx context.Context, caller domain.Caller, filter EndpointFilter, page domain.PageRequest) (none domain.Page[*domain.Endpoint], _ error) {
	tenant, err := caller.Scope(domain.Read, filter.TenantID)
	if err != nil {
		return none, err
	}
	externalID, err := domain.ParseOptionalName("external_id", filter.ExternalID)
	if err != nil {
		return none, err
	}
	var all []*domain.Endpoint
	if tenant == "" {
		all, err = askAll(ctx, s, func(w *writer) (all []*domain.Endpoint, _ error) {
			for t := range w.state.Tenants() {
				all = append(all, t.Endpoints...)
			}
			return all, nil
		})
	} else {
		all, err = ask(ctx, s, tenant.Hash(), func(w *writer) ([]*domain.Endpoint, error) {
			if t := w.state.Tenant(tenant); t != nil {
				return slices.Clone(t.Endpoints), nil
			}
			return nil, nil
		})
	}
	if err != nil {
		return none, err
	}
	return domain.Paginate(slices.DeleteFunc(all, func(ep *domain.Endpoint) bool {
		return externalID != "" && ep.Config.ExternalID != externalID
	}), page)
}
