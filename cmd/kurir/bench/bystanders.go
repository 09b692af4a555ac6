package bench

import (
	"context"
	"time"
)

const bystanderRate = 100 // Events a second.

// bystanders are healthy tenants with modest traffic, who should not notice what others do.
type bystanders struct{ *fleet }

// felt is what they went through, at the 99th percentile.
type felt struct {
	firstAttempt time.Duration
	publishing   time.Duration // Shows what the other cannot: a wait, or a refusal, before intake.
}

// bystanders returns them warmed up.
func (g *rig) bystanders(ctx context.Context) (bystanders, error) {
	f, err := g.fleet(ctx, "healthy", shape{100, fanOut}, accept)
	if err != nil {
		return bystanders{}, err
	}
	b := bystanders{f}
	_, err = b.through(ctx, wait(g.WarmUp))
	return b, err
}

// through publishes for as long as something goes on. Every event of that time
// counts, however late it arrives.
func (b bystanders) through(ctx context.Context, goingsOn func(context.Context) error) (felt, error) {
	b.latency.reset()
	b.publishing.reset()
	if err := b.steady(bystanderRate).during(ctx, goingsOn); err != nil {
		return felt{}, err
	}
	err := b.drain(ctx)
	return felt{b.latency.percentile(99), b.publishing.percentile(99)}, err
}
