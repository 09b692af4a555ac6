package clickhouse_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/adapters/clickhouse"
	"github.com/kurirhq/kurir/adapters/engine/enginetest"
)

func engineURL(t *testing.T) *url.URL {
	u, err := url.Parse(enginetest.DSN(t))
	require.NoError(t, err)
	return u
}

// terminateTLS listens with TLS in front of a server, and returns its address and its authority.
func terminateTLS(t *testing.T, server string) (string, *x509.CertPool) {
	donor := httptest.NewTLSServer(nil) // Only for its certificate.
	donor.Close()
	roots := x509.NewCertPool()
	roots.AddCert(donor.Certificate())

	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: donor.TLS.Certificates})
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			front, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(front, server)
		}
	}()
	return listener.Addr().String(), roots
}

func relay(front net.Conn, server string) {
	defer front.Close()
	back, err := net.Dial("tcp", server)
	if err != nil {
		return
	}
	go func() {
		defer back.Close()
		_, _ = io.Copy(back, front)
	}()
	_, _ = io.Copy(front, back)
}

func open(t *testing.T, dsn string) *clickhouse.Store {
	store, err := clickhouse.Open(dsn)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return store
}

func TestTLS(t *testing.T) {
	w := newWorld(t)
	u, err := url.Parse(w.dsn + "&secure=true")
	require.NoError(t, err)
	var roots *x509.CertPool
	u.Host, roots = terminateTLS(t, u.Host)

	require.ErrorAs(t, open(t, u.String()).Migrate(t.Context()), new(x509.UnknownAuthorityError))
	misnamed := open(t, u.String()+"&tls_server_name=another.invalid")
	misnamed.Trust(roots)
	require.ErrorAs(t, misnamed.Migrate(t.Context()), new(x509.HostnameError))

	w.store = open(t, u.String())
	w.store.Trust(roots)
	w.config.Store = w.store
	w.start().requireHistory(w.story("acme", "a", ago(time.Hour)))
}

func TestErrorsNeverShowThePassword(t *testing.T) {
	for _, dsn := range []string{
		"clickhouse://kurir:hunter2@127.0.0.1:port",
		"clickhouse://kurir:hunter2",
		"clickhouse://kurir:hunter2/x@127.0.0.1",
		"clickhouse://kurir:1/hunter2@127.0.0.1",
		"clickhouse://kurir:1?secure=hunter2@127.0.0.1",
		"clickhouse://kurir:1#hunter2@127.0.0.1",
		"clickhouse://kurir:%hunter2@127.0.0.1",
		"clickhouse://kurir:hunter2 @127.0.0.1",
		"clickhouse://127.0.0.1:port?password=hunter2",
		"clickhouse://kurir:hunter2@127.0.0.1?secure=perhaps",
		"kurir:hunter2@127.0.0.1",
	} {
		_, err := clickhouse.Open(dsn)
		require.Error(t, err, dsn)
		require.NotContains(t, err.Error(), "hu")
	}

	refused := engineURL(t)
	refused.User = url.UserPassword(refused.User.Username(), "hunter2")
	notClickHouse := httptest.NewServer(nil)
	defer notClickHouse.Close()
	for _, dsn := range []string{refused.String(), "http://kurir:hunter2@" + notClickHouse.Listener.Addr().String()} {
		err := open(t, dsn).Migrate(t.Context())
		require.Error(t, err, dsn)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
