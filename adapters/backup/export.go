package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/kurirhq/kurir/commands/journal"
	"github.com/kurirhq/kurir/domain"
)

// maxCuts is how often retention may overtake the copy of one stream. By default
// it cuts once a day, so a copy that loses this often is too slow ever to finish.
const maxCuts = 5

var errCutPast = domain.Conflict("export_too_old", "since", "retention has cut the log past the end of the earlier export; take a whole export")

// Export is an export that is ready to be written. The log may be in use meanwhile.
type Export struct {
	log     journal.Log
	catalog journal.Catalog
	since   []domain.Position // By stream; nil for a whole export.
}

// Prepare makes every refusal that can be made before the first byte. With the
// [Manifest.Cursor] of an earlier export, it prepares an increment.
func Prepare(ctx context.Context, log journal.Log, since string) (*Export, error) {
	catalog, err := journal.Catalog{}.Sync(ctx, log)
	if err == nil {
		err = journal.CheckWhole(ctx, log, &catalog.Catalog)
	}
	if err != nil {
		return nil, err
	} else if catalog.Format == 0 {
		return nil, errors.New("the log holds no store")
	}
	e := &Export{log: log, catalog: catalog}
	if since == "" {
		return e, nil
	}
	if e.since, err = parseCursor(since, catalog); err != nil {
		return nil, err
	}
	for index := range e.since {
		if _, _, err := e.open(ctx, index); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// Write writes the export. After an error, what it wrote lacks its checksum, and so passes for nothing.
func (e *Export) Write(ctx context.Context, to io.Writer) error {
	m := Manifest{Store: e.catalog.Store, Epoch: e.catalog.Epoch, StoreFormat: e.catalog.Format, Incremental: e.since != nil, At: time.Now().UTC()}
	w, err := newWriter(to)
	if err != nil {
		return err
	}
	// No fact depends on another stream, so the streams need not end at one instant.
	for index := range 1 + e.catalog.Partitions {
		part, err := e.copy(ctx, w, index)
		// Retention does not wait for an export. The stream is whole from its new
		// origin, so start it again; for an increment, open refuses.
		for cuts := 1; errors.Is(err, journal.ErrCut) && cuts < maxCuts; cuts++ {
			part, err = e.copy(ctx, w, index)
		}
		if err != nil {
			return err
		}
		m.Parts = append(m.Parts, part)
	}
	return w.finish(m)
}

func (e *Export) copy(ctx context.Context, w *writer, index int) (Part, error) {
	stream, from, err := e.open(ctx, index)
	if err != nil {
		return Part{}, err
	}
	part := Part{From: from, Offset: w.size}
	part.Until, err = stream.Copy(ctx, from, w.record)
	if err := w.endFrame(); err != nil {
		return Part{}, err
	}
	part.Length = w.size - part.Offset
	return part, err
}

// open returns a stream as it is now, and where its copy begins.
func (e *Export) open(ctx context.Context, index int) (*journal.Stream, domain.Position, error) {
	stream, err := journal.Open(ctx, e.log, streamName(index))
	if err != nil {
		return nil, 0, err
	}
	switch origin, _ := stream.Origin(); {
	case e.since == nil:
		return stream, origin, nil
	case e.since[index] < origin:
		return nil, 0, errCutPast
	case e.since[index] > stream.Head():
		return nil, 0, mismatch(fmt.Sprintf("the earlier export has more of %s than the log has", streamName(index)))
	}
	return stream, e.since[index], nil
}
