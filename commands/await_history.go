package commands

import (
	"context"

	"github.com/kurirhq/kurir/domain"
)

// AwaitHistory returns once history has all that the partitions had committed
// when it was called, and gives their checkpoints. It serves history's queries.
func (s *Service) AwaitHistory(ctx context.Context, partitions []int) (map[int]domain.Position, error) {
	inputs := make(map[int]struct{}, len(partitions))
	for _, n := range partitions {
		inputs[n] = struct{}{}
	}
	return awaitHistory.atEach(ctx, s, inputs)
}

// It asks the log, not this node, where the stream ends: an owner that has been
// replaced, and does not know it yet, then never gets there.
var awaitHistory = newOp("AwaitHistory", repeatable, func(ctx context.Context, p *Partition, _ struct{}) (domain.Position, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.serving, cancel)()
	at, err := p.stream.End(ctx)
	if err == nil {
		at, err = p.service.history.Await(ctx, p.number, at)
	}
	if err != nil && p.serving.Err() != nil {
		return 0, ErrNotOwner
	}
	return at, err
})
