package commands

import (
	"context"

	"github.com/kurirhq/kurir/commands/state"
	"github.com/kurirhq/kurir/domain"
)

// DeleteEndpoint removes an endpoint and cancels its open deliveries. Its history stays.
func (s *Service) DeleteEndpoint(ctx context.Context, caller domain.Caller, endpointID string) error {
	id, err := deleteEndpoint(ctx, s, caller, endpointID, struct{}{})
	// A backlog can be too long for one append. If the caller leaves, or Kurir
	// stops, the writer's chores cancel the rest.
	for more := true; more && err == nil; {
		more, err = ask(ctx, s, cancelDeliveries, id)
	}
	return err
}

var deleteEndpoint = endpointOp("DeleteEndpoint", once, domain.Manage, func(w *writer, ep *domain.Endpoint, actor string, _ struct{}) (domain.EndpointID, error) {
	w.orphaned[ep.ID] = struct{}{}
	err := w.record(ep.Delete(w.now, actor))
	for _, d := range w.state.Leased() {
		if err == nil && d.Endpoint == ep.ID {
			err = w.record(d.Cancel(w.now))
		}
	}
	return ep.ID, err
})

var cancelDeliveries = tenantOp("CancelDeliveries", repeatable, (*writer).cancelDeliveries)

// cancelDeliveries cancels some of a deleted endpoint's deliveries, and reports whether more are left.
func (w *writer) cancelDeliveries(id domain.EndpointID) (more bool, err error) {
	always := func(domain.Time) bool { return true }
	cancel := func(d *state.Delivery) domain.Fact { return d.Cancel(w.now) }
	// The first lane goes last, since ending a delivery releases the one behind it there.
	for _, lane := range []domain.Lane{domain.LaneReplay, domain.LaneRetry, domain.LaneFirst} {
		if more, err := w.drain(state.QueueID{Endpoint: id, Lane: lane}, always, cancel); more || err != nil {
			return more, err
		}
	}
	delete(w.orphaned, id)
	return false, nil
}
