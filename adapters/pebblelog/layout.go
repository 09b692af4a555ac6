package pebblelog

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"github.com/kurirhq/kurir/commands/journal"
)

// A key is the stream's name, a zero byte, and the revision in eight bytes, big-endian.
//
// A value is the record's type, the append's ID, and the record's data. The
// first two each follow a byte that gives their length, and only an append's
// last record has the ID.

func appendKey(b []byte, stream string, r journal.Revision) []byte {
	return binary.BigEndian.AppendUint64(append(append(b, stream...), 0), uint64(r))
}

func revisionOf(key []byte) journal.Revision {
	return journal.Revision(binary.BigEndian.Uint64(key[len(key)-8:]))
}

func appendHeader(b []byte, recordType string, appendID []byte) []byte {
	b = append(append(b, byte(len(recordType))), recordType...)
	return append(append(b, byte(len(appendID))), appendID...)
}

func parseValue(value []byte) (r journal.Record, appendID []byte, err error) {
	var header [2][]byte
	for i := range header {
		if len(value) == 0 || len(value) <= int(value[0]) {
			return r, nil, errors.New("a record of the log is cut short")
		}
		header[i], value = value[1:][:value[0]], value[1:][value[0]:]
	}
	return journal.Record{Type: string(header[0]), Data: value}, header[1], nil
}

// splitByStream ends each table where its stream does. New tables then overlap
// no old one, so a compaction never rewrites what is in place already.
func splitByStream(start []byte) (_ pebble.SpanPolicy, end []byte, _ error) {
	name, _, _ := bytes.Cut(start, []byte{0})
	return pebble.SpanPolicy{}, append(bytes.Clone(name), 1), nil
}
