package dispatch_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/domain"
)

func TestAnOpenCircuitSendsOnlyProbesFurtherAndFurtherApart(t *testing.T) {
	story(t, 1024, func(t *testing.T, r *rig) {
		rc := r.receiver("acme", domain.EndpointPatch{}, status(500).taking(10*ms))
		ids := r.Send("acme", 1000)
		r.advance(time.Second)
		assert.Less(t, len(rc.got()), 64)
		assert.Equal(t, domain.WaitCircuit, r.waiting(ids[999]).For)

		r.advance(2 * time.Minute)
		r.restart()
		r.advance(16 * time.Minute)
		var gaps []time.Duration
		last := time.Duration(0)
		for _, at := range times(rc.got()) {
			gaps, last = append(gaps, (at-last).Round(time.Second)), at
		}
		assert.Equal(t, []time.Duration{30 * time.Second, time.Minute, 2 * time.Minute, 4 * time.Minute, 5 * time.Minute, 5 * time.Minute}, gaps)

		rc.answers(status(200).taking(10 * ms))
		r.advance(5 * time.Minute)
		assert.True(t, r.allSucceeded(ids))
		assert.Zero(t, r.endpoint(rc).Health)
	})
}

func TestTLSAndDNSFailuresTripQuickly(t *testing.T) {
	for _, class := range []domain.ErrorClass{domain.TLS, domain.DNS, domain.Blocked} {
		t.Run(string(class), func(t *testing.T) {
			story(t, 64, func(t *testing.T, r *rig) {
				rc := r.receiver("acme", domain.EndpointPatch{}, failure(class))
				r.Send("acme", 1)
				r.advance(30 * time.Second)
				assert.Len(t, rc.got(), 3)
				assert.True(t, r.endpoint(rc).Health.Circuit.Open())
			})
		})
	}
}

func TestOnePayloadNeitherOpensACircuitNorHoldsItOpen(t *testing.T) {
	story(t, 64, func(t *testing.T, r *rig) {
		r.Config.Retry.MaxDelay = time.Second
		r.Config.Retry.MaxAttempts = 1000
		r.restart()
		chokes := func(req request) answer {
			if req.Event.ID == "poison" {
				return status(500)
			}
			return status(200)
		}
		rc := r.receiver("acme", domain.EndpointPatch{}, answer{})
		rc.decides(chokes)
		r.Try(domain.Draft{TenantID: "acme", ID: "poison"})
		r.advance(time.Minute)
		assert.Greater(t, len(rc.got()), 100)
		require.False(t, r.endpoint(rc).Health.Circuit.Open())

		rc.answers(status(500))
		ids := r.Send("acme", 30)
		r.advance(time.Second)
		require.True(t, r.endpoint(rc).Health.Circuit.Open())
		rc.decides(chokes)
		r.advance(92 * time.Second) // Two probes, of which at most one is the poison.
		assert.True(t, r.allSucceeded(ids))
	})
}

func TestKurirsOwnFailureIsNotHeldAgainstTheReceiver(t *testing.T) {
	story(t, 64, func(t *testing.T, r *rig) {
		rc := r.receiver("acme", domain.EndpointPatch{}, failure(domain.Interrupted).taking(ms))
		ids := r.Send("acme", 10)
		r.advance(30 * time.Second)
		assert.LessOrEqual(t, len(rc.got()), 10*30, "it does not spin")
		assert.Zero(t, r.endpoint(rc).Health)
		assert.Zero(t, r.Story(ids[0]).Failures)

		rc.answers(status(200))
		r.advance(2 * time.Second)
		assert.True(t, r.allSucceeded(ids))
	})
}

func TestThreeDaysOfNothingButFailurePauseAnEndpoint(t *testing.T) {
	story(t, 64, func(t *testing.T, r *rig) {
		rc := r.receiver("acme", domain.EndpointPatch{}, status(400))
		after := func(downtime time.Duration, a answer) domain.PauseReason {
			r.halt()
			r.Stop()
			time.Sleep(downtime)
			r.Boot()
			r.dispatch()
			rc.answers(a)
			r.Send("acme", 1)
			r.advance(0)
			return r.endpoint(rc).PauseReason
		}
		assert.Empty(t, after(0, status(400)))
		assert.Empty(t, after(96*time.Hour, status(400)), "two stray failures are no outage")
		for _, a := range []int{400, 400, 200, 400, 400, 400, 400} {
			assert.Empty(t, after(23*time.Hour, status(a)))
		}
		assert.Equal(t, domain.PauseFailing, after(3*time.Hour, status(400)))
	})
}
