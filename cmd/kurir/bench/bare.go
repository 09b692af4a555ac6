package bench

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/kurirhq/kurir/domain"
	"github.com/kurirhq/kurir/receiver"
)

// Fewer leave the cores idle between answers, and more only fill the caches.
const bareParallel = 64

// A bareSender is the yardstick: it signs and posts what Kurir would, to the
// same receiver, and stores nothing. It has a connection to itself, and makes
// its body once, so that sending is all that it is timed for.
type bareSender struct {
	*fleet
	secrets  []receiver.Secret // By endpoint.
	client   fasthttp.HostClient
	req      fasthttp.Request
	resp     fasthttp.Response
	delivery string
	scratch  []byte
}

func (f *fleet) bareSenders() ([]sender, error) {
	secrets := make([]receiver.Secret, len(f.endpoints))
	for n, e := range f.endpoints {
		var err error
		if secrets[n], err = receiver.ParseSecret(e.Secret); err != nil {
			return nil, err
		}
	}
	senders := make([]sender, bareParallel)
	for i := range senders {
		senders[i] = f.newBareSender(secrets, int64(i)).send
	}
	return senders, nil
}

func (f *fleet) newBareSender(secrets []receiver.Secret, serial int64) *bareSender {
	now := domain.TimeOf(time.Now())
	event := &domain.Event{
		ID: string(appendEventID(nil, serial)), Type: eventType, SchemaVersion: "1",
		OccurredAt: now, AcceptedAt: now, Data: appendInvoice(nil, serial),
	}
	s := &bareSender{
		fleet: f, secrets: secrets, delivery: domain.NewDeliveryID(event, domain.EndpointID{}).String(),
		client: fasthttp.HostClient{Addr: strings.TrimPrefix(f.url, "https://"), IsTLS: true, TLSConfig: f.rig.box.ClientTLS()},
	}
	s.req.SetRequestURI(f.url)
	s.req.SetBodyRaw(event.Envelope(nil).Append(nil))
	h := &s.req.Header
	h.SetMethod(fasthttp.MethodPost)
	h.SetContentType("application/json")
	h.Set("webhook-id", s.delivery)
	h.Set("webhook-secret-version", "1")
	h.Set("webhook-event-type", event.Type)
	h.Set("webhook-occurred-at", now.String())
	h.Set("webhook-schema-version", event.SchemaVersion)
	h.Set("webhook-attempt", "1")
	return s
}

func (s *bareSender) send(_ context.Context, first, n int64) error {
	for serial := first; serial < first+n; serial++ {
		s.scratch = appendEventID(s.scratch[:0], serial)
		s.req.Header.SetBytesV("webhook-event-id", s.scratch)
		for i := range s.fanOut {
			if err := s.post(serial%s.tenants*s.fanOut + i); err != nil {
				return fmt.Errorf("the bare sender: %w", err)
			}
		}
	}
	return nil
}

func (s *bareSender) post(endpoint int64) error {
	now := time.Now().Unix()
	s.scratch = strconv.AppendInt(append(s.scratch[:0], '/'), endpoint, 10)
	s.req.URI().SetPathBytes(s.scratch)
	s.scratch = strconv.AppendInt(s.scratch[:0], now, 10)
	s.req.Header.SetBytesV("webhook-timestamp", s.scratch)
	s.scratch = s.secrets[endpoint].AppendSignature(s.scratch[:0], s.delivery, now, s.req.Body())
	s.req.Header.SetBytesV("webhook-signature", s.scratch)
	return s.client.Do(&s.req, &s.resp)
}
