package backup

import (
	"bytes"
	"io"
	"log/slog"
	"math"
	"path/filepath"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/adapters/pebblelog"
	"github.com/kurirhq/kurir/commands/journal"
	"github.com/kurirhq/kurir/domain"
)

const masterKey = "0123abcd"

func emptyLog(t *testing.T) journal.Log {
	t.Helper()
	log, err := pebblelog.Open(vfs.NewMem(), "log", slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, log.Close()) })
	return log
}

// store has two partitions, of which the second stays empty.
type store struct {
	t      *testing.T
	log    journal.Log
	stream *journal.Stream
}

func newStore(t *testing.T) store {
	t.Helper()
	return openStore(t, emptyLog(t))
}

func openStore(t *testing.T, log journal.Log) store {
	t.Helper()
	_, err := journal.Identify(t.Context(), log, 2, masterKey, 1)
	require.NoError(t, err)
	stream, err := journal.Open(t.Context(), log, journal.PartitionStream(0))
	require.NoError(t, err)
	return store{t, log, stream}
}

// write makes n appends of two records, with a payload of a size.
func (s store) write(n, size int) {
	s.t.Helper()
	for range n {
		event := &domain.EventAccepted{Event: domain.Event{ID: "evt_1", Data: bytes.Repeat([]byte("7"), size)}}
		require.NoError(s.t, s.stream.Commit(s.t.Context(), event, &domain.PartitionClaimed{Node: "a"}))
	}
}

// cut drops all that was written.
func (s store) cut() {
	s.t.Helper()
	ended := domain.RestatementEnded{From: s.stream.Head(), At: 2}
	require.NoError(s.t, s.stream.Commit(s.t.Context(), &domain.RestatementBegan{At: ended.At}, &ended))
	require.NoError(s.t, s.stream.Cut(s.t.Context(), ended))
}

func (s store) tryExport(since string) (*File, error) {
	e, err := Prepare(s.t.Context(), s.log, since)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(s.t.TempDir(), "export")
	if _, err := Save(path, func(w io.Writer) error { return e.Write(s.t.Context(), w) }); err != nil {
		require.NoFileExists(s.t, path)
		return nil, err
	}
	return open(s.t, path), nil
}

func (s store) export(since string) *File {
	s.t.Helper()
	f, err := s.tryExport(since)
	require.NoError(s.t, err)
	return f
}

// records returns what the first partition holds.
func (s store) records() (all []journal.Record) {
	s.t.Helper()
	for r, err := range s.log.Read(s.t.Context(), journal.PartitionStream(0), 0, math.MaxInt) {
		require.NoError(s.t, err)
		all = append(all, journal.Record{Type: r.Type, Data: bytes.Clone(r.Data)})
	}
	return all
}

func open(t *testing.T, path string) *File {
	t.Helper()
	f, err := Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, f.Close()) })
	return f
}

func verified(t *testing.T, files ...*File) *Chain {
	t.Helper()
	chain, err := Verify(t.Context(), files)
	require.NoError(t, err)
	return chain
}

func restore(t *testing.T, files ...*File) store {
	t.Helper()
	log := emptyLog(t)
	require.NoError(t, verified(t, files...).Import(t.Context(), log))
	return openStore(t, log)
}
