package bench

import (
	"context"
	"time"
)

var backlog = scenario{
	name: "backlog", about: "deliveries wait on paused endpoints, through a restart",
	size: 5_000_000, sizeOf: "deliveries",
	play: onOneRig(playBacklog),
}

func playBacklog(ctx context.Context, g *rig) error {
	f, err := g.fleet(ctx, "tenant", shape{100, fanOut}, accept)
	if err != nil {
		return err
	}
	peak, limit := watchMemory(ctx, g.server), under(megabytes(512e6))

	progress("building the backlog")
	if err := f.pileUp(ctx, g.Size); err != nil {
		return err
	}
	g.note("deliveries waiting", count(f.undelivered()))
	g.judge("server's peak memory, building it", peak(), limit)

	progress("restarting")
	peak = watchMemory(ctx, g.server)
	start := time.Now()
	if err := g.box.Restart(ctx); err != nil {
		return err
	}
	g.judge("restart, from SIGTERM to ready", seconds(time.Since(start)), under(seconds(10*time.Second)))

	progress("draining")
	start = time.Now()
	if err := f.resume(ctx); err != nil {
		return err
	}
	if err := f.drain(ctx); err != nil {
		return err
	}
	took := time.Since(start)
	g.judge("server's peak memory, restarting and draining", peak(), limit)
	g.note("drain, took", seconds(took))
	g.note("drain, deliveries", perSecond(float64(f.delivered())/took.Seconds()))
	g.judge("deliveries that arrived", count(f.delivered()), atLeast(count(int64(g.Size))))
	return nil
}
