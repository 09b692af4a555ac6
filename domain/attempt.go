package domain

import (
	"slices"
	"time"
)

const (
	// MaxResponse is how much of an answer is read: enough to keep most connections reusable.
	MaxResponse = 64 << 10
	// MaxExcerpt fits an error message; a day of failures at peak stays in gigabytes.
	MaxExcerpt = 1 << 10

	maxRetryAfter = time.Hour // One wrong header must not cost an endpoint its day of retries.

	statusGone = 410
)

// ErrorClass says how an attempt failed. It is empty for a success.
type ErrorClass string

// The classes of failure.
const (
	HTTPRetryable ErrorClass = "http_retryable"
	HTTPPermanent ErrorClass = "http_permanent"
	Redirect      ErrorClass = "redirect"
	Timeout       ErrorClass = "timeout"
	Connection    ErrorClass = "connection"
	TLS           ErrorClass = "tls"
	DNS           ErrorClass = "dns"
	Blocked       ErrorClass = "blocked"
	Interrupted   ErrorClass = "interrupted" // Kurir's own failure, never the receiver's.
)

// Permanent reports whether trying again is pointless.
func (c ErrorClass) Permanent() bool { return c == HTTPPermanent || c == Redirect }

// Classify reads a receiver's status code.
func (c *EndpointConfig) Classify(status int) ErrorClass {
	switch {
	case status >= 200 && status <= 299:
		return ""
	case status >= 300 && status <= 399:
		return Redirect
	case status >= 400 && status <= 499 && status != 408 && status != 429 && !slices.Contains(c.RetryStatuses, status):
		return HTTPPermanent
	}
	return HTTPRetryable
}

// Outcome is what came of a request. A receiver's failure is an Outcome, not an error.
type Outcome struct {
	HTTPStatus int           `cbor:"10,keyasint,omitempty"` // Zero if no answer came.
	Class      ErrorClass    `cbor:"11,keyasint,omitempty"`
	Error      string        `cbor:"12,keyasint,omitempty"`
	Digest     []byte        `cbor:"13,keyasint,omitempty"` // SHA-256 of as much of the body as was read.
	Excerpt    []byte        `cbor:"14,keyasint,omitempty"` // Any bytes, not only UTF-8.
	RetryAfter time.Duration `cbor:"15,keyasint,omitempty"` // As the receiver asked.
}

// Succeeded reports whether the receiver answered 2xx.
func (o *Outcome) Succeeded() bool { return o.Class == "" }

// Lease is the right to make one attempt. It is committed before the request
// leaves, so that history can explain every request that a receiver sees.
type Lease struct {
	Number        int    `cbor:"1,keyasint"`           // The attempt's number, and the lease's version.
	Actor         string `cbor:"2,keyasint,omitempty"` // Who asked for it, if it is a replay.
	ConfigVersion int    `cbor:"3,keyasint"`
	URL           string `cbor:"4,keyasint"`
	StartedAt     Time   `cbor:"5,keyasint"`
}

// Manual reports whether the attempt is a replay.
func (l *Lease) Manual() bool { return l.Actor != "" }

// Attempt is one HTTP request for a delivery, once it has ended.
type Attempt struct {
	Lease
	FinishedAt Time `cbor:"9,keyasint"`
	Outcome
}

// Interrupt closes a lease whose holder stopped before it could report.
func (l *Lease) Interrupt(now Time) Attempt {
	return Attempt{Lease: *l, FinishedAt: now, Outcome: Outcome{
		Class: Interrupted,
		Error: "Kurir stopped before it recorded an answer; the request may have arrived",
	}}
}

// HoldUntil returns until when the receiver asked to be left alone, or zero.
func (a *Attempt) HoldUntil() Time {
	if a.RetryAfter <= 0 || a.HTTPStatus != 429 && a.HTTPStatus != 503 {
		return 0
	}
	return a.FinishedAt.Add(min(a.RetryAfter, maxRetryAfter))
}
