package egress

import (
	"bufio"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/dispatch"
	"github.com/kurirhq/kurir/domain"
)

const (
	secret    = "whsec_C2FVsBQIhrscChlQIMV+b5sSYspo/7oD"
	oldSecret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	payload   = `{"z": 1, "id":616581622363398142, "p":1.10, "s":"a&b <i> é \u0026 \u0000"}`
	answerOK  = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
)

var serverTLS, roots = selfSigned()

func selfSigned() (*tls.Config, *x509.CertPool) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		NotAfter:    time.Now().Add(24 * time.Hour),
		DNSNames:    []string{"xn--bcher-kva.example", "hooks.example"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	pool := x509.NewCertPool()
	pool.AddCert(must(x509.ParseCertificate(der)))
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}, pool
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// unsealed keeps secrets as they are.
type unsealed struct{}

func (unsealed) Open(_ domain.TenantID, s domain.Sealed) (string, error) {
	if len(s) == 0 {
		return "", errors.New("wrong master key")
	}
	return string(s), nil
}

func loopbackGuard(r Resolver) *Guard {
	return NewGuard(GuardConfig{Resolver: r, Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")}})
}

// newSender returns a sender that can reach only loopback, and counts its dials.
func newSender(t testing.TB, cfg SenderConfig) (*Sender, *atomic.Int64) {
	if cfg.Guard == nil {
		cfg.Guard = loopbackGuard(zone{})
	}
	if cfg.Roots == nil {
		cfg.Roots = roots
	}
	if cfg.ConnectTimeout == 0 {
		cfg.ConnectTimeout = time.Minute
	}
	if cfg.AttemptTimeout == 0 {
		cfg.AttemptTimeout = time.Minute
	}
	dials, dial := new(atomic.Int64), cfg.Dial
	cfg.Secrets = unsealed{}
	cfg.Dial = func(ctx context.Context, addr netip.AddrPort) (*net.TCPConn, error) {
		dials.Add(1)
		switch {
		case dial != nil:
			return dial(ctx, addr)
		case !addr.Addr().IsLoopback():
			return nil, errors.New("tests dial only loopback")
		}
		return dialTCP(ctx, addr)
	}
	s := NewSender(cfg)
	t.Cleanup(s.Close)
	return s, dials
}

func webhook(url string) dispatch.Webhook {
	endpoint := &domain.Endpoint{Tenant: "acme", Config: domain.EndpointConfig{URL: url}, Secret: domain.Secret{Version: 1, Sealed: domain.Sealed(secret)}}
	event := &domain.Event{Tenant: "acme", ID: "evt_1", Type: "invoice.paid", SchemaVersion: "1", OccurredAt: 1798900000_500000, Data: []byte(payload)}
	return dispatch.Webhook{Endpoint: endpoint, Event: event, Delivery: domain.NewDeliveryID(event, endpoint.ID), Lease: &domain.Lease{Number: 1, URL: url}}
}

func listen(t testing.TB) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

// serveHTTPS runs a well-behaved receiver, and returns its URL.
func serveHTTPS(t testing.TB, l net.Listener, handler http.HandlerFunc) string {
	server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(tls.NewListener(l, serverTLS)) }()
	t.Cleanup(func() { _ = server.Close() })
	return "https://" + l.Addr().String()
}

// peer is the receiver's end of a connection, for tests that script it.
type peer struct {
	net.Conn
	tcp *net.TCPConn
	in  *bufio.Reader
}

// receive reads a whole request, and returns nil if none came.
func (p peer) receive() *http.Request {
	r, err := http.ReadRequest(p.in)
	if err != nil {
		return nil
	}
	if _, err := io.Copy(io.Discard, r.Body); err != nil {
		return nil
	}
	return r
}

func (p peer) say(text string) bool {
	_, err := io.WriteString(p, text)
	return err == nil
}

// hang waits for the sender to close.
func (p peer) hang() { _, _ = io.Copy(io.Discard, p.in) }

// serve runs script on each connection, then closes it. It returns the URL.
func serve(t testing.TB, scheme string, script func(peer)) string {
	l := listen(t)
	go func() {
		for {
			c, err := l.Accept()
			if err != nil {
				return
			}
			p := peer{Conn: c, tcp: c.(*net.TCPConn)}
			if scheme == "https" {
				p.Conn = tls.Server(c, serverTLS)
			}
			p.in = bufio.NewReader(p.Conn)
			go func() {
				script(p)
				_ = p.Close()
			}()
		}
	}()
	return fmt.Sprintf("%s://%s", scheme, l.Addr())
}

// always gives every request the same answer.
func always(answer string) func(peer) {
	return func(p peer) {
		for p.receive() != nil {
			p.say(answer)
		}
	}
}

func bothSchemes(t *testing.T, test func(t *testing.T, scheme string)) {
	for _, scheme := range []string{"http", "https"} {
		t.Run(scheme, func(t *testing.T) { test(t, scheme) })
	}
}

// load sends n webhooks, 20 at a time, numbered by their attempt.
func load(t *testing.T, s *Sender, url string, n int) []domain.Outcome {
	outcomes := make([]domain.Outcome, n)
	var wg sync.WaitGroup
	const workers = 20
	for worker := range workers {
		wg.Go(func() {
			for i := worker; i < n; i += workers {
				w := webhook(fmt.Sprintf("%s/%d", url, worker))
				w.Endpoint.ID[0], w.Lease.Number = byte(worker), i
				outcomes[i] = s.Send(t.Context(), w)
			}
		})
	}
	wg.Wait()
	return outcomes
}
