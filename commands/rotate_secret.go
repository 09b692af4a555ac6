package commands

import (
	"context"

	"github.com/kurirhq/kurir/domain"
)

// RotateSecret gives an endpoint a new secret. Requests are signed with the old one too until the overlap ends.
type RotateSecret struct {
	EndpointID     string
	OverlapSeconds *int   // Nil for a day.
	Secret         string // Minted if empty.
	IdempotencyKey string
}

// RotateSecret returns the new secret, or the one that the same request set before.
func (s *Service) RotateSecret(ctx context.Context, caller domain.Caller, cmd RotateSecret) (Revealed, error) {
	found, err := withEndpoint(ctx, s, caller, domain.Manage, cmd.EndpointID, snapshot)
	if err != nil {
		return Revealed{}, err
	}
	overlap, err := domain.ParseOverlap(cmd.OverlapSeconds)
	if err != nil {
		return Revealed{}, err
	}
	secret, err := newSecret(s.cfg.Vault, found.Tenant, cmd.Secret, cmd.IdempotencyKey, overlap)
	if err != nil {
		return Revealed{}, err
	}
	return secret.reveal(withEndpoint(ctx, s, caller, domain.Manage, cmd.EndpointID, func(w *writer, ep *domain.Endpoint) (issued, error) {
		if before, err := ep.Recall(secret.key, w.now); before != nil || err != nil {
			return issued{ep, before}, err
		}
		err := w.record(ep.RotateSecret(secret.sealed, overlap, secret.key, w.now, caller.Name))
		return issued{w.state.Endpoint(ep.ID), secret.sealed}, err
	}))
}
