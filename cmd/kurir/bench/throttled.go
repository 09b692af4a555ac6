package bench

import (
	"context"
	"math"
	"strconv"
	"sync"
	"time"

	"github.com/valyala/fasthttp"
)

// throttledBacklog is each endpoint's: some three times what it may have in flight.
const throttledBacklog = 100

var throttled = scenario{
	name: "throttled", about: "many endpoints answer 429 with one Retry-After",
	duration: 5 * time.Second, size: 200, sizeOf: "endpoints",
	play: onOneRig(playThrottled),
}

func playThrottled(ctx context.Context, g *rig) error {
	// From the first request to any of them, all refuse for as long as they say.
	began := sync.OnceValue(time.Now)
	retryAfter := strconv.Itoa(int(math.Ceil(g.Duration.Seconds())))
	f, err := g.fleet(ctx, "throttled", shape{int64(g.Size), 1}, func(c *fasthttp.RequestCtx) {
		if time.Since(began()) < g.Duration {
			c.SetStatusCode(fasthttp.StatusTooManyRequests)
			c.Response.Header.Set("Retry-After", retryAfter)
		}
	})
	if err != nil {
		return err
	}
	// The worst moment for it: every endpoint has a backlog to send at once.
	if err := f.pileUp(ctx, g.Size*throttledBacklog); err != nil {
		return err
	}

	progress("every endpoint answers 429")
	if err := f.resume(ctx); err != nil {
		return err
	}
	if err := f.drainTo(ctx, 0, 2*g.Duration+patience); err != nil {
		return err
	}
	g.note("deliveries, all arrived", count(f.delivered()))
	g.note("from the first 429 to the last arrival", seconds(time.Since(began())))
	g.judge("attempts a delivery", number(float64(f.requests.Load())/float64(f.delivered())), under(number(1.5)))
	return nil
}
