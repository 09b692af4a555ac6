package egress

import (
	"context"
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/domain"
)

// publicAddr is only ever checked, never dialled.
const publicAddr = "93.184.216.34"

// zone is a DNS of our own: each name's addresses, separated by spaces.
type zone map[string]string

func (z zone) LookupNetIP(_ context.Context, _, host string) (addrs []netip.Addr, err error) {
	for text := range strings.FieldsSeq(z[host]) {
		addrs = append(addrs, netip.MustParseAddr(text))
	}
	if addrs == nil {
		return nil, &net.DNSError{Err: "no such host", Name: host, Server: "10.0.0.2:53", IsNotFound: true}
	}
	return addrs, nil
}

var names = zone{
	"hooks.example":         publicAddr + " 2606:2800:220:1::1",
	"hooks.example.":        publicAddr,
	"a_b.r3---x.example":    publicAddr,
	"xn--bcher-kva.example": publicAddr,
	"mixed.example":         publicAddr + " fd00::1",
	"mapped.example":        "::ffff:10.1.2.3",
	"zoned.example":         "fe80::1%eth0",
	"inside.example":        "10.1.2.3",
	"half.example":          "10.1.2.3 " + publicAddr,
}

func refusal(t *testing.T, g *Guard, url string) *domain.Error {
	t.Helper()
	var e *domain.Error
	require.ErrorAs(t, g.Check(t.Context(), url), &e, url)
	assert.Equal(t, domain.KindInvalid, e.Kind, url)
	assert.Equal(t, "url", e.Field, url)
	return e
}

func TestGuardPermitsPublicHTTPS(t *testing.T) {
	g := NewGuard(GuardConfig{Resolver: names, Ports: []uint16{9443}})
	for _, url := range []string{
		"https://hooks.example", "HTTPS://Hooks.Example.:443/a@b?c=d@e#f@g", "https://hooks.example:8443", "https://hooks.example:9443",
		"https://hooks.example:/", "https://a_b.r3---x.example", "https://Bücher.example/in", "https://" + publicAddr,
		"https://[2606:2800:220:1::1]:8443/in", "https://[::ffff:" + publicAddr + "]", "https://[64:ff9b::" + publicAddr + "]",
		"https://172.15.255.255", "https://172.32.0.0", "https://100.128.0.0",
	} {
		assert.NoError(t, g.Check(t.Context(), url), url)
	}
}

func TestGuardNamesTheRange(t *testing.T) {
	g := NewGuard(GuardConfig{Resolver: names})
	for kind, hosts := range map[string]string{
		"loopback":        "127.0.0.1 127.255.0.9 [::1] [::ffff:127.0.0.1] [::ffff:7f00:1] [64:ff9b::7f00:1] １２７。０。０。１",
		"private":         "10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 [fd00:ec2::254] mixed.example mapped.example inside.example",
		"link-local":      "169.254.1.1 [fe80::1] zoned.example",
		"metadata":        "169.254.169.254 168.63.129.16 [64:ff9b::a9fe:a9fe]",
		"shared":          "100.64.0.1 100.100.100.200",
		"multicast":       "224.0.0.1 [ff02::1]",
		"unspecified":     "0.0.0.0 [::]",
		"documentation":   "192.0.2.1 198.51.100.1 203.0.113.1 [2001:db8::1] [3fff::1]",
		"reserved":        "192.0.0.192 198.18.0.1 255.255.255.255 [100::1] [fec0::1] [5f00::1] [64:ff9b:1::a00:1] [::ffff:0:7f00:1]",
		"IPv4-compatible": "[::127.0.0.1]",
		"6to4":            "[2002:7f00:1::]",
		"Teredo":          "[2001:0:4136:e378:8000:63bf:80ff:fffe]",
	} {
		for host := range strings.FieldsSeq(hosts) {
			e := refusal(t, g, "https://"+host+"/in")
			assert.Equal(t, "destination_refused", e.Code, host)
			assert.Contains(t, e.Message, kind, host)
			assert.Contains(t, e.Message, "--egress-allow", host)
			assert.NotContains(t, e.Message, "10.1.2.3", host)
		}
	}
}

func TestGuardNamesTheRule(t *testing.T) {
	g := NewGuard(GuardConfig{Resolver: names})
	for _, c := range []struct {
		code, says string
		urls       []string
	}{
		{"destination_refused", "`headers`", []string{"https://me:hunter2@hooks.example", "https://hunter2@hooks.example", "https://me:hunter2/x@hooks.example", "https://me:hunter2#@hooks.example", `https://hooks.example\@10.0.0.1`}},
		{"destination_refused", "numeric host", []string{"https://0x7f.1", "https://2130706433", "https://0177.0.0.1", "https://127.1", "https://0X7F000001", "https://127.0.0.1."}},
		{"destination_refused", "zone", []string{"https://[fe80::1%25eth0]", "https://[2606:2800::1%eth0]"}},
		{"destination_refused", "plain HTTP", []string{"http://hooks.example", "http://hooks.example:443", "http://" + publicAddr}},
		{"destination_refused", "443 8443", []string{"https://hooks.example:22"}},
		{"destination_refused", "nowhere.example does not resolve", []string{"https://nowhere.example"}},
		{"invalid", "https://", []string{"", "hooks.example", "ftp://me:hunter2@hooks.example", "me:hunter2@hooks.example"}},
		{"invalid", "percent-encode", []string{"https://hooks.example/a b", "https://hooks.example/\r\nx:y", "https://hooks.example/\x00", "https://hooks.example/\x7f", "https://hooks.example/\xff", "https://hooks.example/\u2028"}},
		{"invalid", "no valid host", []string{"https", "https://", "https:///in", "https://a..b", "https://[::1]x", "https://[1.2.3.4]", "https://::1", "https://a%2eb", "https://a／b", "https://" + strings.Repeat("a.", 130) + "b"}},
		{"invalid", "port", []string{"https://hooks.example:0", "https://hooks.example:65536", "https://hooks.example:+443", "https://me:hunter2"}},
	} {
		for _, url := range c.urls {
			e := refusal(t, g, url)
			assert.Equal(t, c.code, e.Code, url)
			assert.Contains(t, e.Message, c.says, url)
			assert.NotContains(t, e.Message, "hunter2", url)
			assert.NotContains(t, e.Message, "10.0.0.2", url)
		}
	}
}

func TestAllowedNetworksTakeAnyPortAndPlainHTTP(t *testing.T) {
	g := NewGuard(GuardConfig{Resolver: names, Allow: []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")}})
	for _, url := range []string{"http://inside.example:9000", "https://10.1.0.1:1", "http://mapped.example", "https://half.example"} {
		require.NoError(t, g.Check(t.Context(), url), url)
	}
	for _, url := range []string{"https://10.2.0.1", "http://hooks.example", "http://half.example", "https://half.example:9000"} {
		assert.Equal(t, "destination_refused", refusal(t, g, url).Code, url)
	}
}
