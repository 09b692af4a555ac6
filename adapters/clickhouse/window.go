package clickhouse

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/kurirhq/kurir/domain"
	"github.com/kurirhq/kurir/projections"
)

const (
	firstWindow = 4 * time.Second // Holds 100,000 deliveries at peak.
	widening    = 16              // Six windows then span 30 days.
)

// extent is what a table holds, replaced versions included.
type extent struct {
	rows           uint64
	oldest, newest domain.Time
}

// extentOf reads no rows: the server knows these figures of every part.
func (r reader) extentOf(ctx context.Context, table string) (extent, error) {
	return first(selection[extent]{
		tables: []string{table},
		sql:    "SELECT count(), min(accepted_at), max(accepted_at) FROM " + table,
		scan: func(rows driver.Rows) (e extent, err error) {
			err = rows.Scan(&e.rows, (*int64)(&e.oldest), (*int64)(&e.newest))
			return e, err
		},
	}.rows(ctx, r.reads, whereGeneration(r.generation), ""))
}

// newestFirst fills a search from ever wider windows of time, going back. One
// query would have to read all of a tenant's rows to tell which are the newest.
func newestFirst[T any](
	ctx context.Context, r reader, table string, search projections.Search,
	find func(window projections.Search) ([]T, error),
) (found []T, err error) {
	held, err := r.extentOf(ctx, table)
	if err != nil || held.rows == 0 {
		return nil, wrap("search "+table, err)
	}
	since, until := max(search.Since, held.oldest), min(search.Until, held.newest+1)
	width := firstWindow
	if held.rows <= r.smallTable {
		width = until.Sub(since)
	}
	for ; since < until && len(found) < search.Limit; width *= widening {
		window := projections.Search{
			Tenant: search.Tenant, Limit: search.Limit - len(found),
			Since: max(since, until.Add(-width)), Until: until,
		}
		more, err := find(window)
		if err != nil {
			return nil, wrap("search "+table, err)
		}
		found, until = append(found, more...), window.Since
	}
	return found, nil
}
