package commands

import (
	"context"
	"maps"

	"github.com/kurirhq/kurir/domain"
)

// ask runs decide on a tenant's writer, and returns its result once all that it
// recorded, and all that it saw, is committed.
func ask[T any](ctx context.Context, s *Service, tenant domain.TenantHash, decide func(*writer) (T, error)) (T, error) {
	return submit(s.partition(tenant), tenant, decide).wait(ctx)
}

// askAll is ask for every partition at once.
func askAll[T any](ctx context.Context, s *Service, decide func(*writer) ([]T, error)) (all []T, err error) {
	asked := make([]*request[[]T], len(s.partitions))
	for n, p := range s.partitions {
		asked[n] = submit(p, 0, decide)
	}
	for _, r := range asked {
		some, err := r.wait(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, nil
}

// routed is an ID that tells its partition.
type routed interface {
	comparable
	Tenant() domain.TenantHash
}

// askEach looks up IDs, with one request to each partition that has any.
func askEach[K routed, V any](ctx context.Context, s *Service, ids []K, find func(*writer, K) (V, bool, error)) (map[K]V, error) {
	byPartition := map[*Partition][]K{}
	for _, id := range ids {
		p := s.partition(id.Tenant())
		byPartition[p] = append(byPartition[p], id)
	}
	var asked []*request[map[K]V]
	for p, ids := range byPartition {
		asked = append(asked, submit(p, 0, func(w *writer) (map[K]V, error) {
			found := make(map[K]V, len(ids))
			for _, id := range ids {
				if value, ok, err := find(w, id); err != nil {
					return nil, err
				} else if ok {
					found[id] = value
				}
			}
			return found, nil
		}))
	}
	all := make(map[K]V, len(ids))
	for _, r := range asked {
		found, err := r.wait(ctx)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, found)
	}
	return all, nil
}
