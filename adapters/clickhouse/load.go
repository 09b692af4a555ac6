package clickhouse

import (
	"context"
	"encoding/hex"
	"iter"

	"github.com/kurirhq/kurir/domain"
	"github.com/kurirhq/kurir/projections"
)

// Delivery returns a delivery, or nil if there is none.
func (s *Store) Delivery(ctx context.Context, id domain.DeliveryID) (*domain.Delivery, error) {
	w := new(where)
	w.hash(id.Tenant())
	w.add("accepted_at = %s", w.time(id.CreatedAt()))
	w.add("id = %s", w.id(id))
	found, err := collect(selectDeliveries.rows(ctx, s.reads, w, ""))
	if len(found) == 0 {
		return nil, wrap("read a delivery", err)
	}
	return &found[0], nil
}

// EventsOf yields events in any order.
func (s *Store) EventsOf(ctx context.Context, events []projections.EventRef) iter.Seq2[domain.Event, error] {
	return selectEvents.rows(ctx, s.reads, whereEvents(events), "LIMIT 1 BY tenant_id, accepted_at")
}

// DeliveriesOf yields each event's deliveries in the order of a list.
func (s *Store) DeliveriesOf(ctx context.Context, events []projections.EventRef) iter.Seq2[domain.Delivery, error] {
	return selectDeliveries.rows(ctx, s.reads, whereEvents(events), deliveryOrder)
}

// AttemptsOf yields each delivery's attempts oldest first.
func (s *Store) AttemptsOf(ctx context.Context, deliveries []domain.DeliveryID) iter.Seq2[projections.Attempt, error] {
	ids := make([]string, len(deliveries))
	for i, id := range deliveries {
		ids[i] = hex.EncodeToString(id[:])
	}
	w := whereKeys(deliveries, projections.DeliveryKey)
	w.add("delivery_id IN (SELECT toFixedString(unhex(arrayJoin(%s)), 20))", bind(w, "Array(String)", ids))
	return selectAttempts.rows(ctx, s.reads, w, "ORDER BY attempt_number")
}

// whereEvents names the tenants too, because two may share a hash.
func whereEvents(events []projections.EventRef) *where {
	tenants := make([]string, len(events))
	for i, event := range events {
		tenants[i] = string(event.Tenant)
	}
	w := whereKeys(events, projections.EventRef.Key)
	w.add("tenant_id IN (SELECT arrayJoin(%s))", bind(w, "Array(String)", tenants))
	return w
}
