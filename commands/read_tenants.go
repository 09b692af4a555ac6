package commands

import (
	"context"

	"github.com/kurirhq/kurir/domain"
)

// Tenant returns one tenant.
func (s *Service) Tenant(ctx context.Context, caller domain.Caller, tenantID string) (domain.Tenant, error) {
	id, err := caller.OneTenant(domain.Read, tenantID)
	if err != nil {
		return domain.Tenant{}, err
	}
	return ask(ctx, s, id.Hash(), func(w *writer) (domain.Tenant, error) {
		if t := w.state.Tenant(id); t != nil {
			return t.Snapshot(), nil
		}
		return domain.Tenant{}, domain.NotFound("tenant", string(id))
	})
}

// Tenants lists tenants, newest first.
func (s *Service) Tenants(ctx context.Context, caller domain.Caller, page domain.PageRequest) (none domain.Page[domain.Tenant], _ error) {
	if err := caller.May(domain.Read); err != nil {
		return none, err
	}
	all, err := askAll(ctx, s, func(w *writer) (all []domain.Tenant, _ error) {
		for t := range w.state.Tenants() {
			if caller.Sees(t.ID) {
				all = append(all, t.Snapshot())
			}
		}
		return all, nil
	})
	if err != nil {
		return none, err
	}
	return domain.Paginate(all, page)
}
