package egress

import (
	"crypto/sha256"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/domain"
)

func TestStatuses(t *testing.T) {
	var requests atomic.Int64
	base := serveHTTPS(t, listen(t), func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		assert.NoError(t, received{r, must(io.ReadAll(r.Body))}.verify(secret))
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Location", "/200")
		w.Header().Set("Retry-After", "7200")
		w.WriteHeader(must(strconv.Atoi(r.URL.Path[1:])))
	})
	s, dials := newSender(t, SenderConfig{})
	for class, statuses := range map[domain.ErrorClass][]int{
		"":                   {200, 201, 202, 204, 299},
		domain.Redirect:      {301, 302, 303, 304, 307, 308},
		domain.HTTPPermanent: {400, 401, 410, 422},
		domain.HTTPRetryable: {404, 408, 429, 500, 502, 503, 599},
	} {
		for _, status := range statuses {
			w := webhook(fmt.Sprintf("%s/%d", base, status))
			w.Endpoint.Config.RetryStatuses = []int{404}
			o := s.Send(t.Context(), w)
			assert.Equal(t, status, o.HTTPStatus)
			assert.Equal(t, class, o.Class, status)
			assert.EqualValues(t, 1, requests.Swap(0), status)
			if class == "" {
				assert.Empty(t, o.Error)
			} else {
				assert.Contains(t, o.Error, strconv.Itoa(status))
				assert.Equal(t, 2*time.Hour, o.RetryAfter)
			}
		}
	}
	assert.EqualValues(t, 1, dials.Load())
}

func TestAStatusOutlivesWhatFollowsIt(t *testing.T) {
	const ok, inChunks = "HTTP/1.1 200 OK\r\n", "Transfer-Encoding: chunked\r\n\r\n"
	most := strings.Repeat("x", domain.MaxResponse)
	closes := func(peer) {}
	repeats := func(text string) func(peer) {
		return func(p peer) {
			for p.say(text) {
			}
		}
	}
	for name, c := range map[string]struct {
		answer string
		then   func(peer) // Nil if the connection is to be used again.
		body   string
	}{
		"length":              {answerOK, nil, "ok"},
		"length at the limit": {ok + "Content-Length: 65536\r\n\r\n" + most, nil, most},
		"chunks and trailers": {ok + inChunks + "1\r\no\r\n1;a=b\r\nk\r\n0\r\nX: y\r\n\r\n", nil, "ok"},
		"interim":             {"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + answerOK, nil, "ok"},
		"large headers":       {ok + "Set-Cookie: " + most[:maxHead-100] + "\r\nContent-Length: 2\r\n\r\nok", nil, "ok"},
		"compressed":          {ok + "Content-Encoding: gzip\r\nContent-Length: 2\r\n\r\n\x1f\x8b", nil, "\x1f\x8b"},
		"no reason":           {"\r\nHTTP/1.1 200\r\nContent-Length: 0\r\n\r\n", nil, ""},
		"until the close":     {"HTTP/1.0 200 OK\r\n\r\nok", closes, "ok"},
		"cut off":             {ok + "Content-Length: 9\r\n\r\nok", closes, "ok"},
		"cut off in a chunk":  {ok + inChunks + "9\r\nok", closes, "ok"},
		"bad chunk":           {ok + inChunks + "ok\r\n", peer.hang, ""},
		"longer than it says": {answerOK + "HTTP/1.1 500 No\r\n\r\n", peer.hang, "ok"},
		"two lengths":         {ok + "Content-Length: 2\r\nContent-Length: 2\r\n\r\nok", peer.hang, "ok"},
		"bare line feeds":     {"HTTP/1.1 200 OK\nContent-Length: 2\n\nok", peer.hang, "ok"},
		"huge":                {ok + "Content-Length: 999999999999\r\n\r\n", repeats(most), most},
		"endless":             {ok + "\r\n", repeats(most), most},
		"endless chunks":      {ok + inChunks, repeats("10000\r\n" + most + "\r\n"), most},
		"endless trailers":    {ok + inChunks + "0\r\n", repeats("X: y\r\n"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			script, wantDials := always(c.answer), 1
			if c.then != nil {
				script, wantDials = func(p peer) { p.receive(); p.say(c.answer); c.then(p) }, 2
			}
			w := webhook(serve(t, "https", script))
			s, dials := newSender(t, SenderConfig{})
			digest := sha256.Sum256([]byte(c.body))
			for range 2 {
				o := s.Send(t.Context(), w)
				require.Empty(t, o.Error)
				assert.Equal(t, 200, o.HTTPStatus)
				assert.Equal(t, digest[:], o.Digest)
				assert.Equal(t, c.body[:min(len(c.body), domain.MaxExcerpt)], string(o.Excerpt))
			}
			assert.EqualValues(t, wantDials, dials.Load())
		})
	}
}

func TestAnAnswerInSingleBytes(t *testing.T) {
	var r response
	reusable, err := r.read(iotest.OneByteReader(strings.NewReader("HTTP/1.1 100 Continue\r\n\r\n" + answerOK)))
	require.NoError(t, err)
	assert.True(t, reusable)
	assert.Equal(t, "ok", r.body.String())
}

func TestABodyThatStallsKeepsItsStatus(t *testing.T) {
	t.Parallel()
	s, _ := newSender(t, SenderConfig{AttemptTimeout: time.Second})
	o := s.Send(t.Context(), webhook(serve(t, "http", always("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nok"))))
	assert.True(t, o.Succeeded(), o.Error)
	assert.Equal(t, "ok", string(o.Excerpt))
}

func TestAnAnswerBeforeTheBodyIsRead(t *testing.T) {
	t.Parallel()
	bothSchemes(t, func(t *testing.T, scheme string) {
		for _, closes := range []bool{true, false} {
			w := webhook(serve(t, scheme, func(p peer) {
				_, _ = p.in.ReadString('\n')
				p.say("HTTP/1.1 413 Too Large\r\nContent-Length: 2\r\n\r\nno")
				if !closes {
					<-t.Context().Done()
				}
			}))
			w.Event.Data = make([]byte, 8<<20) // More than loopback buffers, as 512 KiB is for a real network.
			s, _ := newSender(t, SenderConfig{AttemptTimeout: 2 * time.Second})
			o := s.Send(t.Context(), w)
			assert.Equal(t, 413, o.HTTPStatus, o.Error)
			assert.Equal(t, "no", string(o.Excerpt))
		}
	})
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2027, 1, 2, 3, 4, 0, 0, time.UTC)
	longest := time.Duration(math.MaxInt64).Truncate(time.Second)
	for value, want := range map[string]time.Duration{
		"120": 2 * time.Minute, "": 0, "-5": 0, "soon": 0,
		"9999999999999": longest, "99999999999999999999999": longest,
		"Sat, 02 Jan 2027 03:04:30 GMT": 30 * time.Second,
		"Sat, 02 Jan 2027 03:03:00 GMT": 0,
		"Fri, 31 Dec 9999 23:59:59 GMT": math.MaxInt64,
	} {
		assert.Equal(t, want, parseRetryAfter(value, now), value)
	}
}

