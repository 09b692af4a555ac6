package backup

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/kurirhq/kurir/commands/journal"
	"github.com/kurirhq/kurir/domain"
)

var errNotEmpty = errors.New("the log is not empty; import into a new data folder, or an empty EventStoreDB")

// Import fills an empty log, and begins a new epoch there, on hold. If it is
// interrupted, nothing serves the log, and a second run goes on where it stopped.
func (c *Chain) Import(ctx context.Context, log journal.Log) error {
	begun, err := c.begin(ctx, log)
	if err != nil {
		return err
	}
	// The catalog is first, so that a node which is creating a store at this
	// moment either loses to its first append, or wins before anything is written.
	for index := 0; index < len(c.Parts) && err == nil; index++ {
		err = c.fill(ctx, log, index)
	}
	if err == nil {
		err = begun.Finish(ctx, log, domain.TimeOf(time.Now()))
	}
	if err != nil && !errors.Is(err, errNotEmpty) {
		return fmt.Errorf("%w; the import is unfinished: run it again, and it goes on from there", err)
	}
	return err
}

// begin marks an empty log, or finds the mark of an earlier run.
func (c *Chain) begin(ctx context.Context, log journal.Log) (*journal.Import, error) {
	catalog, err := journal.Catalog{}.Sync(ctx, log)
	if err != nil {
		return nil, err
	}
	switch earlier, err := journal.UnfinishedImport(ctx, log, &catalog.Catalog); {
	case err != nil:
		return nil, err
	case earlier != nil && !bytes.Equal(earlier.Source, c.digest()):
		return nil, fmt.Errorf("these are not the exports that were begun with: %w", journal.ErrImportUnfinished)
	case earlier != nil:
		return earlier, nil
	}
	for index := range c.Parts {
		if head, err := log.Head(ctx, streamName(index)); err != nil {
			return nil, err
		} else if head > 0 {
			return nil, errNotEmpty
		}
	}
	begun := &journal.Import{Store: c.Store, Epoch: rand.Text(), Source: c.digest()}
	return begun, begun.Begin(ctx, log)
}

// fill appends what the log lacks of a stream.
func (c *Chain) fill(ctx context.Context, log journal.Log, index int) error {
	head, err := log.Head(ctx, streamName(index))
	if err == nil && index == 0 && head > 0 {
		err = c.checkCatalog(ctx, log)
	}
	if err != nil {
		return err
	}
	p := packer{log: log, next: journal.Append{Stream: streamName(index), Expected: head}}
	err = c.read(index, c.Parts[index].From+domain.Position(head), func(_ domain.Position, r journal.Record) error { return p.add(ctx, r) })
	if err != nil {
		return err
	}
	return p.flush(ctx)
}

// checkCatalog makes sure that what the catalog already has came from an earlier run, not from a node.
func (c *Chain) checkCatalog(ctx context.Context, log journal.Log) error {
	catalog, err := journal.Catalog{}.Sync(ctx, log)
	if err == nil && catalog.Store != c.Store {
		return errNotEmpty
	}
	return err
}
