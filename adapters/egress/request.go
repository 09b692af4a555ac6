package egress

import (
	"strconv"
	"time"

	"github.com/kurirhq/kurir/dispatch"
	"github.com/kurirhq/kurir/domain"
)

// preamble returns the start of every request to a destination.
func preamble(d destination) string {
	return "POST " + d.target + " HTTP/1.1\r\nhost: " + d.authority() + "\r\nuser-agent: Kurir\r\ncontent-type: application/json"
}

// appendHead appends all of a signed request but its body.
// No value needs escaping: the domain admits only printable ASCII in them.
func appendHead(b []byte, p *profile, w dispatch.Webhook, body *domain.Envelope, now time.Time) []byte {
	id, timestamp := w.Delivery.String(), now.Unix()

	b = append(b, p.preamble...)
	b = strconv.AppendInt(field(b, "content-length"), int64(body.Len()), 10)
	b = append(field(b, "webhook-id"), id...)
	b = strconv.AppendInt(field(b, "webhook-timestamp"), timestamp, 10)
	b = field(b, "webhook-signature")
	for i, secret := range p.signers {
		if i > 0 {
			b = append(b, ' ')
		}
		b = secret.AppendSignature(b, id, timestamp, body[:]...)
	}
	b = strconv.AppendInt(field(b, "webhook-secret-version"), int64(w.Endpoint.Secret.Version), 10)
	b = append(field(b, "webhook-event-id"), w.Event.ID...)
	b = append(field(b, "webhook-event-type"), w.Event.Type...)
	b = w.Event.OccurredAt.UTC().AppendFormat(field(b, "webhook-occurred-at"), time.RFC3339Nano)
	b = append(field(b, "webhook-schema-version"), w.Event.SchemaVersion...)
	b = strconv.AppendInt(field(b, "webhook-attempt"), int64(w.Lease.Number), 10)
	if w.Lease.Manual() {
		b = append(field(b, "webhook-replay"), "true"...)
	}
	return append(b, "\r\n\r\n"...)
}

// field ends the line before, and starts a header.
func field(b []byte, name string) []byte {
	return append(append(append(b, "\r\n"...), name...), ": "...)
}
