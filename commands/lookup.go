package commands

import (
	"context"

	"github.com/kurirhq/kurir/domain"
)

// useTenant returns a tenant, which comes into being on first use.
func (w *writer) useTenant(id domain.TenantID) (*domain.Tenant, error) {
	if t := w.state.Tenant(id); t != nil {
		return t, nil
	}
	err := w.record(domain.NewTenant(id, w.state.Stamp(w.now)))
	return w.state.Tenant(id), err
}

// withEndpoint checks a right, and runs decide on an endpoint that the caller may see.
func withEndpoint[T any](ctx context.Context, s *Service, caller domain.Caller, right domain.Right, endpoint string,
	decide func(*writer, *domain.Endpoint) (T, error),
) (none T, _ error) {
	if err := caller.May(right); err != nil {
		return none, err
	}
	id, err := domain.ParseEndpointID(endpoint)
	if err != nil {
		return none, err
	}
	return ask(ctx, s, id.Tenant(), func(w *writer) (T, error) {
		ep := w.state.Endpoint(id)
		if ep == nil || !caller.Sees(ep.Tenant) {
			return none, domain.NotFound("endpoint", endpoint)
		}
		return decide(w, ep)
	})
}

// updateEndpoint records what decide yields for an endpoint, and returns the endpoint as that leaves it.
func (s *Service) updateEndpoint(ctx context.Context, caller domain.Caller, endpoint string,
	decide func(*writer, *domain.Endpoint) ([]domain.Fact, error),
) (*domain.Endpoint, error) {
	return withEndpoint(ctx, s, caller, domain.Manage, endpoint, func(w *writer, ep *domain.Endpoint) (*domain.Endpoint, error) {
		facts, err := decide(w, ep)
		if err == nil {
			err = w.record(facts...)
		}
		return w.state.Endpoint(ep.ID), err
	})
}
