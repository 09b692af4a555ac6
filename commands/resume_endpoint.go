package commands

import (
	"context"

	"github.com/kurirhq/kurir/domain"
)

// ResumeEndpoint ends a pause, whatever caused it, and closes the endpoint's circuit.
func (s *Service) ResumeEndpoint(ctx context.Context, caller domain.Caller, endpointID string) (*domain.Endpoint, error) {
	return resumeEndpoint(ctx, s, caller, endpointID, struct{}{})
}

var resumeEndpoint = endpointUpdate("ResumeEndpoint", repeatable, func(w *writer, ep *domain.Endpoint, actor string, _ struct{}) ([]domain.Fact, error) {
	return ep.Resume(w.now, actor), nil
})
