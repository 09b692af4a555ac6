package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/netip"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/domain"
)

type brokenDNS struct{ err error }

func (b brokenDNS) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return nil, b.err
}

func dialError(errno syscall.Errno) error {
	return &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", errno)}
}

func TestFailures(t *testing.T) {
	t.Parallel()
	const named, short = "https://hooks.example", 100 * time.Millisecond
	dialFails := func(errno syscall.Errno) SenderConfig {
		return SenderConfig{Guard: loopbackGuard(names), Dial: func(context.Context, netip.AddrPort) (*net.TCPConn, error) { return nil, dialError(errno) }}
	}
	dnsFails := func(err *net.DNSError) SenderConfig {
		err.Server = "10.0.0.2:53"
		return SenderConfig{Guard: loopbackGuard(brokenDNS{err})}
	}
	answers := func(text string) string { return serve(t, "http", func(p peer) { p.receive(); p.say(text) }) }
	asHTTPS := func(script func(peer)) string { return "https" + strings.TrimPrefix(serve(t, "http", script), "http") }
	withTLS := func(change func(*tls.Config)) string {
		cfg := serverTLS.Clone()
		change(cfg)
		return asHTTPS(func(p peer) { _ = tls.Server(p.tcp, cfg).Handshake(); p.hang() })
	}

	for name, c := range map[string]struct {
		url   string
		cfg   SenderConfig
		class domain.ErrorClass
		says  string
	}{
		"no answer":        {serve(t, "http", peer.hang), SenderConfig{AttemptTimeout: short}, domain.Timeout, "timed out"},
		"no handshake":     {asHTTPS(peer.hang), SenderConfig{ConnectTimeout: short}, domain.Timeout, "timed out"},
		"refused":          {named, dialFails(syscall.ECONNREFUSED), domain.Connection, "connection refused"},
		"closed":           {answers(""), SenderConfig{}, domain.Connection, "closed the connection"},
		"reset":            {serve(t, "http", func(p peer) { p.receive(); _ = p.tcp.SetLinger(0) }), SenderConfig{}, domain.Connection, "reset"},
		"half a head":      {answers("HTTP/1.1 200 OK\r\nCon"), SenderConfig{}, domain.Connection, "closed the connection"},
		"not HTTP":         {answers("SSH-2.0-x\r\n"), SenderConfig{}, domain.Connection, "not HTTP"},
		"status 000":       {answers("HTTP/1.1 000 OK\r\n\r\n"), SenderConfig{}, domain.Connection, "not HTTP"},
		"endless head":     {answers("HTTP/1.1 200 OK\r\nX: " + stars(maxHead)), SenderConfig{}, domain.Connection, "64 KiB"},
		"only interim":     {answers(strings.Repeat("HTTP/1.1 102 Wait\r\n\r\n", 100)), SenderConfig{}, domain.Connection, "interim"},
		"untrusted":        {serve(t, "https", peer.hang), SenderConfig{Roots: x509.NewCertPool()}, domain.TLS, "unknown authority"},
		"wrong name":       {strings.Replace(serve(t, "https", peer.hang), "127.0.0.1", "other.example", 1), SenderConfig{Guard: loopbackGuard(zone{"other.example": "127.0.0.1"})}, domain.TLS, "not other.example"},
		"not TLS":          {asHTTPS(func(p peer) { p.say(answerOK); p.hang() }), SenderConfig{}, domain.TLS, "does not look like"},
		"old TLS":          {withTLS(func(c *tls.Config) { c.MinVersion, c.MaxVersion = tls.VersionTLS10, tls.VersionTLS11 }), SenderConfig{}, domain.TLS, "version"},
		"wants our cert":   {withTLS(func(c *tls.Config) { c.ClientAuth = tls.RequireAnyClientCert }), SenderConfig{}, domain.TLS, "certificate required"},
		"no such host":     {named, SenderConfig{}, domain.DNS, "no such host"},
		"DNS timeout":      {named, dnsFails(&net.DNSError{IsTimeout: true}), domain.DNS, "timed out"},
		"DNS failure":      {named, dnsFails(&net.DNSError{Err: "server misbehaving"}), domain.DNS, "DNS server failed"},
		"credentials":      {"https://me:hunter2@hooks.example", SenderConfig{}, domain.Blocked, "`headers`"},
		"out of files":     {named, dialFails(syscall.EMFILE), domain.Interrupted, "too many open files"},
		"system files":     {named, dialFails(syscall.ENFILE), domain.Interrupted, "too many open files"},
		"out of ports":     {named, dialFails(syscall.EADDRNOTAVAIL), domain.Interrupted, "requested address"},
		"no files for DNS": {named, dnsFails(&net.DNSError{Err: dialError(syscall.EMFILE).Error()}), domain.Interrupted, "too many open files"},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := newSender(t, c.cfg)
			o := s.Send(t.Context(), webhook(c.url))
			assert.Equal(t, domain.Outcome{Class: c.class, Error: o.Error}, o)
			assert.Contains(t, o.Error, c.says)
			assert.NotRegexp(t, `hunter2|10\.0\.0\.2|->`, o.Error)
		})
	}
}

