package commands

import (
	"github.com/kurirhq/kurir/domain"
)

// Result is an attempt that has ended.
type Result struct {
	Delivery domain.DeliveryID
	Attempt  domain.Attempt
	Verdict  domain.Verdict // Of the endpoint's breaker.
}

// FinishAttempt records a result. Nobody waits for that: if it is lost, the
// lease is closed as interrupted, and the attempt is made again.
func (p *Partition) FinishAttempt(r Result) { p.inbox.addResult(r) }

func (w *writer) finishAttempt(r *Result) error {
	d, err := w.state.Delivery(r.Delivery)
	if d == nil {
		return err
	}
	finished := d.Finish(r.Attempt, w.cfg.Retry, w.cfg.Jitter())
	if finished == nil {
		return nil
	}
	facts := []domain.Fact{finished}
	if ep := w.state.Endpoint(d.Endpoint); ep != nil {
		facts = append(facts, ep.React(&r.Attempt)...)
		facts = append(facts, ep.Judge(&r.Attempt, r.Verdict, w.cfg.CircuitCooldown)...)
	} else if !finished.Delivery.Settled() {
		facts = append(facts, finished.Delivery.Cancel(w.now))
	}
	return w.record(facts...)
}
