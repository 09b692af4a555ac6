package egress

import (
	"bytes"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/kurirhq/kurir/domain"
	"github.com/kurirhq/kurir/receiver"
)

// maxProfiles bounds the cache at some 50 MB. A miss costs microseconds, and no I/O.
const maxProfiles = 1 << 15

// profile is what all attempts to an endpoint have in common.
type profile struct {
	// What it was made from.
	url            string
	secret, former domain.Sealed

	origin   origin
	preamble string            // The request line and the constant headers.
	signers  []receiver.Secret // The old one last.
	redactor redactor

	keepsAlive atomic.Bool // Whether the receiver has answered twice on one connection.
}

// profiles spares attempts the parsing of a URL and the opening of secrets.
type profiles struct {
	secrets Secrets
	cache   *lru.Cache[domain.EndpointID, *profile]
}

func newProfiles(secrets Secrets) profiles {
	cache, _ := lru.New[domain.EndpointID, *profile](maxProfiles) // Fails only for a size below one.
	return profiles{secrets, cache}
}

func (ps profiles) get(e *domain.Endpoint, now domain.Time) (*profile, error) {
	old, overlapping := e.Overlap(now)
	if p, ok := ps.cache.Get(e.ID); ok && p.url == e.Config.URL && bytes.Equal(p.secret, e.Secret.Sealed) && bytes.Equal(p.former, old.Sealed) {
		return p, nil
	}
	d, err := parseDestination(e.Config.URL)
	if err != nil {
		return nil, err
	}
	p := &profile{url: e.Config.URL, secret: e.Secret.Sealed, former: old.Sealed, origin: d.origin, preamble: preamble(d)}
	if err = ps.addSigner(p, e.Tenant, p.secret); err == nil && overlapping {
		err = ps.addSigner(p, e.Tenant, p.former)
	}
	if err != nil {
		return nil, fail(domain.Interrupted, "Kurir could not open the endpoint's secret: %v", err)
	}
	ps.cache.Add(e.ID, p)
	return p, nil
}

func (ps profiles) addSigner(p *profile, tenant domain.TenantID, sealed domain.Sealed) error {
	text, err := ps.secrets.Open(tenant, sealed)
	if err != nil {
		return err
	}
	signer, err := receiver.ParseSecret(text)
	if err != nil {
		return err
	}
	p.signers, p.redactor = append(p.signers, signer), p.redactor.with(text)
	return nil
}
