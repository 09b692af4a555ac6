package commands

import (
	"context"

	"github.com/kurirhq/kurir/domain"
)

// RetireSecret stops signing with an endpoint's old secret, if a rotation's overlap is still on.
func (s *Service) RetireSecret(ctx context.Context, caller domain.Caller, endpointID string) (*domain.Endpoint, error) {
	return s.updateEndpoint(ctx, caller, endpointID, func(w *writer, ep *domain.Endpoint) ([]domain.Fact, error) {
		return ep.RetireSecret(w.now, caller.Name), nil
	})
}
