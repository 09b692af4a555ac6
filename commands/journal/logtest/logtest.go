// Package logtest is the conformance suite of [journal.Log]. Every adapter passes it.
package logtest

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/commands/journal"
)

// Run tests an adapter. open returns a log, and a function that closes it and
// opens the same store again. The store need not be empty.
func Run(t *testing.T, open func(*testing.T) (log journal.Log, reopen func() journal.Log)) {
	for name, test := range map[string]func(*subject){
		"a stream that does not exist is empty":         missingStream,
		"records come back in order, byte for byte":     roundTrip,
		"streams do not mix":                            separateStreams,
		"a wrong expected revision writes nothing":      wrongRevision,
		"of rival writers exactly one wins":             rivals,
		"an append that is tried again is written once": retried,
		"an append can be 1 MiB and no more":            sizeLimit,
		"a subscription catches up and then waits":      catchUp,
		"a subscription misses nothing under load":      subscribeWhileWriting,
		"truncation hides records and keeps revisions":  truncation,
		"appends and truncation outlast a restart":      restart,
	} {
		t.Run(name, func(t *testing.T) {
			log, reopen := open(t)
			test(&subject{T: t, log: log, reopen: reopen, stream: "test-" + rand.Text()})
		})
	}
}

type subject struct {
	*testing.T
	log    journal.Log
	reopen func() journal.Log
	stream string
}

func (s *subject) newAppend(expected journal.Revision, data ...string) journal.Append {
	a := journal.Append{Stream: s.stream, Expected: expected}
	rand.Read(a.ID[:])
	for _, d := range data {
		a.Records = append(a.Records, journal.Record{Type: "Note", Data: []byte(d)})
	}
	return a
}

func (s *subject) append(expected journal.Revision, data ...string) {
	s.Helper()
	require.NoError(s, s.log.Append(s.Context(), s.newAppend(expected, data...)))
}

func (s *subject) head() journal.Revision {
	s.Helper()
	head, err := s.log.Head(s.Context(), s.stream)
	require.NoError(s, err)
	return head
}

func (s *subject) read(from journal.Revision, limit int) (got []string) {
	s.Helper()
	for r, err := range s.log.Read(s.Context(), s.stream, from, limit) {
		got = append(got, s.show(r, err))
	}
	return got
}

func (s *subject) show(r journal.Stored, err error) string {
	s.Helper()
	require.NoError(s, err)
	require.Equal(s, "Note", r.Type)
	return fmt.Sprintf("%d:%s", r.Revision, r.Data)
}

func (s *subject) subscribe(ctx context.Context, from journal.Revision) func() (journal.Stored, error) {
	next, stop := iter.Pull2(s.log.Subscribe(ctx, s.stream, from))
	s.Cleanup(stop)
	return func() (journal.Stored, error) {
		r, err, ok := next()
		require.True(s, ok, "a subscription ended without an error")
		return r, err
	}
}

func missingStream(s *subject) {
	assert.Zero(s, s.head())
	assert.Empty(s, s.read(0, 10))
}

func roundTrip(s *subject) {
	a := s.newAppend(0, "a", "\x00\xff")
	require.NoError(s, s.log.Append(s.Context(), a))
	a.Records[0].Data[0] = 'X' // The caller may reuse its buffer.
	s.append(2, "c")

	assert.EqualValues(s, 3, s.head())
	assert.Equal(s, []string{"0:a", "1:\x00\xff", "2:c"}, s.read(0, 10))
	assert.Equal(s, []string{"1:\x00\xff"}, s.read(1, 1))
	assert.Empty(s, s.read(3, 10))
}

func separateStreams(s *subject) {
	longer := *s
	longer.stream += "0"
	s.append(0, "a", "b")
	longer.append(0, "x")
	require.NoError(s, s.log.Truncate(s.Context(), s.stream, 1))

	assert.Equal(s, []string{"1:b"}, s.read(0, 10))
	assert.Equal(s, []string{"0:x"}, longer.read(0, 10))
}

