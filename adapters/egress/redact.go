package egress

import (
	"bytes"
	"net/url"
	"slices"
	"strings"

	"github.com/kurirhq/kurir/receiver"
)

// minFragment is the shortest start of a secret that is hidden where a text
// ends in it. Shorter ones give little away, and turn up by chance.
const minFragment = 6

// redactor hides secrets that a receiver echoes. It holds their spellings.
type redactor [][]byte

// with adds a secret, as it is and as common JSON and URL encoders write it.
func (r redactor) with(secret string) redactor {
	if encoded, ok := strings.CutPrefix(secret, receiver.SecretPrefix); ok {
		secret = strings.TrimRight(encoded, "=")
	}
	spellings := []string{
		secret,
		strings.ReplaceAll(secret, "/", `\/`),
		strings.ReplaceAll(secret, "+", `\u002B`),
		url.QueryEscape(secret),
	}
	slices.Sort(spellings)
	for _, s := range slices.Compact(spellings) {
		r = append(r, []byte(s))
	}
	return r
}

// appendExcerpt appends at most limit bytes of text, with asterisks for secrets.
// It searches past the limit, so that a secret which straddles it is found.
func (r redactor) appendExcerpt(dst, text []byte, limit int) []byte {
	n := min(len(text), limit)
	dst = append(dst, text[:n]...)
	excerpt := dst[len(dst)-n:]
	hide := func(from, to int) {
		for i := from; i < min(to, n); i++ {
			excerpt[i] = '*'
		}
	}
	for _, secret := range r {
		window := text[:min(len(text), n+len(secret))]
		for at := 0; at < n; at++ {
			i := bytes.Index(window[at:], secret)
			if i < 0 {
				break
			}
			at += i
			hide(at, at+len(secret))
		}
		// The text itself may have been cut off in the middle of one.
		for at := max(0, len(text)-len(secret)); at < n && at <= len(text)-minFragment; at++ {
			if bytes.HasPrefix(secret, text[at:]) {
				hide(at, n)
			}
		}
	}
	return dst
}
