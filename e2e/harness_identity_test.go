package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// trusted is the receivers' certificate, and the one root that servers are given.
var trusted identity

// identity is a self-signed certificate for loopback.
type identity struct {
	tls.Certificate
	certFile, keyFile string
}

// newIdentity makes one, and writes it to a folder.
func newIdentity(dir string) (identity, error) {
	id := identity{certFile: filepath.Join(dir, "cert.pem"), keyFile: filepath.Join(dir, "key.pem")}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return id, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: rand.Text()},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().Add(24 * time.Hour),
	}
	certDER, certErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	err = errors.Join(certErr, keyErr, writePEM(id.certFile, "CERTIFICATE", certDER), writePEM(id.keyFile, "PRIVATE KEY", keyDER))
	if err == nil {
		id.Certificate, err = tls.LoadX509KeyPair(id.certFile, id.keyFile)
	}
	return id, err
}

func writePEM(path, kind string, der []byte) error {
	return os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600)
}

// clientTLS returns settings that trust this certificate alone.
func (id identity) clientTLS() *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(id.Leaf)
	return &tls.Config{RootCAs: roots}
}
