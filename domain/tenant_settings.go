package domain

import (
	"cmp"
	"fmt"
	"time"
)

const (
	// MaxRetryDeadline is the longest that a delivery may be retried.
	MaxRetryDeadline = 72 * time.Hour

	maxWeight = 100 // One turn of the heaviest tenant stays short for those who wait.

	// Rates run from one in 17 minutes to more than any node can send.
	minRate, maxRate = 0.001, 1_000_000
)

// TenantSettings are a tenant's share of the node, and its limits. Zero means
// no limit of its own, or for the deadline, the server's.
type TenantSettings struct {
	Weight               int     `cbor:"1,keyasint"`
	MaxInFlight          int     `cbor:"2,keyasint,omitempty"`
	RetryBudget          float64 `cbor:"3,keyasint,omitempty"` // Retries a second.
	RetryDeadlineSeconds int     `cbor:"4,keyasint,omitempty"`
	PublishRate          float64 `cbor:"5,keyasint,omitempty"` // Events a second.
}

// RetryDeadline returns the tenant's own deadline, or zero.
func (s TenantSettings) RetryDeadline() time.Duration {
	return time.Duration(s.RetryDeadlineSeconds) * time.Second
}

// TenantPatch changes some of a tenant's settings.
type TenantPatch struct {
	Weight               Change[int]
	MaxInFlight          Change[int]
	RetryBudget          Change[float64]
	RetryDeadlineSeconds Change[int]
	PublishRate          Change[float64]
}

// Check refuses a patch that no tenant would take.
func (p TenantPatch) Check(retention time.Duration) error {
	_, err := p.applyTo(TenantSettings{}, retention)
	return err
}

func (p TenantPatch) applyTo(s TenantSettings, retention time.Duration) (TenantSettings, error) {
	err := cmp.Or(
		p.Weight.apply(&s.Weight, 1, between("weight", 1, maxWeight)),
		p.MaxInFlight.apply(&s.MaxInFlight, 0, between("max_in_flight", 1, MaxEndpoints*maxConcurrency)),
		p.RetryBudget.apply(&s.RetryBudget, 0, between("retry_budget", minRate, maxRate)),
		p.RetryDeadlineSeconds.apply(&s.RetryDeadlineSeconds, 0, between("retry_deadline_seconds", 1, int(MaxRetryDeadline.Seconds()))),
		p.PublishRate.apply(&s.PublishRate, 0, between("publish_rate", minRate, maxRate)),
	)
	if err == nil && p.RetryDeadlineSeconds.Set && s.RetryDeadline() >= retention {
		err = Invalid("retry_deadline_seconds", fmt.Sprintf("must be shorter than the server's retention, which is %s", retention))
	}
	return s, err
}
