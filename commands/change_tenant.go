package commands

import (
	"context"

	"github.com/kurirhq/kurir/domain"
)

// ChangeTenant patches a tenant's settings. That is a use, so it can come before the tenant's first event.
func (s *Service) ChangeTenant(ctx context.Context, caller domain.Caller, tenantID string, patch domain.TenantPatch) (domain.Tenant, error) {
	id, err := caller.OneTenant(domain.Administer, tenantID)
	if err != nil {
		return domain.Tenant{}, err
	}
	if err := patch.Check(s.cfg.Retention); err != nil {
		return domain.Tenant{}, err
	}
	return ask(ctx, s, id.Hash(), func(w *writer) (domain.Tenant, error) {
		t, err := w.useTenant(id)
		if err != nil {
			return domain.Tenant{}, err
		}
		facts, err := t.ChangeSettings(patch, s.cfg.Retention, w.now, caller.Name)
		if err == nil {
			err = w.record(facts...)
		}
		return w.state.Tenant(id).Snapshot(), err
	})
}
