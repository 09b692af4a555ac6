package domain

import "time"

// maxProbeGap is the longest that a receiver which is well again goes unnoticed.
const maxProbeGap = 5 * time.Minute

// Circuit is the state of an endpoint's breaker. The zero Circuit is closed.
type Circuit struct {
	OpenedAt Time `cbor:"1,keyasint,omitempty"`
	ProbeAt  Time `cbor:"2,keyasint,omitempty"` // When the next probe may go.
	Probes   int  `cbor:"3,keyasint,omitempty"` // How many have failed.
}

// Open reports whether the circuit lets only probes through.
func (c Circuit) Open() bool { return c.OpenedAt != 0 }

// Verdict is what an endpoint's breaker made of an attempt.
type Verdict int

// The verdicts.
const (
	NoVerdict Verdict = iota
	Tripped           // The breaker tripped on this attempt.
	ProbeFailed
	ProbePassed
)

// Judge records a breaker's verdict on an attempt. Each failed probe doubles the wait for the next.
func (e *Endpoint) Judge(a *Attempt, v Verdict, cooldown time.Duration) []Fact {
	c, now := e.Health.Circuit, a.FinishedAt
	switch {
	case !e.Reflects(a):
		return nil
	case v == ProbePassed && c.Open():
		return []Fact{&CircuitClosed{e.change(now, "")}}
	case v == ProbeFailed && c.Open():
		c.Probes++
	case v == Tripped && !c.Open():
		c.OpenedAt = now
	default:
		return nil
	}
	c.ProbeAt = now.Add(doubled(cooldown, c.Probes, max(cooldown, maxProbeGap)))
	return []Fact{&CircuitOpened{EndpointChange: e.change(now, ""), Circuit: c}}
}
