package commands

import (
	"context"

	"github.com/kurirhq/kurir/domain"
)

// ReplayDelivery asks for one more attempt, and returns the delivery as it stands before it.
func (s *Service) ReplayDelivery(ctx context.Context, caller domain.Caller, deliveryID string) (*domain.Delivery, error) {
	if err := caller.May(domain.Manage); err != nil {
		return nil, err
	}
	id, err := domain.ParseDeliveryID(deliveryID)
	if err != nil {
		return nil, err
	}
	for {
		read, readAt, err := s.history.Standing(ctx, id)
		if err != nil {
			return nil, err
		}
		if !caller.Sees(read.Tenant) {
			return nil, domain.NotFound("delivery", deliveryID)
		}
		replayed, err := ask(ctx, s, id.Tenant(), func(w *writer) (*domain.Delivery, error) { return w.replay(read, readAt, caller.Name) })
		if replayed != nil || err != nil {
			return replayed, err
		}
	}
}

// replay returns nil if what was read from history is out of date, and must be read again.
func (w *writer) replay(d domain.Delivery, readAt domain.Position, actor string) (*domain.Delivery, error) {
	switch open, err := w.state.Delivery(d.ID); {
	case err != nil:
		return nil, err
	case open != nil:
		d = open.Delivery
	case w.state.SettledSince(d.ID, readAt):
		return nil, nil
	}
	requested, err := d.Replay(w.state.Endpoint(d.Endpoint), w.cfg.Retention, w.now, actor)
	if err != nil {
		return nil, err
	}
	return requested.After(), w.record(requested)
}
