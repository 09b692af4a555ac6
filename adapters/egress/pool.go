package egress

import (
	"sync"
	"time"
)

const (
	// With a sweep's delay, maxIdleTime stays under the 60 s after which
	// common load balancers drop a connection, some without a word.
	maxIdleTime   = 45 * time.Second
	sweepInterval = 5 * time.Second

	// maxConnAge makes even a busy connection follow a change of DNS.
	maxConnAge = 10 * time.Minute
)

// links place an idle connection in two lists, so that pooling allocates nothing.
type links struct {
	older, newer *conn // Among all.
	below, above *conn // Among those of its origin.
}

// pool holds idle connections. An origin that has none costs nothing.
type pool struct {
	limit int

	mu      sync.Mutex
	top     map[origin]*conn // Each origin's most recently used.
	ring    conn             // Closes the list of all: its newer is the oldest.
	size    int
	sweeper *time.Timer // Nil unless a sweep is due.
	closed  bool
}

func newPool(limit int) *pool {
	p := &pool{limit: limit, top: map[origin]*conn{}}
	p.ring.links = links{older: &p.ring, newer: &p.ring}
	return p
}

// take returns the origin's most recently used connection, or nil. Those that
// a burst left behind thus stay idle, and are swept.
func (p *pool) take(o origin) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.top[o]
	if c != nil {
		p.unlink(c)
	}
	return c
}

// put keeps a connection, in place of the longest idle if the pool is full.
func (p *pool) put(c *conn, now time.Time) {
	if surplus := p.admit(c, now); surplus != nil {
		surplus.close()
	}
}

func (p *pool) admit(c *conn, now time.Time) (surplus *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || now.Sub(c.openedAt) > maxConnAge {
		return c
	}
	c.idleSince = now
	p.link(c)
	if p.sweeper == nil {
		p.sweeper = time.AfterFunc(sweepInterval, p.sweep)
	}
	if p.size > p.limit {
		surplus = p.ring.links.newer
		p.unlink(surplus)
	}
	return surplus
}

// sweep closes the connections that have been idle for too long, or all once the pool is closed.
func (p *pool) sweep() {
	for _, c := range p.expire() {
		c.close()
	}
}

func (p *pool) expire() (expired []*conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.size > 0 {
		oldest := p.ring.links.newer
		if !p.closed && time.Since(oldest.idleSince) < maxIdleTime {
			p.sweeper.Reset(sweepInterval)
			return expired
		}
		p.unlink(oldest)
		expired = append(expired, oldest)
	}
	if p.sweeper != nil {
		p.sweeper.Stop()
		p.sweeper = nil
	}
	return expired
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.sweep()
}

func (p *pool) link(c *conn) {
	newest, top := p.ring.links.older, p.top[c.origin]
	c.links = links{older: newest, newer: &p.ring, below: top}
	newest.links.newer, p.ring.links.older = c, c
	if top != nil {
		top.links.above = c
	}
	p.top[c.origin] = c
	p.size++
}

func (p *pool) unlink(c *conn) {
	l := c.links
	l.older.links.newer, l.newer.links.older = l.newer, l.older
	if l.below != nil {
		l.below.links.above = l.above
	}
	switch {
	case l.above != nil:
		l.above.links.below = l.below
	case l.below != nil:
		p.top[c.origin] = l.below
	default:
		delete(p.top, c.origin)
	}
	c.links = links{}
	p.size--
}
