package commands

import (
	"context"

	"github.com/kurirhq/kurir/domain"
)

// Waiting says what each of the deliveries that are open is waiting for. It
// serves history's queries, which have checked that the caller may see them.
func (s *Service) Waiting(ctx context.Context, ids []domain.DeliveryID) (map[domain.DeliveryID]domain.Waiting, error) {
	return findWaiting(ctx, s, ids)
}

var findWaiting = lookUp("FindWaiting", func(w *writer, id domain.DeliveryID) (domain.Waiting, bool, error) {
	d, err := w.state.Delivery(id)
	if d == nil {
		return domain.Waiting{}, false, err
	}
	waiting := d.Waiting(w.state.Endpoint(d.Endpoint), d.Ahead, w.now)
	if waiting.For != "" && w.catalog.view().Held {
		waiting.For = domain.WaitHold
	}
	return waiting, true, nil
})
