package egress

import (
	"cmp"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"github.com/kurirhq/kurir/domain"
)

// origin is what requests must have in common to share a connection.
type origin struct {
	host string // A name in lower-case ASCII, or an IP address without brackets.
	port uint16
	tls  bool
}

// destination is an endpoint's URL, taken apart.
type destination struct {
	origin
	target string // The path and query, as they were given.
}

// These quote nothing: any part of a malformed URL may be a password.
var (
	errCharacters  = domain.Invalid("url", "has a space, a control character or invalid UTF-8; percent-encode it")
	errScheme      = domain.Invalid("url", "must start with https://")
	errHost        = domain.Invalid("url", "has no valid host; give a name, an IPv4 address, or an IPv6 address in brackets")
	errPort        = domain.Invalid("url", "has a port that is not a number from 1 to 65535")
	errCredentials = refuse("has credentials in it; take them out, and send an Authorization header through `headers`")
	errZone        = refuse("has an IPv6 zone, which names a local interface; use a public URL")
	errNumericHost = refuse("has a numeric host that resolvers read in different ways; write an IPv4 address as four decimal numbers")
)

var (
	// hostNames maps as browsers do, so underscores and doubled hyphens, which
	// are common in practice, pass. The pattern below then has the last word.
	hostNames = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))
	hostName  = regexp.MustCompile(`^([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?$`)
	// numericHost matches what inet_aton may take for an address, such as 0x7f.1.
	numericHost = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)\.?$`)
)

const maxHostName = 253 // The most that DNS can carry.

// parseDestination does without net/url, which rewrites some paths, refuses
// others that servers take, and quotes the URL in its errors.
func parseDestination(url string) (destination, error) {
	if !utf8.ValidString(url) || strings.ContainsFunc(url, func(r rune) bool { return unicode.IsControl(r) || unicode.IsSpace(r) }) {
		return destination{}, errCharacters
	}
	var d destination
	scheme, rest, _ := strings.Cut(url, "://")
	if d.tls = strings.EqualFold(scheme, "https"); !d.tls && !strings.EqualFold(scheme, "http") {
		return destination{}, errScheme
	}
	authority, _, _ := strings.Cut(rest, "#")
	if i := strings.IndexAny(authority, "/?"); i >= 0 {
		authority, d.target = authority[:i], authority[i:]
	}
	if !strings.HasPrefix(d.target, "/") {
		d.target = "/" + d.target
	}
	if strings.Contains(authority, "@") {
		return destination{}, errCredentials
	}

	host, port := authority, ""
	if i := strings.LastIndexByte(authority, ':'); i > strings.LastIndexByte(authority, ']') {
		host, port = authority[:i], authority[i+1:]
	}
	n, err := strconv.ParseUint(cmp.Or(port, strconv.Itoa(int(d.defaultPort()))), 10, 16)
	switch {
	case err != nil && strings.Contains(rest, "@"): // A password with a slash in it.
		return destination{}, errCredentials
	case err != nil || n == 0:
		return destination{}, errPort
	}
	d.port = uint16(n)
	d.host, err = parseHost(host)
	return d, err
}

func parseHost(host string) (string, error) {
	if literal, ok := strings.CutPrefix(host, "["); ok {
		literal, closed := strings.CutSuffix(literal, "]")
		addr, err := netip.ParseAddr(literal)
		switch {
		case !closed || err != nil || !addr.Is6():
			return "", errHost
		case addr.Zone() != "":
			return "", errZone
		}
		return addr.String(), nil
	}
	// Mapping comes first, since it turns full-width digits into plain ones.
	name, err := hostNames.ToASCII(host)
	if err != nil || len(strings.TrimSuffix(name, ".")) > maxHostName || !hostName.MatchString(name) {
		return "", errHost
	}
	if _, err := netip.ParseAddr(name); err != nil && numericHost.MatchString(name) {
		return "", errNumericHost
	}
	return name, nil
}

func (o origin) defaultPort() uint16 {
	if o.tls {
		return 443
	}
	return 80
}

// authority returns the value of the Host header.
func (o origin) authority() string {
	host := o.host
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if o.port == o.defaultPort() {
		return host
	}
	return host + ":" + strconv.Itoa(int(o.port))
}
