package journal

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/kurirhq/kurir/domain"
)

// Format is the version of what this build stores.
const Format = 1

const catalogStream = "kurir-catalog"

// PartitionStream returns the name of a partition's stream.
func PartitionStream(n int) string { return fmt.Sprintf("kurir-partition-%d", n) }

// Identify returns the fact that created the store. On an empty log it first
// creates one, with the given count of partitions and master key.
func Identify(ctx context.Context, log Log, partitions int, masterKeyID string, now domain.Time) (*domain.StoreCreated, error) {
	catalog, err := Open(ctx, log, catalogStream)
	if err != nil {
		return nil, err
	}
	if batch := catalog.NewBatch(); batch.from == 0 {
		_, err := batch.Add(&domain.StoreCreated{
			Format: Format, Store: rand.Text(), Epoch: rand.Text(),
			Partitions: partitions, MasterKey: masterKeyID, At: now,
		})
		if err == nil {
			err = catalog.Append(ctx, batch)
		}
		if err != nil && !errors.Is(err, ErrConflict) { // On a conflict, another node has just created it.
			return nil, err
		}
	}
	first, err := catalog.read(ctx, 0)
	if err != nil {
		return nil, err
	}
	store, ok := first.facts[0].(*domain.StoreCreated)
	switch {
	case !ok:
		return nil, fmt.Errorf("%s begins with %T, so this is no Kurir store", catalogStream, first.facts[0])
	case store.Format > Format:
		return nil, fmt.Errorf("the store has format %d, and this version of Kurir reads up to %d; run a later one", store.Format, Format)
	case store.MasterKey != masterKeyID:
		return nil, errors.New("the master key is not the one that this store's secrets are encrypted with; pass the right one with --master-key or --master-key-file")
	}
	return store, nil
}
