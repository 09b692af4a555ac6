package bench

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/kurirhq/kurir/cmd/kurir/sandbox"
)

// leastHang takes in the first timeouts, at 10 s, and the attempts that follow them.
const leastHang = 12 * time.Second

// hangingRate is how many more deliveries a second the hanging endpoints get: five times as many as the healthy.
const hangingRate = 2000

var hanging = scenario{
	name: "hanging", about: "healthy tenants beside endpoints that never answer",
	duration: 25 * time.Second, size: 100, sizeOf: "backlog of each",
	play: func(ctx context.Context, r *run) error {
		for _, c := range []hangingCase{
			{"50 hanging endpoints", shape{1, 50}},
			{"2,000 hanging endpoints", shape{1, 2000}},
			{"200 hanging tenants", shape{200, fanOut}},
		} {
			// A server each, so that no case inherits another's backlog.
			if err := r.onRig(ctx, c.play); err != nil {
				return err
			}
		}
		return nil
	},
}

type hangingCase struct {
	name string
	shape
}

func (c hangingCase) play(ctx context.Context, g *rig) error {
	var attempts atomic.Int64
	url, err := g.box.Hang(ctx, &attempts)
	if err != nil {
		return err
	}
	stuck := g.newFleet("hanging", c.shape)
	if err := stuck.register(ctx, url); err != nil {
		return err
	}
	healthy, err := g.bystanders(ctx)
	if err != nil {
		return err
	}

	progress("measuring healthy tenants alone")
	alone, err := healthy.through(ctx, wait(g.Duration))
	if err != nil {
		return err
	}
	// Beforehand, since publishing it all at once is a flood, which has a scenario of its own.
	progress("piling up a backlog")
	if err := errors.Join(stuck.pileUp(ctx, len(stuck.endpoints)*g.Size), sandbox.Sleep(ctx, g.WarmUp)); err != nil {
		return err
	}
	progress("measuring them beside " + c.name)
	beside, err := healthy.through(ctx, func(ctx context.Context) error {
		return stuck.steady(hangingRate/int(c.fanOut)).during(ctx, func(ctx context.Context) error {
			return errors.Join(stuck.resume(ctx), sandbox.Sleep(ctx, max(g.Duration, leastHang)))
		})
	})
	if err != nil {
		return err
	}

	g.note(c.name+": their backlog", count(stuck.undelivered()))
	g.note(c.name+": attempts that hung", count(attempts.Load()))
	g.note(c.name+": healthy p99 alone", millis(alone.firstAttempt))
	g.judge(c.name+": healthy p99 beside them", millis(beside.firstAttempt), atMost(millis(2*alone.firstAttempt+20*time.Millisecond)))
	g.note(c.name+": healthy p99 to publish", millis(beside.publishing))
	return nil
}
