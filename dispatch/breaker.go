package dispatch

import (
	"errors"
	"slices"

	"github.com/sony/gobreaker/v2"

	"github.com/kurirhq/kurir/domain"
)

const (
	// A circuit trips after this many failures in a row, which a receiver that
	// fails even half its requests reaches once in a million.
	tripFailures = 20
	// They must span this many deliveries, so that a payload which the receiver
	// always chokes on cannot trip it alone.
	tripDeliveries = 5
	// A failure of TLS or DNS, or a blocked address, is the same for every
	// payload and seldom passes by itself, so fewer are enough.
	tripUnreachable = 3
)

var errFailed = errors.New("the attempt failed")

// breaker watches a closed circuit for a run of failures. gobreaker cannot be
// restored or given a clock, so it only trips: the open circuit and its probes
// are facts of the endpoint. A healthy endpoint's breaker is the zero value.
type breaker struct {
	run         *gobreaker.CircuitBreaker[struct{}]
	deliveries  []domain.DeliveryID
	unreachable int
}

func (b *breaker) judge(delivery domain.DeliveryID, a *domain.Attempt, probe bool) domain.Verdict {
	switch {
	case a.HoldUntil() != 0: // The receiver has said when to come back.
		return domain.NoVerdict
	case a.Succeeded() || a.Class.Permanent(): // It is up, even if it refuses this one.
		if *b = (breaker{}); probe {
			return domain.ProbePassed
		}
		return domain.NoVerdict
	case probe:
		return domain.ProbeFailed
	}

	if len(b.deliveries) < tripDeliveries && !slices.Contains(b.deliveries, delivery) {
		b.deliveries = append(b.deliveries, delivery)
	}
	if a.Class == domain.TLS || a.Class == domain.DNS || a.Class == domain.Blocked {
		b.unreachable++
	}
	if b.run == nil {
		b.run = gobreaker.NewCircuitBreaker[struct{}](gobreaker.Settings{ReadyToTrip: b.readyToTrip})
	}
	_, _ = b.run.Execute(func() (struct{}, error) { return struct{}{}, errFailed })
	if b.run.State() == gobreaker.StateClosed {
		return domain.NoVerdict
	}
	*b = breaker{}
	return domain.Tripped
}

func (b *breaker) readyToTrip(c gobreaker.Counts) bool {
	return b.unreachable >= tripUnreachable || c.ConsecutiveFailures >= tripFailures && len(b.deliveries) >= tripDeliveries
}
