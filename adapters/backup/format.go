// Package backup copies a store out of a log into a file, and back into an empty log.
//
// An export is a stored format:
//
//	"kurir-export 1\n"
//	a zstd frame for each stream, of records: type's length (1 byte), data's length (4), type, data
//	the manifest, in JSON
//	the manifest's length (4 bytes)
//	the SHA-256 of all the above
//
// Numbers are big-endian. The manifest comes last so that an export can be
// streamed, and can abandon a frame that retention has overtaken.
package backup

import (
	"encoding/binary"
	"errors"
	"io"
	"time"

	"github.com/kurirhq/kurir/commands/journal"
	"github.com/kurirhq/kurir/domain"
)

const (
	signature = "kurir-export %d\n"
	version   = 1

	window      = 4 << 20 // Of compression: several of the largest appends, and all the memory that a reader needs.
	maxManifest = 1 << 20 // Several times that of a store with the most partitions.
)

// Manifest says what an export holds.
type Manifest struct {
	Store       string    `json:"store"`
	Epoch       string    `json:"epoch"`
	StoreFormat int       `json:"store_format"`
	Incremental bool      `json:"incremental"`
	At          time.Time `json:"at"`    // It has all that was acknowledged before this.
	Parts       []Part    `json:"parts"` // The catalog, and then the partitions by number.
}

// Part is a run of whole appends of one stream, and where its frame is.
type Part struct {
	From   domain.Position `json:"from"`
	Until  domain.Position `json:"until"`
	Offset int64           `json:"offset"`
	Length int64           `json:"length"`
}

// Records counts the records in the export.
func (m Manifest) Records() (n uint64) {
	for _, p := range m.Parts {
		n += uint64(p.Until - p.From)
	}
	return n
}

// streamName returns the name of the stream at an index of [Manifest.Parts].
func streamName(index int) string {
	if index == 0 {
		return journal.CatalogStream
	}
	return journal.PartitionStream(index - 1)
}

func appendRecord(b []byte, r journal.Record) []byte {
	b = binary.BigEndian.AppendUint32(append(b, byte(len(r.Type))), uint32(len(r.Data)))
	return append(append(b, r.Type...), r.Data...)
}

func readRecord(r io.Reader) (journal.Record, error) {
	var lengths [5]byte
	if _, err := io.ReadFull(r, lengths[:]); err != nil {
		return journal.Record{}, err
	}
	name, data := int(lengths[0]), binary.BigEndian.Uint32(lengths[1:])
	if data > journal.MaxAppend-2*uint32(name) {
		return journal.Record{}, errors.New("the record is larger than any that a log takes")
	}
	b := make([]byte, name+int(data))
	_, err := io.ReadFull(r, b)
	return journal.Record{Type: string(b[:name]), Data: b[name:]}, err
}
