package graph

import (
	"context"

	"github.com/kurirhq/kurir/commands"
	"github.com/kurirhq/kurir/graph/generated"
)

func (q queries) Status(ctx context.Context) (*generated.Status, error) {
	return result(showStatus)(q.service.Status(ctx, callerOf(ctx)))
}

func (m mutations) Hold(ctx context.Context) (*generated.Hold, error) { return m.setHold(ctx, true) }

func (m mutations) Release(ctx context.Context) (*generated.Hold, error) {
	return m.setHold(ctx, false)
}

func (m mutations) setHold(ctx context.Context, held bool) (*generated.Hold, error) {
	if err := m.service.SetHold(ctx, callerOf(ctx), held); err != nil {
		return nil, err
	}
	return &generated.Hold{Held: held}, nil
}

func showStatus(s commands.Status) *generated.Status {
	shown := &generated.Status{Store: s.Store, Held: s.Held, Nodes: each(showNode)(s.Nodes)}
	for number, p := range s.Partitions {
		owner, standbys := s.Holders(number)
		partition := &generated.Partition{Number: number, Owner: nullable(owner), Standbys: standbys}
		if p.Answered {
			partition.Position = bigInt(int64(p.Position))
			partition.DispatchBehindMs = bigInt(p.DispatchBehind.Milliseconds())
			partition.HistoryBehindRecords = bigInt(int64(p.HistoryBehind))
		}
		shown.Partitions = append(shown.Partitions, partition)
	}
	return shown
}

func showNode(n commands.Node) *generated.ClusterNode {
	return &generated.ClusterNode{Address: n.Address, Leaving: n.Leaving, Owns: n.Owns, Follows: n.Follows}
}
