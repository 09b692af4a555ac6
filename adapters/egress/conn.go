package egress

import (
	"errors"
	"io"
	"net"
	"time"
)

// lastLook is how long a request that timed out unsent waits for an answer that
// has already come. It only has to outlast a busy scheduler.
const lastLook = 50 * time.Millisecond

// errStale says that the receiver closed a kept-alive connection, or spoke
// out of turn on it, before the request was written.
var errStale = errors.New("the kept-alive connection is stale")

// conn is a connection to an origin. It belongs to one attempt, or to the pool.
type conn struct {
	origin    origin
	socket    socket
	stream    net.Conn // The socket, or TLS over it.
	openedAt  time.Time
	idleSince time.Time
	answers   int // How many it has carried.
	links     links

	// The exchange in progress.
	request  *request // Nil once written.
	heard    bool     // Whether any byte of an answer has come.
	readErr  error
	writeErr error

	// Bound once, to spare each attempt their allocation.
	onReady func(fd uintptr) bool
	abort   func()
	scrap   [1]byte
}

func newConn(o origin, tcp *net.TCPConn) (*conn, error) {
	raw, err := tcp.SyscallConn()
	if err != nil {
		return nil, err
	}
	c := &conn{origin: o, socket: socket{TCPConn: tcp, raw: raw}, openedAt: time.Now()}
	c.stream, c.onReady, c.abort = &c.socket, c.probeAndWrite, func() { _ = tcp.Close() }
	return c, nil
}

// survives waits until the given time, and reports whether the connection stayed open and silent.
func (c *conn) survives(until time.Time) bool {
	if err := c.stream.SetReadDeadline(until); err != nil {
		return false
	}
	n, err := c.stream.Read(c.scrap[:])
	return n == 0 && timedOut(err)
}

// send writes a request, and waits until there is something to read. After
// any error but errStale there may still be an answer: a receiver can refuse
// a large request without reading it all.
func (c *conn) send(request *request, deadline time.Time) error {
	c.request, c.heard, c.readErr, c.writeErr = request, false, nil, nil
	err := c.stream.SetDeadline(deadline)
	if err == nil {
		err = c.socket.raw.Read(c.onReady)
	}
	if c.request != nil { // It was never tried.
		c.request, c.writeErr = nil, err
	}
	if timedOut(c.writeErr) {
		_ = c.stream.SetReadDeadline(time.Now().Add(lastLook))
	}
	return c.writeErr
}

// probeAndWrite runs once at the start of a wait for input, and once at its end.
//
// Go begins every such wait with a read that finds nothing. Putting the write
// after that read makes it the check for a stale connection, at no cost.
func (c *conn) probeAndWrite(fd uintptr) (done bool) {
	request := c.request
	if request == nil {
		return true
	}
	c.request = nil
	if c.answers > 0 && !c.quiet(fd) {
		c.writeErr = errStale
		return true
	}
	for _, piece := range request {
		if len(piece) > 0 && c.writeErr == nil {
			_, c.writeErr = c.stream.Write(piece)
		}
	}
	// A new connection was not probed, so input may be there with no wake-up to come.
	return c.writeErr != nil || c.answers == 0
}

// quiet reads through TLS, which may hold bytes that the socket no longer shows.
func (c *conn) quiet(fd uintptr) bool {
	c.socket.probing, c.socket.fd = true, int(fd)
	n, err := c.stream.Read(c.scrap[:])
	c.socket.probing = false
	return n == 0 && errors.Is(err, errWouldBlock)
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.stream.Read(p)
	c.heard = c.heard || n > 0
	if err != nil {
		c.readErr = err
	}
	return n, err
}

// undelivered reports whether a failed exchange left evidence that the
// receiver's program did not get the request.
//
// An orderly close acknowledges all that had arrived, so bytes that it leaves
// unacknowledged came too late. A reset proves nothing: a program can read the
// request and abort before its kernel has sent the acknowledgement.
func (c *conn) undelivered() bool {
	switch {
	case c.heard:
		return false
	case c.writeErr != nil:
		return !timedOut(c.writeErr)
	}
	return errors.Is(c.readErr, io.EOF) && c.socket.unacknowledged()
}

// close never blocks: TLS says goodbye only if the socket has room for it.
func (c *conn) close() {
	c.socket.closing = true
	_ = c.stream.Close()
}