func wrongRevision(s *subject) {
	require.ErrorIs(s, s.log.Append(s.Context(), s.newAppend(1, "early")), journal.ErrConflict)
	s.append(0, "a", "b")
	for _, expected := range []journal.Revision{0, 1, 3} {
		require.ErrorIs(s, s.log.Append(s.Context(), s.newAppend(expected, "a", "b")), journal.ErrConflict)
	}
	assert.Equal(s, []string{"0:a", "1:b"}, s.read(0, 10))
}

func rivals(s *subject) {
	var winners atomic.Int32
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			if err := s.log.Append(s.Context(), s.newAppend(0, "same", "bytes")); err == nil {
				winners.Add(1)
			} else {
				assert.ErrorIs(s, err, journal.ErrConflict)
			}
		})
	}
	wg.Wait()
	assert.EqualValues(s, 1, winners.Load())
	assert.EqualValues(s, 2, s.head())
}

func retried(s *subject) {
	a := s.newAppend(0, "a", "b")
	require.NoError(s, s.log.Append(s.Context(), a))
	require.NoError(s, s.log.Append(s.Context(), a))
	s.append(2, "c")
	require.NoError(s, s.log.Append(s.Context(), a))

	a.Records = append(a.Records, a.Records[0])
	require.ErrorIs(s, s.log.Append(s.Context(), a), journal.ErrConflict, "an append that has grown is another append")
	assert.Equal(s, []string{"0:a", "1:b", "2:c"}, s.read(0, 10))
}

func sizeLimit(s *subject) {
	a := s.newAppend(0, "", "")
	a.Records[0].Data = bytes.Repeat([]byte("x"), journal.MaxAppend-a.Size())
	a.Records[1].Data = []byte("x")
	require.ErrorIs(s, s.log.Append(s.Context(), a), journal.ErrTooLarge)
	assert.Zero(s, s.head())

	a.Records[0].Data = a.Records[0].Data[1:]
	require.NoError(s, s.log.Append(s.Context(), a))
	assert.EqualValues(s, 2, s.head())
}

func catchUp(s *subject) {
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	s.append(0, "a", "b")
	next := s.subscribe(ctx, 1)
	assert.Equal(s, "1:b", s.show(next()))
	s.append(2, "c")
	assert.Equal(s, "2:c", s.show(next()))

	cancel()
	_, err := next()
	assert.ErrorIs(s, err, context.Canceled)
}

func subscribeWhileWriting(s *subject) {
	const records = 600
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() {
		for i := journal.Revision(0); i < records; i += 3 {
			assert.NoError(s, s.log.Append(s.Context(), s.newAppend(i, "x", "x", "x")))
		}
	})
	next := s.subscribe(s.Context(), 0)
	for i := range records {
		require.Equal(s, fmt.Sprintf("%d:x", i), s.show(next()))
	}
}

func truncation(s *subject) {
	s.append(0, "a", "b", "c")
	require.NoError(s, s.log.Truncate(s.Context(), s.stream, 2))

	assert.Equal(s, []string{"2:c"}, s.read(0, 1), "a read below the cut gets the first survivor")
	assert.Equal(s, "2:c", s.show(s.subscribe(s.Context(), 0)()))
	assert.EqualValues(s, 3, s.head())
	s.append(3, "d")
}

func restart(s *subject) {
	s.append(0, "a")
	a := s.newAppend(1, "b", "c")
	require.NoError(s, s.log.Append(s.Context(), a))
	require.NoError(s, s.log.Truncate(s.Context(), s.stream, 1))

	s.log = s.reopen()
	require.NoError(s, s.log.Append(s.Context(), a), "a retry is still known for one")
	assert.EqualValues(s, 3, s.head())
	assert.Equal(s, []string{"1:b", "2:c"}, s.read(0, 10))
}
