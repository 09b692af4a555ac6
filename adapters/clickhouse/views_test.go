package clickhouse_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/domain"
	"github.com/kurirhq/kurir/projections"
)

func TestViewsAgreeWithQueries(t *testing.T) {
	w := newWorld(t)
	for n := range 20 {
		d := w.story("acme", fmt.Sprint(n), ago(time.Hour)+domain.Time(n))
		d[1].Replays = []string{"ada"}
		w.attempt(&d[1], domain.Outcome{Class: domain.Timeout, Digest: []byte{0xab, 0}})
	}
	w.start().settle()

	var events, deliveries, attempts []string
	for _, e := range allPages(t, 100, admin, projections.EventFilter{}, w.Events) {
		events = append(events, fmt.Sprintln(e.ID, e.Tenant, int64(e.AcceptedAt), string(e.Data), e.PayloadHash()))
	}
	var ids []domain.DeliveryID
	for _, d := range w.deliveries(projections.DeliveryFilter{}) {
		ids = append(ids, d.ID)
		deliveries = append(deliveries, fmt.Sprintln(d.ID, d.Endpoint, d.EventID, d.Status, d.FailureReason, d.Attempts, d.NextAttemptAt == 0))
	}
	byDelivery, err := w.AttemptsOf(t.Context(), admin, ids)
	require.NoError(t, err)
	for _, of := range byDelivery {
		for _, a := range of {
			attempts = append(attempts, fmt.Sprintln(a.ID(), a.Delivery, a.Manual(), a.HTTPStatus, a.Latency().Milliseconds(), fmt.Sprintf("%x", a.Digest)))
		}
	}

	lines := func(view, columns string) []string {
		return w.texts(`SELECT concatWithSeparator(' ', ` + columns + `) || '\n' FROM ` + view)
	}
	require.ElementsMatch(t, events, lines("events", "id, tenant_id, toUnixTimestamp64Micro(accepted_at), data, payload_hash"))
	require.ElementsMatch(t, deliveries, lines("deliveries", "id, endpoint_id, event_id, status, ifNull(failure_reason, ''), attempt_count, toBool(next_attempt_at IS NULL)"))
	require.ElementsMatch(t, attempts, lines("attempts", "id, delivery_id, manual, ifNull(http_status, 0), latency_ms, ifNull(response_digest, '')"))
	require.Equal(t, 80, w.count("attempts AS a JOIN deliveries AS d ON d.id = a.delivery_id"))

	const columns = "system.columns WHERE database = currentDatabase() AND table IN ('events', 'deliveries', 'attempts')"
	require.NotZero(t, w.count(columns))
	require.Empty(t, w.texts("SELECT name FROM "+columns+" AND comment = ''"))
}
