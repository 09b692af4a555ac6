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
		replayed, err := ask(ctx, s, replayDelivery, forTenant[standing]{read.Tenant, caller.Name, standing{read, readAt}})
		if replayed != nil || err != nil {
			return replayed, err
		}
	}
}

// standing is a delivery as history had it at a position.
type standing struct {
	Delivery domain.Delivery
	At       domain.Position
}

// It returns nil if what was read from history is out of date, and must be read again.
var replayDelivery = tenantOp("ReplayDelivery", once, func(w *writer, in forTenant[standing]) (*domain.Delivery, error) {
	d := in.With.Delivery
	switch open, err := w.state.Delivery(d.ID); {
	case err != nil:
		return nil, err
	case open != nil:
		d = open.Delivery
	case w.state.SettledSince(d.ID, in.With.At):
		return nil, nil
	}
	requested, err := d.Replay(w.state.Endpoint(d.Endpoint), w.cfg.Retention, w.now, in.Actor)
	if err != nil {
		return nil, err
	}
	return requested.After(), w.record(requested)
})
