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
	return ask(ctx, s, changeTenant, forTenant[domain.TenantPatch]{id, caller.Name, patch})
}

var changeTenant = tenantOp("ChangeTenant", repeatable, func(w *writer, in forTenant[domain.TenantPatch]) (domain.Tenant, error) {
	t, err := w.useTenant(in.ID)
	if err != nil {
		return domain.Tenant{}, err
	}
	facts, err := t.ChangeSettings(in.With, w.cfg.Retention, w.now, in.Actor)
	if err == nil {
		err = w.record(facts...)
	}
	return w.state.Tenant(in.ID).Snapshot(), err
})
