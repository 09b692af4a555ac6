package eventstore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"

	"github.com/kurirhq/kurir/commands/journal"
)

// Truncate implements [journal.Log]. The space is freed by the server's next scavenge.
func (l *Log) Truncate(ctx context.Context, stream string, before journal.Revision) error {
	if head, err := l.Head(ctx, stream); err != nil || before == 0 {
		return err
	} else if before >= head {
		return fmt.Errorf("cannot truncate %s before revision %d: its last record must stay", stream, before)
	}
	_, err := call(ctx, l.clients, l.appends, func(ctx context.Context, c *esdb.Client) (struct{}, error) {
		for {
			// A conflict is someone else's change to the metadata, which must be kept too.
			if err := raiseCut(ctx, c, "$$"+stream, before); !conflicts(err) {
				return struct{}{}, err
			}
		}
	})
	return err
}

// raiseCut raises $tb in a metadata stream. It handles the document as raw JSON:
// the client's type for it rewrites what it knows, and hides the revision that it read.
func raiseCut(ctx context.Context, c *esdb.Client, metastream string, before journal.Revision) error {
	current, err := last(ctx, c, metastream)
	if err != nil {
		return err
	}
	var next journal.Revision
	var old struct {
		Before journal.Revision `json:"$tb"`
	}
	var document map[string]json.RawMessage
	if current != nil {
		next = current.Revision + 1
	}
	if current != nil && len(current.Data) > 0 {
		if err := errors.Join(json.Unmarshal(current.Data, &old), json.Unmarshal(current.Data, &document)); err != nil {
			return fmt.Errorf("read the metadata in %s: %w", metastream, err)
		}
	}
	if old.Before >= before {
		return nil
	}
	if document == nil {
		document = map[string]json.RawMessage{}
	}
	document["$tb"] = fmt.Append(nil, uint64(before))
	data, err := json.Marshal(document)
	if err != nil {
		return err
	}
	return write(ctx, c, metastream, next, esdb.EventData{EventType: "$metadata", ContentType: esdb.ContentTypeJson, Data: data})
}
