package e2e

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// webhook is a request that a receiver saw.
type webhook struct {
	delivery, event string
	attempt         int
	host, target    string
	from            string // Tells connections apart.
	header          http.Header
	body            string
}

// signedWith reports whether the Standard Webhooks library accepts the request.
func (w webhook) signedWith(secret string) bool {
	verifier, err := standardwebhooks.NewWebhook(secret)
	if !strings.HasPrefix(secret, "whsec_") {
		verifier, err = standardwebhooks.NewWebhookRaw([]byte(secret))
	}
	return err == nil && verifier.Verify([]byte(w.body), w.header) == nil
}

// A script is how a receiver answers.
type script func(http.ResponseWriter, webhook)

// answers gives the statuses to a delivery's attempts in turn, and repeats the last.
func answers(statuses ...int) script {
	return func(w http.ResponseWriter, hook webhook) { w.WriteHeader(statuses[min(hook.attempt, len(statuses))-1]) }
}

// hangs keeps requests waiting until release is called or the test ends, and then answers 200.
func hangs(t *testing.T) (_ script, release func()) {
	released := make(chan struct{})
	return func(http.ResponseWriter, webhook) {
		select {
		case <-released:
		case <-t.Context().Done():
		}
	}, func() { close(released) }
}

// receiver is a tenant's HTTPS server. A request that is not signed with a secret it trusts fails the test.
type receiver struct {
	t   *testing.T
	url string

	mu      sync.Mutex
	script  script
	secrets []string
	seen    []webhook
	forged  []string
}

func newReceiver(t *testing.T, s script) *receiver {
	t.Helper()
	return receiverAt(t, "127.0.0.1", trusted, s)
}

// receiverAt listens until the run ends, so that a late retry cannot reach whoever took its port next.
func receiverAt(t *testing.T, host string, id identity, s script) *receiver {
	t.Helper()
	listener, err := tls.Listen("tcp", net.JoinHostPort(host, "0"), &tls.Config{Certificates: []tls.Certificate{id.Certificate}})
	require.NoError(t, err)
	r := &receiver{t: t, url: "https://" + listener.Addr().String() + "/in", script: s}
	server := &http.Server{Handler: r, ReadHeaderTimeout: patience, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		assert.Empty(t, r.forged, "the Standard Webhooks library refused these deliveries")
		r.script = answers(http.StatusGone) // Pauses the endpoint, which spares a shared server its retries.
	})
	return r
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	var body strings.Builder
	body.Grow(int(max(req.ContentLength, 0)))
	if _, err := io.Copy(&body, req.Body); err != nil {
		return // The sender was killed in mid-request.
	}
	hook := webhook{
		delivery: req.Header.Get("Webhook-Id"), event: req.Header.Get("Webhook-Event-Id"),
		host: req.Host, target: req.RequestURI, from: req.RemoteAddr, header: req.Header, body: body.String(),
	}
	hook.attempt, _ = strconv.Atoi(req.Header.Get("Webhook-Attempt")) // Zero fails whichever test looks.
	r.record(hook)(w, hook)
}

func (r *receiver) record(hook webhook) script {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.ContainsFunc(r.secrets, hook.signedWith) {
		r.forged = append(r.forged, hook.delivery)
	}
	if n := len(r.seen); n > 0 && r.seen[n-1].body == hook.body {
		hook.body = r.seen[n-1].body // The widest fan-out would otherwise keep a gigabyte.
	}
	r.seen = append(r.seen, hook)
	return r.script
}

func (r *receiver) trust(secret string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.secrets = append(r.secrets, secret)
}

// follow changes how the receiver answers from now on.
func (r *receiver) follow(s script) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.script = s
}

// requests returns those seen so far, oldest first.
func (r *receiver) requests() []webhook {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.seen)
}

// await returns the requests once there are at least n.
func (r *receiver) await(n int) []webhook {
	r.t.Helper()
	await(r.t, func() int { return len(r.requests()) }, func(seen int) bool { return seen >= n })
	return r.requests()
}

// events returns the event ID of each request so far.
func (r *receiver) events() []string {
	return each(r.requests(), func(w webhook) string { return w.event })
}
