package bench

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/kurirhq/kurir/cmd/kurir/sandbox"
)

const longestProbeGap = 5 * time.Minute // As long as an open circuit may take to notice.

var outage = scenario{
	name: "outage", about: "an endpoint is down, and then well",
	duration: time.Minute, size: 1000, sizeOf: "deliveries",
	play: onOneRig(playOutage),
}

func playOutage(ctx context.Context, g *rig) error {
	var well atomic.Bool
	f, err := g.fleet(ctx, "outage", shape{1, 1}, func(c *fasthttp.RequestCtx) {
		if !well.Load() {
			c.SetStatusCode(fasthttp.StatusServiceUnavailable)
		}
	})
	if err != nil {
		return err
	}

	progress("the endpoint is down")
	if err := f.fill(ctx, int64(g.Size), 1); err != nil {
		return err
	}
	if err := sandbox.Sleep(ctx, g.Duration); err != nil {
		return err
	}
	g.judge("requests while it was down", count(f.requests.Load()), under(count(200)))

	progress("the endpoint is well; waiting for a probe to find out")
	well.Store(true)
	start := time.Now()
	if err := f.drainTo(ctx, 0, longestProbeGap+patience); err != nil {
		return err
	}
	g.note("from recovery to the last arrival", seconds(time.Since(start)))
	g.judge("deliveries that arrived", count(f.delivered()), atLeast(count(int64(g.Size))))
	return nil
}
