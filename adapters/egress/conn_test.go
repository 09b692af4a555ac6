package egress

import (
	"net"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/domain"
)

func TestEndpointsOfAnOriginShareConnections(t *testing.T) {
	s, dials := newSender(t, SenderConfig{})
	for _, o := range load(t, s, serveHTTPS(t, listen(t), func(http.ResponseWriter, *http.Request) {}), 1000) {
		require.Empty(t, o.Error)
	}
	assert.LessOrEqual(t, dials.Load(), int64(20))
}

func TestTLSSessionsAreResumed(t *testing.T) {
	resumed := make(chan bool, 1)
	w := webhook(serveHTTPS(t, listen(t), func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Connection", "close")
		resumed <- r.TLS.DidResume
	}))
	s, _ := newSender(t, SenderConfig{})
	for _, want := range []bool{false, true} {
		require.Empty(t, s.Send(t.Context(), w).Error)
		assert.Equal(t, want, <-resumed)
	}
}

// onWrite runs a function just before the next write, which is after the probe.
type onWrite struct {
	net.Conn
	do func()
}

func (c onWrite) Write(p []byte) (int, error) {
	c.do()
	return c.Conn.Write(p)
}

func TestAConnectionClosedWhileIdleIsNoFailure(t *testing.T) {
	closes := func(p peer) { _ = p.Close() }
	for name, c := range map[string]struct {
		end        func(peer)
		afterProbe bool
	}{
		"closed":                  {closes, false},
		"half closed":             {func(p peer) { _ = p.tcp.CloseWrite() }, false},
		"reset":                   {func(p peer) { _ = p.tcp.SetLinger(0); _ = p.tcp.Close() }, false},
		"timed out with a 408":    {func(p peer) { p.say("HTTP/1.1 408 Timeout\r\n\r\n") }, false},
		"closed as we wrote":      {closes, true},
		"reset just before we do": {func(p peer) { _ = p.tcp.SetLinger(0); _ = p.tcp.Close() }, true},
	} {
		t.Run(name, func(t *testing.T) {
			if runtime.GOOS != "linux" {
				t.Skip("needs SIOCOUTQ, and a loopback that delivers at once")
			}
			bothSchemes(t, func(t *testing.T, scheme string) {
				peers := make(chan peer, 2)
				w := webhook(serve(t, scheme, func(p peer) { p.receive(); p.say(answerOK); peers <- p; <-t.Context().Done() }))
				s, dials := newSender(t, SenderConfig{})
				s.probation = 0
				require.Empty(t, s.Send(t.Context(), w).Error)

				first := <-peers
				if idle := s.idle.ring.links.newer; c.afterProbe {
					idle.stream = onWrite{idle.stream, func() { c.end(first) }}
				} else {
					c.end(first)
				}
				assert.Equal(t, 200, s.Send(t.Context(), w).HTTPStatus)
				assert.EqualValues(t, 2, dials.Load())
			})
		})
	}
}

func TestARequestThatWasReadIsNeverResent(t *testing.T) {
	for name, end := range map[string]func(peer){
		"closed": func(peer) {},
		"reset":  func(p peer) { _ = p.tcp.SetLinger(0); _ = p.tcp.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			bothSchemes(t, func(t *testing.T, scheme string) {
				const warm = 30 // Enough for the kernel to start delaying its acknowledgements.
				var requests atomic.Int64
				w := webhook(serve(t, scheme, func(p peer) {
					for p.receive() != nil && requests.Add(1) != warm+1 {
						p.say(answerOK)
					}
					end(p)
				}))
				s, _ := newSender(t, SenderConfig{})
				for range warm {
					require.Empty(t, s.Send(t.Context(), w).Error)
				}
				assert.Equal(t, domain.Connection, s.Send(t.Context(), w).Class)
				assert.EqualValues(t, warm+1, requests.Load())
			})
		})
	}
}

func TestAReceiverThatClosesWithoutSayingSo(t *testing.T) {
	run := func(t *testing.T, scheme string, answersEach int) (failed, seen int) {
		var mu sync.Mutex
		attempts := map[string]bool{}
		url := serve(t, scheme, func(p peer) {
			for range answersEach {
				r := p.receive()
				if r == nil {
					return
				}
				mu.Lock()
				assert.False(t, attempts[r.Header.Get("webhook-attempt")], "a duplicate")
				attempts[r.Header.Get("webhook-attempt")] = true
				mu.Unlock()
				p.say(answerOK)
			}
		})
		s, _ := newSender(t, SenderConfig{})
		if answersEach == 1 {
			s.probation = 30 * time.Second // The close ends it, however slow the machine.
		}
		for _, o := range load(t, s, url, 600) {
			if !o.Succeeded() {
				assert.Equal(t, domain.Connection, o.Class, o.Error)
				failed++
			}
		}
		mu.Lock()
		defer mu.Unlock()
		return failed, len(attempts)
	}
	bothSchemes(t, func(t *testing.T, scheme string) {
		failed, seen := run(t, scheme, 1)
		assert.Zero(t, failed)
		assert.Equal(t, 600, seen)

		// A later close can cross a request and leave no evidence. That is a failure, never a duplicate.
		failed, seen = run(t, scheme, 3)
		assert.Equal(t, 600, failed+seen)
	})
}
