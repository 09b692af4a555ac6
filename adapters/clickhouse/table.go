package clickhouse

import (
	"context"
	"slices"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/kurirhq/kurir/projections"
)

// table says how rows of type R are inserted. They go a column at a time, as
// typed slices, which spares the driver all boxing and reflection.
type table[R any] struct {
	name    string
	columns []column[R]
	// Rows are sent in blocks of this many, so that the driver reuses small
	// buffers instead of growing large ones. The server joins them into one part.
	block int
}

type column[R any] struct {
	name string
	// appender returns a function that appends rows to dst. Its buffer lasts for one insert.
	appender func(dst driver.BatchColumn) func(rows []R) error
}

func col[R, V any](name string, value func(*R) V) column[R] {
	return column[R]{name, func(dst driver.BatchColumn) func([]R) error {
		var values []V
		return func(rows []R) error {
			values = slices.Grow(values[:0], len(rows))
			for i := range rows {
				values = append(values, value(&rows[i]))
			}
			return dst.Append(values)
		}
	}}
}

// of returns the table as one generation writes to it.
func (t table[R]) of(generation projections.Generation) table[R] {
	t.columns = append(slices.Clip(t.columns), col("generation", func(*R) uint64 { return uint64(generation) }))
	return t
}

// insert returns once the rows are stored. After an error it may still be reading them.
func (t table[R]) insert(ctx context.Context, p *pool, rows []R) error {
	if len(rows) == 0 {
		return nil
	}
	// The driver ignores ctx while it sends a block, which a frozen server would make last for ever.
	sent := make(chan error, 1)
	go func() { sent <- p.use(ctx, func(conn ch.Conn) error { return t.send(ctx, conn, rows) }) }()
	select {
	case err := <-sent:
		return wrap("insert into "+t.name, err)
	case <-ctx.Done():
		return wrap("insert into "+t.name, ctx.Err())
	}
}

func (t table[R]) send(ctx context.Context, conn ch.Conn, rows []R) error {
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.name
	}
	batch, err := conn.PrepareBatch(ctx, "INSERT INTO "+t.name+" ("+strings.Join(names, ", ")+")")
	if err != nil {
		return err
	}
	defer func() { _ = batch.Abort() }() // It does nothing once the batch is sent.

	appenders := make([]func([]R) error, len(t.columns))
	for i, c := range t.columns {
		appenders[i] = c.appender(batch.Column(i))
	}
	for block := range slices.Chunk(rows, t.block) {
		for _, appendColumn := range appenders {
			if err := appendColumn(block); err != nil {
				return err
			}
		}
		if err := batch.Flush(); err != nil {
			return err
		}
	}
	return batch.Send()
}
