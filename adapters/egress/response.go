package egress

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"net/http/httputil"
	"strconv"

	"github.com/valyala/fasthttp"

	"github.com/kurirhq/kurir/domain"
)

const (
	usualHead = 4 << 10  // Holds nearly every answer whole; each attempt in flight has one.
	maxHead   = 64 << 10 // Several times what proxies let through, cookies and all.

	maxInterim  = 64 // 1xx answers: "processing" every second for a minute.
	maxTrailers = 32 // Servers that send any send one or two.

	chunked = -1 // fasthttp's content length for it. Lower ones mean "until the close".
)

var (
	errNotHTTP     = fail(domain.Connection, "the answer is not HTTP/1; check the URL's scheme and port")
	errHeadTooLong = fail(domain.Connection, "the answer's headers are over %d KiB", maxHead>>10)
	errOnlyInterim = fail(domain.Connection, "the receiver sent %d interim answers and no final one", maxInterim)
)

// response reads a receiver's answer, and can be used again for the next.
type response struct {
	status int
	header fasthttp.ResponseHeader
	body   bytes.Buffer // At most domain.MaxResponse.

	small   *bufio.Reader
	in      *bufio.Reader // The small one, unless a head outgrew it.
	limited io.LimitedReader
}

// read fails only if no final status came: nothing after the head changes the
// outcome. It reports whether the connection is fit for another request.
func (r *response) read(from io.Reader) (reusable bool, err error) {
	if r.small == nil {
		r.small = bufio.NewReaderSize(nil, usualHead)
	}
	r.small.Reset(from)
	r.in = r.small
	r.body.Reset()

	for range maxInterim {
		head, err := r.peekHead()
		if err != nil {
			return false, err
		}
		if r.status, err = parseStatus(head); err != nil {
			return false, err
		}
		if r.status < http.StatusOK {
			_, _ = r.in.Discard(len(head))
			continue
		}
		// Given bare line feeds, fasthttp would wait for more.
		if !bytes.HasSuffix(head, []byte("\r\n\r\n")) || r.header.Read(r.in) != nil {
			r.salvage(head)
			return false, nil //nolint:nilerr // The status stands.
		}
		return r.readBody() && !r.header.ConnectionClose() && r.in.Buffered() == 0 && r.small.Buffered() == 0, nil
	}
	return false, errOnlyInterim
}

// peekHead waits for a status line and headers, and returns them unconsumed.
func (r *response) peekHead() ([]byte, error) {
	const protocol = "HTTP/1."
	for searched := 0; ; {
		if searched == maxHead {
			return nil, errHeadTooLong
		}
		if searched == r.in.Size() {
			r.in = bufio.NewReaderSize(r.in, maxHead)
		}
		if _, err := r.in.Peek(searched + 1); err != nil {
			return nil, err
		}
		b := r.buffered()
		if b[0] == '\r' || b[0] == '\n' { // Some servers end a body with a line end that they did not count.
			_, _ = r.in.Discard(1)
			continue
		}
		if n := min(len(b), len(protocol)); string(b[:n]) != protocol[:n] {
			return nil, errNotHTTP
		}
		if end := headEnd(b, max(0, searched-len("\n\r"))); end > 0 {
			return b[:end], nil
		}
		searched = len(b)
	}
}

// headEnd returns where the first blank line after from ends, or zero.
func headEnd(b []byte, from int) int {
	for {
		i := bytes.IndexByte(b[from:], '\n')
		if i < 0 {
			return 0
		}
		from += i + 1
		switch {
		case bytes.HasPrefix(b[from:], []byte("\r\n")):
			return from + 2
		case bytes.HasPrefix(b[from:], []byte("\n")):
			return from + 1
		}
	}
}

// parseStatus does not ask fasthttp, which reads "000" as 200, and forgets the
// status when it dislikes a header.
func parseStatus(head []byte) (int, error) {
	line, _, _ := bytes.Cut(head, []byte("\n"))
	_, rest, _ := bytes.Cut(line, []byte(" "))
	code, _, _ := bytes.Cut(bytes.TrimSpace(rest), []byte(" "))
	status, err := strconv.Atoi(string(code))
	if err != nil || len(code) != 3 || status < http.StatusContinue {
		return 0, errNotHTTP
	}
	return status, nil
}

// salvage takes what it can from an answer with malformed headers, such as two
// content lengths. Its end cannot be known, so its body is what has come so far.
func (r *response) salvage(head []byte) {
	r.header.Reset()
	for line := range bytes.Lines(head) {
		if name, value, _ := bytes.Cut(line, []byte(":")); bytes.EqualFold(name, []byte(fasthttp.HeaderRetryAfter)) {
			r.header.SetBytesV(fasthttp.HeaderRetryAfter, bytes.TrimSpace(value))
		}
	}
	r.body.Write(r.buffered()[len(head):])
}

// readBody reports whether it reached the end of the answer.
func (r *response) readBody() bool {
	switch length := r.header.ContentLength(); {
	case r.status == http.StatusNoContent || r.status == http.StatusNotModified:
		return length == 0 || length < chunked // Neither has a body, but one that is announced may follow.
	case length >= 0:
		return r.fill(r.in, min(length, domain.MaxResponse)) == nil && r.body.Len() == length
	case length == chunked:
		return r.fill(httputil.NewChunkedReader(r.in), domain.MaxResponse) == nil && r.body.Len() < domain.MaxResponse && r.skipTrailers()
	}
	_ = r.fill(r.in, domain.MaxResponse)
	return false
}

func (r *response) fill(from io.Reader, limit int) error {
	r.limited = io.LimitedReader{R: from, N: int64(limit)}
	_, err := r.body.ReadFrom(&r.limited)
	return err
}

func (r *response) skipTrailers() bool {
	for range maxTrailers {
		line, err := r.in.ReadSlice('\n')
		if err != nil || string(line) == "\r\n" {
			return err == nil
		}
	}
	return false
}

func (r *response) buffered() []byte {
	b, _ := r.in.Peek(r.in.Buffered())
	return b
}
