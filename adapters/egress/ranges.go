package egress

import "net/netip"

// specialRange is a network that is not the public Internet.
type specialRange struct {
	prefix netip.Prefix
	kind   string // Completes "is … address".
}

func special(cidr, kind string) specialRange {
	return specialRange{netip.MustParsePrefix(cidr), kind}
}

// specialRanges follows IANA's special-purpose address registries. The first match names a refusal.
var specialRanges = []specialRange{
	special("169.254.169.254/32", "a cloud metadata"),
	special("168.63.129.16/32", "a cloud metadata"), // Azure's, in otherwise public space.
	special("0.0.0.0/8", "an unspecified"),
	special("10.0.0.0/8", "a private"),
	special("100.64.0.0/10", "a shared"),
	special("127.0.0.0/8", "a loopback"),
	special("169.254.0.0/16", "a link-local"),
	special("172.16.0.0/12", "a private"),
	special("192.0.0.0/24", "a reserved"),
	special("192.0.2.0/24", "a documentation"),
	special("192.88.99.0/24", "a reserved"),
	special("192.168.0.0/16", "a private"),
	special("198.18.0.0/15", "a reserved"),
	special("198.51.100.0/24", "a documentation"),
	special("203.0.113.0/24", "a documentation"),
	special("224.0.0.0/4", "a multicast"),
	special("240.0.0.0/4", "a reserved"),

	special("::/128", "an unspecified"),
	special("::1/128", "a loopback"),
	special("fc00::/7", "a private"),
	special("fe80::/10", "a link-local"),
	special("ff00::/8", "a multicast"),
	// These tunnels are obsolete, so the IPv4 address inside does not matter.
	special("::/96", "an IPv4-compatible"),
	special("2001::/32", "a Teredo"),
	special("2002::/16", "a 6to4"),
	special("2001::/23", "a reserved"),
	special("2001:db8::/32", "a documentation"),
	special("3fff::/20", "a documentation"),
	// All that lies outside 2000::/3, the only block that is handed out.
	special("::/3", "a reserved"),
	special("4000::/2", "a reserved"),
	special("8000::/1", "a reserved"),
}

// nat64 is how a network with only IPv6 reaches the rest, so it cannot be refused whole.
var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// findSpecial returns the range that keeps an address from being public, if any does.
func findSpecial(addr netip.Addr) (specialRange, bool) {
	if nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	for _, r := range specialRanges {
		if r.prefix.Contains(addr) {
			return r, true
		}
	}
	return specialRange{}, false
}
