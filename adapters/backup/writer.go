package backup

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/kurirhq/kurir/commands/journal"
)

// writer lays out an export.
type writer struct {
	to     io.Writer
	sum    hash.Hash
	size   int64
	frame  *zstd.Encoder
	buffer []byte
}

func newWriter(to io.Writer) (_ *writer, err error) {
	w := &writer{to: to, sum: sha256.New()}
	// On one goroutine, at the fastest level: the node has deliveries to make.
	w.frame, err = zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(window))
	if err == nil {
		_, err = fmt.Fprintf(w, signature, version)
	}
	return w, err
}

// Write counts and sums what goes out.
func (w *writer) Write(p []byte) (int, error) {
	w.sum.Write(p)
	w.size += int64(len(p))
	return w.to.Write(p)
}

func (w *writer) record(r journal.Record) error {
	w.buffer = appendRecord(w.buffer[:0], r)
	_, err := w.frame.Write(w.buffer)
	return err
}

func (w *writer) endFrame() error {
	defer w.frame.Reset(w)
	return w.frame.Close()
}

func (w *writer) finish(m Manifest) error {
	manifest, err := json.Marshal(m)
	if err == nil {
		_, err = w.Write(binary.BigEndian.AppendUint32(manifest, uint32(len(manifest))))
	}
	if err == nil {
		_, err = w.to.Write(w.sum.Sum(nil))
	}
	return err
}
