package eventstoretest

import (
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

type state int

const (
	up state = iota
	down
	frozen
)

// gate is a listener whose connections can be cut or stalled. It keeps its port
// while it is down, since another test might otherwise be given it.
type gate struct {
	*net.TCPListener

	mu      sync.Mutex
	changed sync.Cond
	state   state
	conns   map[*conn]struct{}
}

func listen(t testing.TB) *gate {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	g := &gate{TCPListener: listener, conns: map[*conn]struct{}{}}
	g.changed.L = &g.mu
	return g
}

func (g *gate) Accept() (net.Conn, error) {
	for {
		accepted, err := g.TCPListener.Accept()
		if err != nil {
			return nil, err
		}
		if c := (&conn{accepted, g}); g.admit(c) {
			return c, nil
		}
		accepted.Close()
	}
}

func (g *gate) admit(c *conn) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.state != down {
		g.conns[c] = struct{}{}
	}
	return g.state != down
}

func (g *gate) set(s state) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.state = s; s == down {
		for c := range g.conns {
			c.Conn.Close()
		}
		clear(g.conns)
	}
	g.changed.Broadcast()
}

func (g *gate) look() (_ state, conns int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.state, len(g.conns)
}

func (g *gate) waitForThaw() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.state == frozen {
		g.changed.Wait()
	}
}

func (g *gate) endpoint() *net.TCPAddr {
	addr, _ := g.Addr().(*net.TCPAddr)
	return addr
}

type conn struct {
	net.Conn
	gate *gate
}

func (c *conn) Read(b []byte) (int, error) {
	defer c.gate.waitForThaw() // Afterwards, or a read that was already waiting would get through.
	return c.Conn.Read(b)
}

func (c *conn) Write(b []byte) (int, error) {
	c.gate.waitForThaw()
	return c.Conn.Write(b)
}

func (c *conn) Close() error {
	c.gate.mu.Lock()
	defer c.gate.mu.Unlock()
	delete(c.gate.conns, c)
	return c.Conn.Close()
}
