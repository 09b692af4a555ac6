package dispatch

import (
	"context"

	"github.com/kurirhq/kurir/commands"
	"github.com/kurirhq/kurir/domain"
)

// follow starts from a partition's roster and applies its facts, until it fails.
func (d *Dispatcher) follow(ctx context.Context, p *commands.Partition) error {
	roster, err := p.Roster(ctx)
	if err != nil {
		return err
	}
	d.update(func(now domain.Time) {
		for _, t := range roster.Tenants {
			d.configureTenant(t.ID, t.Settings, now)
		}
		for _, ep := range roster.Endpoints {
			d.applyToEndpoint(p, &domain.EndpointRestated{Endpoint: *ep}, now)
		}
		for _, q := range roster.Queues {
			d.offer(q.Endpoint, q.Lane, 0, now)
		}
	})
	for commit, err := range p.Stream().Subscribe(ctx, roster.Next) {
		if err != nil {
			return err
		}
		d.events.addFrom(p, commit)
		d.update(func(now domain.Time) {
			for _, r := range commit.Facts {
				d.apply(p, r.Fact, now)
			}
		})
	}
	return ctx.Err()
}

func (d *Dispatcher) apply(p *commands.Partition, fact domain.Fact, now domain.Time) {
	switch f := fact.(type) {
	case *domain.DeliveryScheduled:
		d.offer(f.Endpoint, domain.LaneFirst, 0, now)
	case domain.DeliveryFact:
		delivery := f.After()
		if lane, due, waiting := delivery.Turn(); waiting {
			d.offer(delivery.Endpoint, lane, due, now)
		}
		if delivery.Ordered && !delivery.Status.Open() { // It may have released the one behind it.
			d.offer(delivery.Endpoint, domain.LaneFirst, 0, now)
		}
	case *domain.EndpointRestated: // It repeats what is known.
	case domain.EndpointFact:
		d.applyToEndpoint(p, f, now)
	case *domain.TenantCreated:
		d.configureTenant(f.ID, f.Settings, now)
	case *domain.TenantChanged:
		d.configureTenant(f.Tenant, f.Settings, now)
	}
}

// offer notes that a delivery may be waiting in a lane. It is only a hint: the
// writer has the queue, and one offer too many costs an empty claim.
func (d *Dispatcher) offer(id domain.EndpointID, lane domain.Lane, due, now domain.Time) {
	ep := d.endpoints[id]
	if ep == nil {
		return
	}
	if l := &ep.lanes[lane]; lane.Ripe(due, now) {
		l.offered++
	} else {
		l.wakeBy(due)
	}
	d.consider(ep, now)
}

func (d *Dispatcher) configureTenant(id domain.TenantID, settings domain.TenantSettings, now domain.Time) {
	t := d.tenants[id]
	if t == nil {
		t = newTenant()
		d.tenants[id] = t
	}
	t.settings = settings
	t.retries.SetRate(settings.RetryBudget, burst, now)
	d.rank(t, now)
}

func (d *Dispatcher) applyToEndpoint(p *commands.Partition, f domain.EndpointFact, now domain.Time) {
	ep := d.endpoints[f.EndpointID()]
	if ep == nil {
		ep = newEndpoint(p)
		d.endpoints[f.EndpointID()] = ep
	}
	ep.apply(f, now, d.cfg.Jitter)
	ep.tenant = d.tenants[ep.Tenant]
	if ep.deleted {
		delete(d.endpoints, ep.ID)
	}
	d.consider(ep, now)
}
