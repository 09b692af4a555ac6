package e2e

import (
	"encoding/json"
	"time"
)

// The API's records, as far as tests look into them. A null reads as zero.

type problem struct {
	Status      int
	Code, Field string
}

type page[T any] struct {
	Items      []T
	NextCursor string `json:"next_cursor"`
}

type published struct {
	ID         string
	Duplicate  bool
	Deliveries []struct {
		ID         string
		EndpointID string `json:"endpoint_id"`
	}

	Status int     // In a batch.
	Error  problem // Likewise.
}

// delivery returns the ID of the first delivery.
func (p published) delivery() string { return p.Deliveries[0].ID }

type endpoint struct {
	ID, URL, Secret, Status, Description string
	Ordered                              bool

	EventTypes              []string  `json:"event_types"`
	ExternalID              string    `json:"external_id"`
	MaxConcurrency          int       `json:"max_concurrency"`
	RateLimit               float64   `json:"rate_limit"`
	RetryStatuses           []int     `json:"retry_statuses"`
	ConfigVersion           int       `json:"config_version"`
	SecretVersion           int       `json:"secret_version"`
	PreviousSecretVersion   int       `json:"previous_secret_version"`
	PreviousSecretExpiresAt time.Time `json:"previous_secret_expires_at"`
	PauseReason             string    `json:"pause_reason"`
	HeldUntil               time.Time `json:"held_until"`
	UpdatedAt               time.Time `json:"updated_at"`
	Circuit                 struct {
		State       string
		OpenedAt    time.Time `json:"opened_at"`
		NextProbeAt time.Time `json:"next_probe_at"`
	}
}

func (e endpoint) path() string { return "/v1/webhook-endpoints/" + e.ID }

type event struct {
	ID, Type   string
	Data       json.RawMessage
	Deliveries []delivery

	SchemaVersion string    `json:"schema_version"`
	OrderingKey   string    `json:"ordering_key"`
	OccurredAt    time.Time `json:"occurred_at"`
	AcceptedAt    time.Time `json:"accepted_at"`
	PayloadHash   string    `json:"payload_hash"`
}

type delivery struct {
	ID, Status string
	Attempts   []attempt

	EventID       string    `json:"event_id"`
	EndpointID    string    `json:"endpoint_id"`
	ConfigVersion int       `json:"endpoint_config_version"`
	FailureReason string    `json:"failure_reason"`
	WaitingFor    string    `json:"waiting_for"`
	WaitingBehind string    `json:"waiting_behind"`
	AttemptCount  int       `json:"attempt_count"`
	NextAttemptAt time.Time `json:"next_attempt_at"`
	ExpiresAt     time.Time `json:"expires_at"`
	CreatedAt     time.Time `json:"created_at"`
}

// statuses returns what the receiver answered to each attempt.
func (d delivery) statuses() []int {
	return each(d.Attempts, func(a attempt) int { return a.HTTPStatus })
}

func (d delivery) errorClasses() []string {
	return each(d.Attempts, func(a attempt) string { return a.ErrorClass })
}

type attempt struct {
	URL, Actor string
	Manual     bool

	Number          int       `json:"attempt_number"`
	ConfigVersion   int       `json:"endpoint_config_version"`
	StartedAt       time.Time `json:"started_at"`
	FinishedAt      time.Time `json:"finished_at"`
	HTTPStatus      int       `json:"http_status"`
	ErrorClass      string    `json:"error_class"`
	ResponseDigest  string    `json:"response_digest"`
	ResponseExcerpt string    `json:"response_excerpt"`
}
