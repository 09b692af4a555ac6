package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func seeded(t *testing.T) *rand.Rand {
	t.Helper()
	seed, err := strconv.ParseUint(os.Getenv("KURIR_TEST_SEED"), 10, 64)
	if err != nil {
		seed = rand.Uint64()
	}
	t.Logf("KURIR_TEST_SEED=%d", seed)
	return rand.New(rand.NewPCG(seed, 0))
}

// producer publishes numbered events, and repeats the one that got no answer, as a real one must.
type producer struct {
	tenant
	acknowledged []published
}

// publishNext reports whether the server answered.
func (p *producer) publishNext() bool {
	body := p.eventBody(fmt.Sprintf(`{"id": "evt_%d"}`, len(p.acknowledged)))
	a, err := p.try(http.MethodPost, "/v1/events", strings.NewReader(body))
	if err != nil || !assert.Contains(p.t, []int{http.StatusOK, http.StatusAccepted}, a.status, a) {
		return false
	}
	p.acknowledged = append(p.acknowledged, decode[published](a, a.status))
	return true
}

func TestKillsLoseNothingAndHistoryExplainsEveryRequest(t *testing.T) {
	t.Parallel()
	const kills, tenants = 4, 6
	random, s := seeded(t), startServer(t)
	steady, flaky := newReceiver(t, answers(200)), newReceiver(t, func(w http.ResponseWriter, hook webhook) {
		if hook.attempt == 1 && strings.HasSuffix(hook.event, "0") {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	var producers []*producer
	for range tenants {
		p := &producer{tenant: s.tenant(t)}
		p.register(steady)
		p.register(flaky)
		producers = append(producers, p)
	}

	for range kills {
		func() {
			var load sync.WaitGroup
			defer load.Wait()
			defer s.kill(t)
			for _, p := range producers {
				load.Go(func() {
					for p.publishNext() {
					}
				})
			}
			steady.await(len(steady.requests()) + 1 + random.IntN(400))
		}()
		s.start(t)
	}

	unseen := map[string]bool{} // Acknowledged deliveries.
	for _, p := range producers {
		require.True(t, p.publishNext())
		for _, sent := range p.acknowledged {
			require.Len(t, sent.Deliveries, 2)
			unseen[sent.Deliveries[0].ID], unseen[sent.Deliveries[1].ID] = true, true
		}
		assert.Len(t, p.events(), len(p.acknowledged))
		all := p.awaitAll()
		assert.Len(t, all, 2*len(p.acknowledged))
		assert.Len(t, p.deliveries("status=succeeded"), len(all))
	}

	unspent := map[string]bool{} // Attempts in history; each can explain one request.
	for _, row := range s.sql(t, "SELECT delivery_id, attempt_number FROM kurir.attempts") {
		unspent[row] = true
	}
	for _, hook := range append(steady.requests(), flaky.requests()...) {
		row := fmt.Sprintf("%s\t%d", hook.delivery, hook.attempt)
		require.True(t, unspent[row], "no attempt explains the request %s", row)
		delete(unspent, row)
		delete(unseen, hook.delivery)
	}
	assert.Empty(t, unseen, "acknowledged, but never sent")
	assert.Empty(t, s.sql(t, "SELECT delivery_id FROM kurir.attempts WHERE http_status = 200 GROUP BY delivery_id HAVING count() > 1"),
		"sent again after a recorded success")
}
