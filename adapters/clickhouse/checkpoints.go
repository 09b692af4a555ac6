package clickhouse

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/kurirhq/kurir/domain"
	"github.com/kurirhq/kurir/projections"
)

// Source returns whose history the database holds, or zero if nobody's.
func (s *Store) Source(ctx context.Context) (source projections.Source, err error) {
	err = s.writes.QueryRow(ctx, "SELECT store_id, epoch, retention_ns FROM source FINAL").
		Scan(&source.StoreID, &source.Epoch, (*int64)(&source.Retention))
	if errors.Is(err, sql.ErrNoRows) || hasCode(err, unknownDatabase) || hasCode(err, unknownTable) {
		return projections.Source{}, nil
	}
	return source, wrap("reach ClickHouse", err)
}

// SaveSource claims the database, and gives the views their retention.
func (s *Store) SaveSource(ctx context.Context, source projections.Source) error {
	return table[projections.Source]{name: "source", block: 1, columns: []column[projections.Source]{
		col("store_id", func(s *projections.Source) string { return s.StoreID }),
		col("epoch", func(s *projections.Source) string { return s.Epoch }),
		col("retention_ns", func(s *projections.Source) int64 { return int64(s.Retention) }),
	}}.insert(ctx, s.writes, []projections.Source{source})
}

// Checkpoints returns those of an epoch.
func (s *Store) Checkpoints(ctx context.Context, epoch string) (projections.Checkpoints, error) {
	checkpoints := projections.Checkpoints{}
	var stored []struct {
		Partition uint32 `ch:"log_partition"`
		Position  uint64 `ch:"position"`
	}
	err := s.writes.Select(ctx, &stored,
		"SELECT log_partition, position FROM checkpoints FINAL WHERE epoch = {epoch:String}", ch.Named("epoch", epoch))
	for _, c := range stored {
		checkpoints[int(c.Partition)] = domain.Position(c.Position)
	}
	return checkpoints, wrap("read checkpoints", err)
}

// SaveCheckpoints moves the given partitions' checkpoints forward, and leaves the others.
func (s *Store) SaveCheckpoints(ctx context.Context, epoch string, checkpoints projections.Checkpoints) error {
	return table[int]{name: "checkpoints", block: len(checkpoints), columns: []column[int]{
		col("epoch", func(*int) string { return epoch }),
		col("log_partition", func(partition *int) uint32 { return uint32(*partition) }),
		col("position", func(partition *int) uint64 { return uint64(checkpoints[*partition]) }),
	}}.insert(ctx, s.writes, slices.Collect(maps.Keys(checkpoints)))
}