func TestASecretThatCannotBeOpenedIsOurFailure(t *testing.T) {
	s, dials := newSender(t, SenderConfig{})
	w := webhook("https://hooks.example")
	w.Endpoint.Secret.Sealed = nil
	assert.Equal(t, domain.Interrupted, s.Send(t.Context(), w).Class)
	assert.Zero(t, dials.Load())
}

func TestCancellingInterrupts(t *testing.T) {
	bothSchemes(t, func(t *testing.T, scheme string) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		w := webhook(serve(t, scheme, func(p peer) { p.receive(); p.say(answerOK); p.receive(); cancel(); p.hang() }))
		s, dials := newSender(t, SenderConfig{})
		require.Empty(t, s.Send(ctx, w).Error)
		assert.Equal(t, domain.Interrupted, s.Send(ctx, w).Class)
		assert.Equal(t, domain.Interrupted, s.Send(ctx, w).Class)
		assert.EqualValues(t, 1, dials.Load())
	})
}

func TestANameThatTurnsPrivateIsBlocked(t *testing.T) {
	dns := zone{"hooks.example": publicAddr}
	g := NewGuard(GuardConfig{Resolver: dns})
	require.NoError(t, g.Check(t.Context(), "https://hooks.example"))

	dns["hooks.example"] = publicAddr + " 10.0.0.1"
	s, dials := newSender(t, SenderConfig{Guard: g})
	assert.Equal(t, domain.Blocked, s.Send(t.Context(), webhook("https://hooks.example")).Class)
	assert.Zero(t, dials.Load())
}

func TestTheCheckedAddressesAreTriedInTurn(t *testing.T) {
	t.Parallel()
	own := netip.MustParseAddrPort(strings.TrimPrefix(serve(t, "https", always(answerOK)), "https://"))
	var tried []string
	s, _ := newSender(t, SenderConfig{
		Guard:          loopbackGuard(zone{"hooks.example": "2606:2800::1 2606:2800::2 " + publicAddr}),
		ConnectTimeout: 4 * time.Second,
		Dial: func(ctx context.Context, addr netip.AddrPort) (*net.TCPConn, error) {
			switch tried = append(tried, addr.String()); len(tried) {
			case 1:
				<-ctx.Done()
				return nil, ctx.Err()
			case 2:
				return nil, dialError(syscall.ECONNREFUSED)
			}
			return dialTCP(ctx, own)
		},
	})
	assert.Empty(t, s.Send(t.Context(), webhook("https://hooks.example")).Error)
	assert.Equal(t, []string{"[2606:2800::1]:443", publicAddr + ":443", "[2606:2800::2]:443"}, tried)
}
