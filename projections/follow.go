package projections

import (
	"context"
	"errors"
	"fmt"

	"github.com/kurirhq/kurir/domain"
)

// partitionCommit is a commit, with what projecting it needs to know of its feed.
type partitionCommit struct {
	domain.Commit
	partition int
	cutBefore domain.Time // Events accepted before this are no longer in the log.
}

// follow passes on a partition's commits until ctx ends. It retries on its
// own, so that one unreadable partition does not hold up the others.
func (p *Projector) follow(ctx context.Context, partition int, from domain.Position, commits chan<- partitionCommit) {
	feed, job := p.feeds[partition], job(fmt.Sprintf("read partition %d", partition))
	p.persist(ctx, job, func() error {
		origin, cutBefore := feed.Origin()
		if from = max(from, origin); from >= feed.Head() {
			p.troubles.clear(job)
		}
		start := from
		for commit, err := range feed.Subscribe(ctx, from) {
			if err != nil {
				return err
			}
			if from == start {
				p.troubles.clear(job)
			}
			select {
			case commits <- partitionCommit{commit, partition, cutBefore}:
				from = commit.Next
			case <-ctx.Done():
				return nil
			}
		}
		return errors.New("the subscription ended")
	})
}
