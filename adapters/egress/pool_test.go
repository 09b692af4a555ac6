package egress

import (
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

type fakeStream struct {
	net.Conn
	closed chan struct{}
}

func (f fakeStream) Close() error {
	close(f.closed)
	return nil
}

func fakeConn(port uint16) *conn {
	return &conn{origin: origin{port: port}, stream: fakeStream{closed: make(chan struct{})}, openedAt: time.Now()}
}

func isClosed(c *conn) bool {
	select {
	case <-c.stream.(fakeStream).closed:
		return true
	default:
		return false
	}
}

func TestPoolGivesTheNewestAndDropsTheOldest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const limit = 5
		p, ports := newPool(limit), rapid.Uint16Range(1, 3)
		var idle []*conn // Newest first.
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				idle = slices.Insert(idle, 0, fakeConn(ports.Draw(t, "port")))
				p.put(idle[0], time.Now())
				if len(idle) > limit {
					require.True(t, isClosed(idle[limit]))
					idle = idle[:limit]
				}
			},
			"take": func(t *rapid.T) {
				o := origin{port: ports.Draw(t, "port")}
				var want *conn
				if i := slices.IndexFunc(idle, func(c *conn) bool { return c.origin == o }); i >= 0 {
					want, idle = idle[i], append(idle[:i:i], idle[i+1:]...)
					require.False(t, isClosed(want))
				}
				require.Same(t, want, p.take(o))
			},
		})
		p.close()
		require.Empty(t, p.top)
		for _, c := range idle {
			require.True(t, isClosed(c))
		}
	})
}

func TestPoolClosesIdleOldAndLateConnections(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(10)
		first, second, old := fakeConn(1), fakeConn(2), fakeConn(3)
		p.put(first, time.Now())
		time.Sleep(maxIdleTime - time.Second)
		p.put(second, time.Now())
		time.Sleep(sweepInterval)
		assert.True(t, isClosed(first))
		assert.False(t, isClosed(second))

		time.Sleep(maxConnAge)
		assert.True(t, isClosed(second))
		p.put(old, time.Now())
		assert.True(t, isClosed(old))

		p.close()
		late := fakeConn(4)
		p.put(late, time.Now())
		assert.True(t, isClosed(late))
	})
}
