package commands

import (
	"context"

	"github.com/kurirhq/kurir/domain"
)

// ChangeEndpoint patches an endpoint's config.
type ChangeEndpoint struct {
	EndpointID string
	Patch      domain.EndpointPatch
	IfVersion  int // The config version that the patch is based on; zero for any.
}

// ChangeEndpoint returns the endpoint as the patch leaves it.
func (s *Service) ChangeEndpoint(ctx context.Context, caller domain.Caller, cmd ChangeEndpoint) (*domain.Endpoint, error) {
	if cmd.Patch.URL.Value != nil {
		// The guard asks DNS, so it runs off the writer's time, and only for a caller who gets this far.
		if _, err := findToManage(ctx, s, caller, cmd.EndpointID, struct{}{}); err != nil {
			return nil, err
		}
		url, err := domain.TrimURL(*cmd.Patch.URL.Value)
		if err == nil {
			err = s.cfg.Destinations.Check(ctx, url)
		}
		if err != nil {
			return nil, err
		}
	}
	return changeEndpoint(ctx, s, caller, cmd.EndpointID, cmd)
}

var changeEndpoint = endpointUpdate("ChangeEndpoint", once, func(w *writer, ep *domain.Endpoint, actor string, cmd ChangeEndpoint) ([]domain.Fact, error) {
	if err := ep.CheckVersion(cmd.IfVersion); err != nil {
		return nil, err
	}
	return w.state.Tenant(ep.Tenant).ChangeEndpoint(ep, cmd.Patch, w.now, actor)
})
