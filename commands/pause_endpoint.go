package commands

import (
	"context"

	"github.com/kurirhq/kurir/domain"
)

// PauseEndpoint stops attempts to an endpoint. Its deliveries are still scheduled, and wait.
func (s *Service) PauseEndpoint(ctx context.Context, caller domain.Caller, endpointID string) (*domain.Endpoint, error) {
	return pauseEndpoint(ctx, s, caller, endpointID, struct{}{})
}

var pauseEndpoint = endpointUpdate("PauseEndpoint", repeatable, func(w *writer, ep *domain.Endpoint, actor string, _ struct{}) ([]domain.Fact, error) {
	return ep.Pause(domain.PauseManual, w.now, actor), nil
})
