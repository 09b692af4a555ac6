package bench

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	heavyWeight = 3
	answerTime  = 10 * time.Millisecond

	// A quarter of what either tenant's endpoints would take, and at most 3,200
	// deliveries a second: slots are what is scarce, not CPU.
	scarceSlots = "--max-in-flight=32"
)

var weights = scenario{
	name: "weights", about: "two backlogs compete, with weights 3 and 1",
	size: 30_000, sizeOf: "deliveries of each",
	play: onOneRig(playWeights, scarceSlots),
}

func playWeights(ctx context.Context, g *rig) error {
	progress("building two backlogs")
	heavy, err := g.contender(ctx, "heavy", heavyWeight)
	if err != nil {
		return err
	}
	light, err := g.contender(ctx, "light", 1)
	if err != nil {
		return err
	}

	progress("measuring their shares")
	if err := together(ctx, []*fleet{heavy, light}, func(ctx context.Context, f *fleet) error { return f.resume(ctx) }); err != nil {
		return err
	}
	// The first and last tenths are left out: there, one may have the node to itself.
	tenth := int64(g.Size / 10)
	if err := heavy.drainTo(ctx, 9*tenth, patience); err != nil {
		return err
	}
	heavyBefore, lightBefore := heavy.delivered(), light.delivered()
	if err := heavy.drainTo(ctx, tenth, patience); err != nil {
		return err
	}
	heavyShare, lightShare := heavy.delivered()-heavyBefore, light.delivered()-lightBefore

	g.note("deliveries at weight 3", count(heavyShare))
	g.note("deliveries at weight 1", count(lightShare))
	g.judge("ratio", number(float64(heavyShare)/float64(max(lightShare, 1))), within(10, number(heavyWeight)))
	return together(ctx, []*fleet{heavy, light}, func(ctx context.Context, f *fleet) error { return f.drain(ctx) })
}

// contender returns a tenant whose backlog waits on paused endpoints.
func (g *rig) contender(ctx context.Context, name string, weight int) (*fleet, error) {
	f, err := g.fleet(ctx, name, shape{1, fanOut}, func(c *fasthttp.RequestCtx) {
		time.Sleep(answerTime)
		accept(c)
	})
	if err != nil {
		return nil, err
	}
	if _, err := g.box.Do(ctx, http.MethodPatch, "/v1/tenants/"+f.tenant(0), fmt.Appendf(nil, `{"weight":%d}`, weight)); err != nil {
		return nil, err
	}
	return f, f.pileUp(ctx, g.Size)
}
