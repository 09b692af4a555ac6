package egress

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/kurirhq/kurir/domain"
)

// maxErrorText fits a certificate error; a receiver can make one of any length.
const maxErrorText = 300

// answered returns the outcome of an attempt that got a final status.
func answered(r *response, config *domain.EndpointConfig, hide redactor) domain.Outcome {
	body := r.body.Bytes()
	digest := sha256.Sum256(body)
	kept := append(make([]byte, 0, len(digest)+min(len(body), domain.MaxExcerpt)), digest[:]...) // One allocation for both.

	o := domain.Outcome{HTTPStatus: r.status, Class: config.Classify(r.status), Digest: kept[:len(digest):len(digest)]}
	if len(body) > 0 {
		o.Excerpt = hide.appendExcerpt(kept[len(digest):], body, domain.MaxExcerpt)
	}
	if o.Succeeded() {
		return o
	}
	text := strings.TrimSpace(fmt.Sprintf("the receiver answered %d %s", r.status, http.StatusText(r.status)))
	if o.Class == domain.Redirect {
		text += "; redirects are never followed, so give the endpoint the final URL"
		if location := r.header.Peek(fasthttp.HeaderLocation); len(location) > 0 {
			text += " (it points to " + string(location) + ")"
		}
	}
	o.Error = errorText(text, hide)
	o.RetryAfter = parseRetryAfter(string(r.header.Peek(fasthttp.HeaderRetryAfter)), time.Now())
	return o
}

// unanswered returns the outcome of an attempt that got none.
func unanswered(err error, hide redactor) domain.Outcome {
	f := explain("waiting for the answer", err)
	return domain.Outcome{Class: f.class, Error: errorText(f.text, hide)}
}

func errorText(text string, hide redactor) string {
	return strings.ToValidUTF8(string(hide.appendExcerpt(nil, []byte(text), maxErrorText)), "?")
}

// parseRetryAfter reads seconds or a date. What is malformed or past is zero.
func parseRetryAfter(value string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(value, 10, 64); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(min(seconds, uint64(math.MaxInt64/time.Second))) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(0, date.Sub(now))
	}
	return 0
}
