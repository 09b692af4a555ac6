package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/kurirhq/kurir/domain"
)

// checkTimeout outlasts one lost DNS packet, which resolvers resend after 5 s.
const checkTimeout = 8 * time.Second

// Resolver looks up a name's addresses, as [net.Resolver] does.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// GuardConfig widens what a [Guard] permits.
type GuardConfig struct {
	Allow    []netip.Prefix // Permitted although not public, on any port and over plain HTTP too.
	Ports    []uint16       // HTTPS ports beside 443 and 8443.
	Resolver Resolver       // Nil for the system's.
}

// Guard keeps tenants from aiming Kurir at the networks around it.
type Guard struct {
	allow    []netip.Prefix
	ports    []uint16
	resolver Resolver
}

// NewGuard returns a guard that permits public HTTPS, and what cfg adds.
func NewGuard(cfg GuardConfig) *Guard {
	g := &Guard{allow: slices.Clone(cfg.Allow), ports: append([]uint16{443, 8443}, cfg.Ports...), resolver: cfg.Resolver}
	if g.resolver == nil {
		g.resolver = net.DefaultResolver
	}
	return g
}

// Check says whether an endpoint may have this URL. Its error is a
// [*domain.Error]. DNS can change, so each connection is checked again.
func (g *Guard) Check(ctx context.Context, url string) error {
	d, err := parseDestination(url)
	if err != nil {
		return err
	}
	lookupCtx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	_, err = g.resolve(lookupCtx, d.origin)
	f, ok := errors.AsType[*failure](err)
	switch {
	case !ok:
		return err
	case f.class == domain.Interrupted || ctx.Err() != nil:
		return domain.Unavailable("unavailable", "Kurir could not look up the URL's host just now; try again")
	}
	return refuse(f.text + "; check the spelling, and that the name has an A or AAAA record")
}

// resolve returns the origin's addresses, if every one of them is permitted.
// A refusal is a [*domain.Error], and a failed lookup is a [*failure].
func (g *Guard) resolve(ctx context.Context, o origin) ([]netip.Addr, error) {
	addrs, verb := []netip.Addr{{}}, "is"
	var err error
	if addrs[0], err = netip.ParseAddr(o.host); err != nil {
		if err := g.checkService(o); err != nil && len(g.allow) == 0 {
			return nil, err // No answer could change this.
		}
		if addrs, err = g.lookup(ctx, o.host); err != nil {
			return nil, err
		}
		verb = "resolves to"
	}
	for i, addr := range addrs {
		// No prefix contains an address that is mapped, or has a zone.
		addr = addr.Unmap().WithZone("")
		addrs[i] = addr
		if slices.ContainsFunc(g.allow, func(p netip.Prefix) bool { return p.Contains(addr) }) {
			continue
		}
		// The range, not the address: tenants are not to map the network by its names.
		if r, ok := findSpecial(addr); ok {
			return nil, refuse(fmt.Sprintf("the host %s %s address (%s); use a public URL, or allow its network with --egress-allow", verb, r.kind, r.prefix))
		}
		if err := g.checkService(o); err != nil {
			return nil, err
		}
	}
	return addrs, nil
}

func (g *Guard) checkService(o origin) error {
	switch {
	case !o.tls:
		return refuse("plain HTTP is not permitted; use https://, or allow the host's network with --egress-allow")
	case !slices.Contains(g.ports, o.port):
		return refuse(fmt.Sprintf("the port is not permitted; use one of %v, or allow the host's network with --egress-allow", g.ports))
	}
	return nil
}

func (g *Guard) lookup(ctx context.Context, host string) ([]netip.Addr, error) {
	addrs, err := g.resolver.LookupNetIP(ctx, "ip", host)
	if err != nil || len(addrs) == 0 {
		return nil, lookupFailure(host, err)
	}
	return slices.Clone(addrs), nil
}

func refuse(message string) *domain.Error {
	return &domain.Error{Kind: domain.KindInvalid, Code: "destination_refused", Field: "url", Message: message}
}
