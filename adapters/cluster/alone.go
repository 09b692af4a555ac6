package cluster

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/kurirhq/kurir/commands"
)

// Alone is the only node of a store, as that of an embedded log is. It implements [commands.Cluster].
type Alone struct {
	address    string
	own        Own
	partitions []*commands.Partition
}

// ClaimAll recovers and claims every partition. It uses the Service, Partitions, Own and Address of cfg.
func ClaimAll(ctx context.Context, cfg Config) (*Alone, error) {
	a := &Alone{address: cfg.Address, own: cfg.Own, partitions: make([]*commands.Partition, cfg.Partitions)}
	g, ctx := errgroup.WithContext(ctx)
	for n := range a.partitions {
		g.Go(func() error {
			standby, err := cfg.Service.Recover(ctx, n)
			if err == nil {
				a.partitions[n], err = standby.Claim(ctx, cfg.Address)
			}
			return err
		})
	}
	return a, g.Wait()
}

// Run owns the partitions until ctx ends, or one fails: no other node could take it.
func (a *Alone) Run(ctx context.Context) error {
	g, ctx := errgroup.WithContext(ctx)
	for _, p := range a.partitions {
		g.Go(func() error { return a.own(ctx, p) })
	}
	return g.Wait()
}

// Forward implements [commands.Cluster].
func (*Alone) Forward(context.Context, int, []byte) ([]byte, error) { return nil, commands.ErrNotOwner }

// Nodes implements [commands.Cluster].
func (a *Alone) Nodes() []commands.Node {
	node := commands.Node{Address: a.address}
	for n := range a.partitions {
		node.Owns = append(node.Owns, n)
	}
	return []commands.Node{node}
}

// Err implements [commands.Cluster].
func (*Alone) Err() error { return nil }
