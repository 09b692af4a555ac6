package commands

import (
	"context"

	"github.com/kurirhq/kurir/commands/journal"
	"github.com/kurirhq/kurir/commands/state"
	"github.com/kurirhq/kurir/domain"
)

// Partition is a stream of facts and the one writer that appends to it.
type Partition struct {
	stream *journal.Stream
	inbox  *inbox
	writer *writer
}

func openPartition(ctx context.Context, cfg *Config, n int) (*Partition, error) {
	stream, err := journal.Open(ctx, cfg.Log, journal.PartitionStream(n))
	if err != nil {
		return nil, err
	}
	recovered, err := state.Recover(ctx, cfg.State, n, cfg.Store.Epoch, stream)
	if err != nil {
		return nil, err
	}
	p := &Partition{stream: stream, inbox: newInbox()}
	p.writer = &writer{
		cfg: cfg, stream: stream, inbox: p.inbox, state: recovered, batch: stream.NewBatch(),
		logger:   cfg.Logger.With("partition", n),
		intake:   map[domain.TenantID]*domain.Bucket{},
		orphaned: map[domain.EndpointID]struct{}{},
	}
	return p, nil
}

// Stream returns the partition's facts, to read and to subscribe to.
func (p *Partition) Stream() *journal.Stream { return p.stream }
