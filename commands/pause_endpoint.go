package commands

import (
	"context"

	"github.com/kurirhq/kurir/domain"
)

// PauseEndpoint stops attempts to an endpoint. Its deliveries are still scheduled, and wait.
func (s *Service) PauseEndpoint(ctx context.Context, caller domain.Caller, endpointID string) (*domain.Endpoint, error) {
	return s.updateEndpoint(ctx, caller, endpointID, func(w *writer, ep *domain.Endpoint) ([]domain.Fact, error) {
		return ep.Pause(domain.PauseManual, w.now, caller.Name), nil
	})
}
