package commands

import (
	"context"

	"github.com/kurirhq/kurir/domain"
)

// RetireSecret stops signing with an endpoint's old secret, if a rotation's overlap is still on.
func (s *Service) RetireSecret(ctx context.Context, caller domain.Caller, endpointID string) (*domain.Endpoint, error) {
	return retireSecret(ctx, s, caller, endpointID, struct{}{})
}

var retireSecret = endpointUpdate("RetireSecret", repeatable, func(w *writer, ep *domain.Endpoint, actor string, _ struct{}) ([]domain.Fact, error) {
	return ep.RetireSecret(w.now, actor), nil
})
