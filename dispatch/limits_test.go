package dispatch_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/commands"
	"github.com/kurirhq/kurir/domain"
)

const ms = time.Millisecond

func TestConcurrencyFallsWhileAnEndpointFailsAndClimbsBack(t *testing.T) {
	story(t, 1024, func(t *testing.T, r *rig) {
		rc := r.receiver("acme", domain.EndpointPatch{MaxConcurrency: domain.To(20)}, status(200).taking(100*ms))
		r.Send("acme", 2000)
		peakOver := func(d time.Duration) int {
			rc.drain()
			r.advance(d)
			_, peak := rc.drain()
			return peak
		}
		assert.Equal(t, 20, peakOver(time.Second))

		rc.answers(status(400).taking(100 * ms))
		r.advance(time.Second)
		assert.Equal(t, 1, peakOver(time.Second))

		rc.answers(status(200).taking(100 * ms))
		assert.Equal(t, 20, peakOver(700*ms), "it doubles with each round trip")
	})
}

func TestARateLimitPacesOneEndpointAndCostsNoAttempt(t *testing.T) {
	story(t, 64, func(t *testing.T, r *rig) {
		limited := r.receiver("acme", domain.EndpointPatch{RateLimit: domain.To(2.0)}, status(200))
		free := r.receiver("acme", domain.EndpointPatch{}, status(200))
		ids := r.Send("acme", 20)
		assert.Len(t, free.got(), 20)
		assert.Equal(t, domain.WaitLimit, r.waiting(ids[38]).For)
		_, err := r.ReplayDelivery(t.Context(), admin, ids[0].String())
		require.NoError(t, err)

		r.advance(time.Minute)
		got := times(limited.got())
		require.Len(t, got, 21)
		for i, at := range got {
			assert.InDelta(t, time.Duration(i)*500*ms, at, float64(ms), "the replay counts too")
		}
	})
}

func TestRetryAfterHoldsTheEndpointAndReleasesNoHerd(t *testing.T) {
	story(t, 1024, func(t *testing.T, r *rig) {
		throttled := status(429).taking(10 * ms)
		throttled.RetryAfter = time.Minute
		rc := r.receiver("acme", domain.EndpointPatch{}, throttled)
		ids := r.Send("acme", 200)
		r.advance(59 * time.Second)
		assert.Len(t, rc.got(), 32, "only what was in flight")

		r.advance(30 * time.Second)
		assert.Len(t, rc.got(), 1, "one asks, and is told to wait again")

		rc.answers(status(200).taking(10 * ms))
		r.advance(time.Minute)
		got := times(rc.got())
		assert.Len(t, got, 200)
		assert.Greater(t, got[1], got[0])
		assert.True(t, r.allSucceeded(ids))
		assert.False(t, r.endpoint(rc).Health.Circuit.Open())
	})
}

func TestAnOrderedEndpointHoldsBackOnlyTheFailingKey(t *testing.T) {
	story(t, 64, func(t *testing.T, r *rig) {
		rc := r.receiver("acme", domain.EndpointPatch{Ordered: domain.To(true)}, status(200))
		rc.decides(func(req request) answer {
			if req.Event.ID == "a1" && req.Lease.Number < 5 {
				return status(500)
			}
			return status(200).taking(10 * ms)
		})
		ids := map[string]domain.DeliveryID{}
		for i := range 4 {
			for _, key := range []string{"a", "b"} {
				id := key + strconv.Itoa(i)
				ids[id] = r.Try(domain.Draft{TenantID: "acme", ID: id, ObjectID: key}).Deliveries[0].Delivery
			}
		}
		sent := func(key byte, requests []request) (events []string) {
			for _, req := range requests {
				if req.Event.ID[0] == key {
					events = append(events, req.Event.ID)
				}
			}
			return events
		}
		r.advance(time.Second)
		got, peak := rc.drain()
		assert.Equal(t, []string{"a0", "a1"}, sent('a', got))
		assert.Equal(t, []string{"b0", "b1", "b2", "b3"}, sent('b', got))
		assert.Equal(t, 2, peak)
		assert.Equal(t, domain.Waiting{For: domain.WaitOrder, Behind: ids["a1"]}, r.waiting(ids["a2"]))

		_, err := r.ReplayDelivery(t.Context(), admin, ids["a3"].String())
		require.NoError(t, err)
		r.restart()
		r.Try(domain.Draft{TenantID: "acme", ID: "a4", OrderingKey: "a"})
		r.advance(time.Minute)
		assert.Equal(t, []string{"a1", "a1", "a1", "a1", "a2", "a3", "a4"}, sent('a', rc.got()))
	})
}

func TestABacklogOnDiskDrainsInOrderAfterARestart(t *testing.T) {
	story(t, 1024, func(t *testing.T, r *rig) {
		rc := r.receiver("acme", domain.EndpointPatch{}, status(200).taking(10*ms))
		_, err := r.PauseEndpoint(t.Context(), admin, rc.ID.String())
		require.NoError(t, err)
		ids := r.Send("acme", 20_000)
		r.restart()
		_, err = r.ResumeEndpoint(t.Context(), admin, rc.ID.String())
		require.NoError(t, err)

		r.advance(20_000 / 32 * 10 * ms)
		got := rc.got()
		require.Len(t, got, len(ids), "every slot was used all the time")
		slices.SortFunc(got, func(a, b request) int { return int(a.Delivery.CreatedAt() - b.Delivery.CreatedAt()) })
		assert.True(t, slices.IsSorted(times(got)))
	})
}

func TestAChangedURLStartsWithACleanSlate(t *testing.T) {
	story(t, 64, func(t *testing.T, r *rig) {
		rc := r.receiver("acme", domain.EndpointPatch{}, failure(domain.DNS))
		ids := r.Send("acme", 50)
		r.advance(20 * time.Second)
		require.True(t, r.endpoint(rc).Health.Circuit.Open())

		rc.answers(status(200))
		_, err := r.ChangeEndpoint(t.Context(), admin, commands.ChangeEndpoint{
			EndpointID: rc.ID.String(), Patch: domain.EndpointPatch{URL: domain.To("https://mended.example/in")},
		})
		require.NoError(t, err)
		r.advance(0)
		assert.True(t, r.allSucceeded(ids))
		attempts := r.Story(ids[0]).Attempts
		assert.Equal(t, 2, attempts[len(attempts)-1].ConfigVersion)
	})
}
