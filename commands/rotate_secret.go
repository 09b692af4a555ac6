package commands

import (
	"context"
	"time"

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
	found, err := findToManage(ctx, s, caller, cmd.EndpointID, struct{}{})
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
	return secret.reveal(rotateSecret(ctx, s, caller, cmd.EndpointID, rotation{overlap, secret.sealedSecret}))
}

type rotation struct {
	Overlap time.Duration
	Secret  sealedSecret
}

var rotateSecret = endpointOp("RotateSecret", once, domain.Manage, func(w *writer, ep *domain.Endpoint, actor string, r rotation) (issued, error) {
	if before, err := ep.Recall(r.Secret.Key, w.now); before != nil || err != nil {
		return issued{ep, before}, err
	}
	err := w.record(ep.RotateSecret(r.Secret.Sealed, r.Overlap, r.Secret.Key, w.now, actor))
	return issued{w.state.Endpoint(ep.ID), r.Secret.Sealed}, err
})
