package bench

import (
	"context"
	"time"
)

var flood = scenario{
	name: "flood", about: "healthy tenants beside one that publishes flat out",
	size: 1_000_000, sizeOf: "events",
	play: onOneRig(playFlood),
}

func playFlood(ctx context.Context, g *rig) error {
	flooder, err := g.fleet(ctx, "flood", shape{1, fanOut}, accept)
	if err != nil {
		return err
	}
	healthy, err := g.bystanders(ctx)
	if err != nil {
		return err
	}

	// Each phase is judged alone, so that a long, calm one cannot hide the other.
	for _, phase := range []struct {
		name string
		work func(context.Context) error
	}{
		{"publishing the flood", func(ctx context.Context) error { return flooder.fill(ctx, int64(g.Size), batchSize) }},
		{"delivering the rest", flooder.drain},
	} {
		progress(phase.name)
		start := time.Now()
		others, err := healthy.through(ctx, phase.work)
		if err != nil {
			return err
		}
		g.note(phase.name+": took", seconds(time.Since(start)))
		g.judge(phase.name+": others' p99 to first attempt", millis(others.firstAttempt), under(millis(time.Second)))
		g.judge(phase.name+": others' p99 to publish", millis(others.publishing), under(millis(time.Second)))
	}
	g.note("the flood's events refused, and published again", count(flooder.refusals.Load()))
	g.note("the flood's deliveries, all arrived", count(flooder.delivered()))
	return nil
}
