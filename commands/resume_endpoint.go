package commands

import (
	"context"

	"github.com/kurirhq/kurir/domain"
)

// ResumeEndpoint ends a pause, whatever caused it, and closes the endpoint's circuit.
func (s *Service) ResumeEndpoint(ctx context.Context, caller domain.Caller, endpointID string) (*domain.Endpoint, error) {
	return s.updateEndpoint(ctx, caller, endpointID, func(w *writer, ep *domain.Endpoint) ([]domain.Fact, error) {
		return ep.Resume(w.now, caller.Name), nil
	})
}
