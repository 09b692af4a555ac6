package clickhouse

import (
	"context"
	"fmt"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/kurirhq/kurir/domain"
)

var rowTables = []string{eventRows.name, deliveryRows.name, attemptRows.name}

// Clear empties history. Checkpoints go first, so that none outlives the rows that it vouches for.
func (s *Store) Clear(ctx context.Context) error {
	ctx = anySize(ctx)
	for _, table := range append([]string{"checkpoints"}, rowTables...) {
		if err := s.writes.Exec(ctx, "TRUNCATE TABLE "+table); err != nil {
			return wrap("empty "+table, err)
		}
	}
	return nil
}

// Expire drops the days that ended before a time, which takes milliseconds. The
// day that the time falls in must be rewritten instead, so that is done only
// once it holds a row older still by slack: never, if slack is a day or more.
func (s *Store) Expire(ctx context.Context, before domain.Time, slack time.Duration) error {
	for _, table := range rowTables {
		if err := s.expire(anySize(ctx), table, before, slack); err != nil {
			return wrap("expire "+table, err)
		}
	}
	return nil
}

func (s *Store) expire(ctx context.Context, table string, before domain.Time, slack time.Duration) error {
	for {
		held, err := extentOf(ctx, s.writes, table)
		if err != nil || held.rows == 0 {
			return err
		}
		partition := "PARTITION " + dayOf(held.oldest)
		switch {
		case dayOf(held.oldest) < dayOf(before):
			if err := s.writes.Exec(ctx, "ALTER TABLE "+table+" DROP "+partition); err != nil {
				return err
			}
		case held.oldest < before.Add(-slack):
			// DELETE FROM would only hide the rows.
			return s.writes.Exec(ctx, fmt.Sprintf(
				"ALTER TABLE %s DELETE IN %s WHERE accepted_at < fromUnixTimestamp64Micro(%d) SETTINGS mutations_sync = 1",
				table, partition, int64(before)))
		default:
			return nil
		}
	}
}

// dayOf names the partition that holds a time.
func dayOf(t domain.Time) string { return t.UTC().Format("20060102") }

// anySize lifts the server's refusal to drop more than 50 GB, which a busy day can pass.
func anySize(ctx context.Context) context.Context {
	return ch.Context(ctx, ch.WithSettings(ch.Settings{"max_table_size_to_drop": 0, "max_partition_size_to_drop": 0}))
}
