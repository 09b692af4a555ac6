package bench

import (
	"context"
	"fmt"
	"time"
)

const bareLimit = 10 * time.Second // The bare sender stores nothing, so it has no more to show later.

var (
	single = throughput("single", "the top rate, with one event a request", 1, 0.25)
	batch  = throughput("batch", "the top rate, with 100 events a request", batchSize, 0.5)
)

// throughput compares Kurir's sustained rate with the bare sender's.
func throughput(name, about string, perRequest int64, wantRatio float64) scenario {
	play := func(ctx context.Context, g *rig) error {
		f, err := g.fleet(ctx, "tenant", shape{int64(g.Size), fanOut}, accept)
		if err != nil {
			return err
		}
		// First, while the server has no compactions to slow it with.
		bare, err := measureBare(ctx, f)
		if err != nil {
			return err
		}
		g.note("bare sender, deliveries", perSecond(bare.rate()))
		g.note("bare sender, CPU a delivery, with its receiver", bare.cpuEach(0))
		return measureKurir(ctx, f, perRequest, bare.rate(), atLeast(number(wantRatio)))
	}
	return scenario{name: name, about: about, duration: 30 * time.Second, size: 100, sizeOf: "tenants", play: onOneRig(play)}
}

func measureBare(ctx context.Context, f *fleet) (window, error) {
	progress("measuring the bare sender")
	senders, err := f.bareSenders()
	if err != nil {
		return window{}, err
	}
	return f.measure(ctx, f.flatOut(senders, 1), min(f.rig.Duration, bareLimit), self())
}

func measureKurir(ctx context.Context, f *fleet, perRequest int64, bareRate float64, ratio target) error {
	progress("measuring Kurir")
	g, before := f.rig, f.delivered()
	engine, err := g.engine()
	if err != nil {
		return err
	}
	serverMemory := watchMemory(ctx, g.server)
	engineMemory := watchMemory(ctx, func() processes { return engine })

	w, err := f.measure(ctx, f.flatOut(f.publishers(perRequest), perRequest), g.Duration, g.server(), engine, self())
	if err != nil {
		return err
	}
	// Before the drain, during which history would catch up unseen.
	last := f.taken.Load() - 1
	behind, err := g.timeHistory(ctx, fmt.Sprintf("/v1/events/%s?tenant_id=%s", appendEventID(nil, last), f.tenant(last)))
	if err != nil {
		return err
	}
	if err := f.drain(ctx); err != nil {
		return err
	}

	g.note("Kurir, deliveries", perSecond(w.rate()))
	g.judge("ratio to the bare sender", number(w.rate()/bareRate), ratio)
	g.note("CPU a delivery, server", w.cpuEach(0))
	g.note("CPU a delivery, engine", w.cpuEach(1))
	g.note("CPU a delivery, generator and receiver", w.cpuEach(2))
	g.note("peak memory, server", serverMemory())
	g.note("peak memory, engine", engineMemory())
	g.note("acceptance to first attempt, p50", millis(f.latency.percentile(50)))
	g.note("acceptance to first attempt, p99", millis(f.latency.percentile(99)))
	g.note("history behind at the end", millis(behind))
	g.note("events refused, and published again", count(f.refusals.Load()))
	g.note("deliveries acknowledged, all arrived", count(f.delivered()-before))
	g.note("duplicates", count(f.requests.Load()-f.delivered()))
	return nil
}
