package backup

import (
	"context"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/commands/commandstest"
	"github.com/kurirhq/kurir/commands/journal"
	"github.com/kurirhq/kurir/domain"
)

// golden was written by format 1. Never replace it: every later version must read it.
const golden = "testdata/format-1.kurir"

func TestTheFirstFormatIsStillRead(t *testing.T) {
	s := restore(t, open(t, golden))

	origin, _ := s.stream.Origin()
	assert.Equal(t, []domain.Position{2, 6}, []domain.Position{origin, s.stream.Head()})
	event, err := s.stream.Event(t.Context(), 4)
	require.NoError(t, err)
	assert.Equal(t, "777", string(event.Data))
}

func TestAnyChangedOrMissingByteIsNoticed(t *testing.T) {
	whole, err := os.ReadFile(golden)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "export")
	for i := range whole {
		changed := slices.Clone(whole)
		changed[i] ^= 1
		for _, content := range [][]byte{changed, whole[:i]} {
			require.NoError(t, os.WriteFile(path, content, 0o600))
			_, err := Open(path)
			require.Error(t, err, "at byte %d", i)
		}
	}
}

func TestIncrementsMayComeInAnyOrderAndOverlap(t *testing.T) {
	s := newStore(t)
	s.write(2, 10)
	s.cut()
	whole := s.export("")
	s.write(5, 400<<10)
	first := s.export(whole.Cursor())
	s.write(manyAppends, 10)
	second, both := s.export(first.Cursor()), s.export(whole.Cursor())

	for _, files := range [][]*File{{second, whole, first}, {both, whole}, {first, both, second, whole, first}} {
		restored := restore(t, files...)
		require.Equal(t, s.records(), restored.records())
		assert.Equal(t, s.stream.Head(), restored.stream.Head())
		// Its revisions now differ from its positions.
		require.Equal(t, s.records(), restore(t, restored.export("")).records())
	}
}

// manyAppends take more than one read to copy.
const manyAppends = 600

// cutting runs a function before a read that is not of a stream's beginning.
type cutting struct {
	journal.Log
	cut func()
}

func (l *cutting) Read(ctx context.Context, stream string, from journal.Revision, limit int) iter.Seq2[journal.Stored, error] {
	if from > manyAppends && l.cut != nil {
		l.cut()
		l.cut = nil
	}
	return l.Log.Read(ctx, stream, from, limit)
}

func TestACutMayOvertakeAnExport(t *testing.T) {
	s := newStore(t)
	s.write(manyAppends, 10)
	s.log = &cutting{s.log, s.cut}
	whole := s.export("")
	assert.Len(t, s.records(), 2)
	assert.Equal(t, s.records(), restore(t, whole).records())

	s.write(1, 10)
	s.log = &cutting{s.log, s.cut}
	_, err := s.tryExport(whole.Cursor())
	require.ErrorIs(t, err, errCutPast)
}

func TestAnIncrementIsOfOneStoreAndEpoch(t *testing.T) {
	s := newStore(t)
	whole := s.export("")
	for why, try := range map[string]struct {
		store
		since string
	}{
		"another store":          {newStore(t), whole.Cursor()},
		"another epoch":          {restore(t, whole), whole.Cursor()},
		"not the cursor":         {s, "yesterday"},
		"than the log has; take": {s, whole.Cursor() + "9"},
	} {
		_, err := try.tryExport(try.since)
		assert.ErrorContains(t, err, why)
	}
}

func TestWhatCannotBeRestoredIsRefused(t *testing.T) {
	s := newStore(t)
	s.write(1, 10)
	whole := s.export("")
	s.write(1, 10)
	first := s.export(whole.Cursor())
	s.write(1, 10)
	second := s.export(first.Cursor())
	other, restored := newStore(t), restore(t, whole)
	newer := *whole
	newer.StoreFormat++
	torn := *whole
	torn.Parts = slices.Clone(torn.Parts)
	torn.Parts[1].Until--
	unknown := journal.Record{Type: "EventForetold", Data: s.records()[1].Data}
	require.NoError(t, s.log.Append(t.Context(), journal.Append{Stream: journal.PartitionStream(0), Expected: 6, Records: []journal.Record{unknown}}))

	for why, files := range map[string][]*File{
		"an increment is missing": {whole, second},
		"only increments":         {first, second},
		"both whole":              {whole, whole},
		"another store":           {whole, other.export(other.export("").Cursor())},
		"another epoch":           {whole, restored.export(restored.export("").Cursor())},
		"run a later one":         {&newer},
		"middle of an append":     {&torn},
		"is unknown":              {whole, first, second, s.export(second.Cursor())},
	} {
		_, err := Verify(t.Context(), files)
		assert.ErrorContains(t, err, why)
	}
	assert.ErrorIs(t, verified(t, whole).Import(t.Context(), other.log), errNotEmpty)
	assert.ErrorIs(t, verified(t, whole).Import(t.Context(), restored.log), errNotEmpty)
}

func TestAnInterruptedImportIsNoStoreAndGoesOn(t *testing.T) {
	s := newStore(t)
	s.write(1, 10)
	s.cut()
	s.write(5, 400<<10)
	chain, other := verified(t, s.export("")), verified(t, newStore(t).export(""))

	for allowed := 1; ; allowed++ {
		log, left := &commandstest.FaultyLog{Log: emptyLog(t)}, allowed
		log.Inject(func(_ journal.Append, write func() error) error {
			if left--; left < 0 {
				return errors.New("the power failed")
			}
			return write()
		})
		if chain.Import(t.Context(), log) == nil {
			require.Greater(t, allowed, 4)
			return
		}
		log.Inject(nil)

		_, err := journal.Identify(t.Context(), log, 2, masterKey, 1)
		require.ErrorIs(t, err, journal.ErrImportUnfinished)
		_, err = Prepare(t.Context(), log, "")
		require.ErrorIs(t, err, journal.ErrImportUnfinished)
		require.ErrorIs(t, other.Import(t.Context(), log), journal.ErrImportUnfinished)

		require.NoError(t, chain.Import(t.Context(), log))
		require.Equal(t, s.records(), openStore(t, log).records())
	}
}

func TestAStoreThatIsCreatedAsAnImportBeginsIsLeftAlone(t *testing.T) {
	s := newStore(t)
	s.write(1, 10)
	log := &commandstest.FaultyLog{Log: emptyLog(t)}
	log.Inject(func(_ journal.Append, write func() error) error {
		log.Inject(nil)
		openStore(t, log)
		return write()
	})

	require.ErrorIs(t, verified(t, s.export("")).Import(t.Context(), log), errNotEmpty)
	assert.Empty(t, openStore(t, log).records())
}
