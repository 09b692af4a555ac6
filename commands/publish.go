package commands

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kurirhq/kurir/commands/journal"
	"github.com/kurirhq/kurir/domain"
)

// MaxBatch bounds the events of one request.
const MaxBatch = 1000

// ErrBatchTooLong refuses a whole batch.
var ErrBatchTooLong = domain.TooLarge("events", fmt.Sprintf("has more than %d events, which is the limit; split the batch", MaxBatch))

// Published is the answer for one event.
type Published struct {
	ID         string
	Duplicate  bool
	Deliveries []*domain.DeliveryScheduled // For a duplicate, those of the original.
	Err        error                       // If so, the rest is empty.
}

// publication is one event on its way through the writer.
type publication struct {
	index    int // In the request.
	event    domain.Event
	original *domain.Position // Where the log has the event with this ID, if it has one.
	Published
}

// Publish accepts events, and answers for each in order. One tenant's events
// are accepted in the order given; if one is refused for overload, so are the later ones.
func (s *Service) Publish(ctx context.Context, caller domain.Caller, drafts []domain.Draft) ([]Published, error) {
	if err := caller.May(domain.Publish); err != nil {
		return nil, err
	}
	if len(drafts) > MaxBatch {
		return nil, ErrBatchTooLong
	}
	answers := make([]Published, len(drafts))
	byTenant := map[domain.TenantID][]*publication{}
	for i := range drafts {
		if event, err := checkDraft(caller, &drafts[i]); err != nil {
			answers[i].Err = err
		} else {
			byTenant[event.Tenant] = append(byTenant[event.Tenant], &publication{index: i, event: event})
		}
	}

	requests := make(map[domain.TenantID]*request[struct{}], len(byTenant))
	for tenant, events := range byTenant {
		r, hash := newRequest(acceptInTurns(events)), tenant.Hash()
		for _, e := range events {
			r.size += taskSize + len(e.event.Data)
		}
		requests[tenant] = r.sendTo(s.partition(hash), hash)
	}
	for tenant, r := range requests {
		_, err := r.wait(ctx)
		for _, e := range byTenant[tenant] {
			switch {
			case err != nil:
				answers[e.index].Err = err
			case e.original != nil:
				answers[e.index] = s.answerRepeat(ctx, &e.event, *e.original)
			default:
				answers[e.index] = e.Published
			}
		}
	}
	return answers, nil
}

func checkDraft(caller domain.Caller, d *domain.Draft) (domain.Event, error) {
	tenant, err := caller.OneTenant(domain.Publish, d.TenantID)
	if err != nil {
		return domain.Event{}, err
	}
	at := now()
	event, err := d.Event(tenant, at)
	if err == nil && event.ID == "" {
		event.ID = domain.NewEventID(tenant, at, entropy())
	}
	return event, err
}

// acceptInTurns returns the command that accepts one tenant's events, a turn's worth at a time.
func acceptInTurns(events []*publication) func(*writer) (struct{}, error) {
	return func(w *writer) (none struct{}, _ error) {
		for start := w.batch.Size(); len(events) > 0; events = events[1:] {
			// The batch shrinks if it was committed because it was full.
			if size := w.batch.Size(); size < start || size-start >= turnSize {
				return none, errMore
			}
			if err := w.accept(events[0]); isRefusal(err) {
				for _, e := range events {
					e.Err = err
				}
				break
			} else if err != nil {
				return none, err
			}
		}
		return none, nil
	}
}

func (w *writer) accept(p *publication) error {
	seen, err := w.state.Seen(domain.NewEventKey(p.event.Tenant, p.event.ID))
	if err != nil {
		return err
	}
	if _, cutAt := w.stream.Origin(); seen.AcceptedAt > max(cutAt, w.now.Add(-w.cfg.Retention), 0) {
		p.original = &seen.Position
		return nil
	}
	tenant, err := w.useTenant(p.event.Tenant)
	if err != nil {
		return err
	}
	if err := w.admit(tenant); err != nil {
		return err
	}
	facts := tenant.Accept(p.event, w.state.Stamp(w.now), w.cfg.Retry)
	p.Published = Published{ID: p.event.ID, Deliveries: journal.Scheduled(facts)}
	return w.record(facts...)
}

// admit holds a tenant to its publish rate, with bursts of one second's worth.
func (w *writer) admit(t *domain.Tenant) error {
	if t.Settings.PublishRate == 0 {
		return nil
	}
	bucket := w.intake[t.ID]
	if bucket == nil {
		bucket = new(domain.Bucket)
		w.intake[t.ID] = bucket
	}
	bucket.SetRate(t.Settings.PublishRate, time.Second, w.now)
	if wait := bucket.Ready(w.now).Sub(w.now); wait > 0 {
		return domain.Throttled("rate_limited", fmt.Sprintf("this tenant's publish_rate is %g events a second", t.Settings.PublishRate), wait)
	}
	bucket.Take()
	return nil
}

// answerRepeat compares an event with the original, off the writer's time.
func (s *Service) answerRepeat(ctx context.Context, again *domain.Event, at domain.Position) Published {
	stream := s.partition(again.Tenant.Hash()).stream
	var deliveries []*domain.DeliveryScheduled
	original, err := stream.Event(ctx, at)
	if err == nil {
		err = original.CheckRepeat(again)
	}
	if err == nil {
		deliveries, err = stream.FanOut(ctx, at)
	}
	switch {
	case errors.Is(err, journal.ErrCut): // Retention took the original just now; the next try is a new event.
		return Published{Err: errUnavailable}
	case err != nil:
		return Published{Err: err}
	}
	return Published{ID: again.ID, Duplicate: true, Deliveries: deliveries}
}
