package eventstore

import (
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"github.com/google/uuid"

	"github.com/kurirhq/kurir/commands/journal"
)

// Append implements [journal.Log].
func (l *Log) Append(ctx context.Context, a journal.Append) error {
	if a.Size() > journal.MaxAppend {
		return journal.ErrTooLarge
	}
	events := eventsOf(a)
	_, err := call(ctx, l.clients, l.appends, func(ctx context.Context, c *esdb.Client) (struct{}, error) {
		return struct{}{}, write(ctx, c, a.Stream, a.Expected, events...)
	})
	if conflicts(err) {
		return journal.ErrConflict
	}
	return err
}

// eventsOf copies the records, since a call may outlive its caller's wait. The
// server knows a retry by its events' IDs, so how they are derived must not change.
func eventsOf(a journal.Append) []esdb.EventData {
	events := make([]esdb.EventData, len(a.Records))
	data := make([]byte, 0, a.Size())
	for i, r := range a.Records {
		data = append(data[len(data):], r.Data...)
		events[i] = esdb.EventData{
			EventID:     uuid.NewSHA1(a.ID, binary.BigEndian.AppendUint32(nil, uint32(i))),
			EventType:   r.Type,
			ContentType: esdb.ContentTypeBinary,
			Data:        data,
		}
	}
	return events
}

// write appends events, of which the first is to get the revision given.
func write(ctx context.Context, c *esdb.Client, stream string, first journal.Revision, events ...esdb.EventData) error {
	var expected esdb.ExpectedRevision = esdb.NoStream{}
	if first > 0 {
		expected = esdb.Revision(uint64(first - 1))
	}
	_, err := c.AppendToStream(ctx, stream, esdb.AppendToStreamOptions{ExpectedRevision: expected}, events...)
	if errors.Is(err, io.EOF) {
		// The call ended while the client was still sending, and the client lost
		// the reason, redirects included. A read meets the same one.
		if _, reason := last(ctx, c, stream); reason != nil {
			return reason
		}
	}
	return err
}
