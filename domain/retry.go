package domain

import "time"

const (
	// lastCall is how long before the deadline the last attempt falls due:
	// the time within which Kurir promises to start one.
	lastCall = 10 * time.Second

	// Grace is the time given to a delivery whose deadline passed while Kurir was down.
	Grace = time.Hour
)

// RetryPolicy is the schedule of automatic attempts.
type RetryPolicy struct {
	Base        time.Duration
	MaxDelay    time.Duration
	Deadline    time.Duration // From acceptance, unless the tenant has its own.
	MaxAttempts int
}

// Delay returns the wait after the nth failure, for a jitter in [0, 1).
//
// With the defaults it is at most 5s, 10s, 20s and so on, and at most 2h from
// the 12th failure on. A day holds about 33 attempts.
func (p RetryPolicy) Delay(n int, jitter float64) time.Duration {
	return time.Duration(jitter * float64(doubled(p.Base, n-1, p.MaxDelay)))
}

// doubled returns min(limit, d × 2ⁿ), without overflow.
func doubled(d time.Duration, n int, limit time.Duration) time.Duration {
	if d > limit>>n {
		return limit
	}
	return d << n
}