func TestEchoedSecretsAreHidden(t *testing.T) {
	key := strings.TrimPrefix(secret, "whsec_")
	s, _ := newSender(t, SenderConfig{})
	for _, c := range []struct{ body, excerpt string }{
		{secret + " " + oldSecret, "whsec_" + stars(32) + " whsec_" + stars(32)},
		{key + key, stars(64)},
		{strings.ReplaceAll(key, "/", `\/`), stars(33)},
		{url.QueryEscape(key), stars(36)},
		{"cut: " + key[:20], "cut: " + stars(20)},
		{strings.Repeat("x", 1021) + key + "x", strings.Repeat("x", 1021) + stars(3)},
	} {
		w := webhook(serve(t, "http", always(fmt.Sprintf("HTTP/1.1 302 %s\r\nLocation: /%[1]s\r\nContent-Length: %d\r\n\r\n%s", secret, len(c.body), c.body))))
		w.Endpoint.OldSecret = domain.Secret{Sealed: domain.Sealed(oldSecret), ExpiresAt: math.MaxInt64}
		o := s.Send(t.Context(), w)
		assert.Equal(t, c.excerpt, string(o.Excerpt))
		assert.Contains(t, o.Error, "/whsec_"+stars(32))
		assert.NotContains(t, o.Error, key)
	}
}

func stars(n int) string { return strings.Repeat("*", n) }

func FuzzResponse(f *testing.F) {
	f.Add(answerOK)
	f.Add("HTTP/1.1 100 A\n\nHTTP/1.1 503 B\r\nA: b\r\n c\r\nRetry-After: 1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n")
	f.Fuzz(func(t *testing.T, answer string) {
		var r response
		if _, err := r.read(strings.NewReader(answer)); err == nil {
			o := answered(&r, &domain.EndpointConfig{}, redactor{}.with(secret))
			require.GreaterOrEqual(t, o.HTTPStatus, 200)
			require.LessOrEqual(t, len(o.Excerpt), domain.MaxExcerpt)
		}
	})
}
