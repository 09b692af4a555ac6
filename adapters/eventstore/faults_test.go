package eventstore_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/adapters/eventstore/eventstoretest"
	"github.com/kurirhq/kurir/commands/journal"
)

func TestAnAppendWhoseAnswerIsLostIsWrittenOnce(t *testing.T) {
	t.Parallel()
	for _, target := range []eventstoretest.Target{eventstoretest.Start(t), proxied(t)} {
		log := open(t, target.ConnectionString())
		a := newAppend("s", 0, "a", "b")
		target.LoseAnswers(1, "s", eventstoretest.Aborted)
		require.NoError(t, log.Append(t.Context(), newAppend("other", 0, "x")))
		require.ErrorContains(t, log.Append(t.Context(), a), "Aborted")
		assert.EqualValues(t, 2, head(t, log))

		ctx, cancel := context.WithCancel(t.Context())
		lost := target.LoseAnswers(1, "s", eventstoretest.Silence)
		go func() { <-lost; cancel() }()
		require.ErrorIs(t, log.Append(ctx, a), context.Canceled)

		require.NoError(t, log.Append(t.Context(), a))
		assert.EqualValues(t, 2, head(t, log))
	}
}

func TestCallsFailWhileTheServerIsDownAndResumeUnaided(t *testing.T) {
	t.Parallel()
	server := eventstoretest.Start(t)
	server.Down()
	log := open(t, server.ConnectionString())
	for round := range journal.Revision(2) { // First with no connection yet, then with many.
		server.Down()
		concurrently(40, func(i int) {
			err := log.Append(t.Context(), newAppend(fmt.Sprint(i), round, "x"))
			assert.Error(t, err)
			assert.NotErrorIs(t, err, journal.ErrConflict)
		})
		server.Up()
		concurrently(40, func(i int) {
			assert.NoError(t, log.Append(t.Context(), newAppend(fmt.Sprint(i), round, "x")))
		})
	}
	closeAndLeakNothing(t, log, server)
}

func TestCallsAndSubscriptionsFollowTheLeader(t *testing.T) {
	t.Parallel()
	server := eventstoretest.Start(t, eventstoretest.Members(3))
	oneMember, _, _ := strings.Cut(server.ConnectionString(), ",")
	log, direct := open(t, server.ConnectionString()), open(t, oneMember+"?tls=false")
	next, nextDirect := subscribe(t, log, "s"), subscribe(t, direct, "s")
	large := strings.Repeat("x", 300_000) // Refused while it is still being sent.
	for i := range journal.Revision(4) {
		server.MoveLeader()
		require.NoError(t, direct.Append(t.Context(), newAppend("large", 3*i, large, large, large)))
		mustAppend(t, log, i, "x")
		server.MoveLeader()
		assert.Equal(t, i+1, head(t, log))
		assert.Equal(t, i+1, head(t, direct))
		assert.Equal(t, fmt.Sprintf("%d:x", i), next())
		assert.Equal(t, fmt.Sprintf("%d:x", i), nextDirect())
	}
	require.NoError(t, direct.Close())
	closeAndLeakNothing(t, log, server)
}

func TestAFrozenLeaderIsLeftForItsSuccessor(t *testing.T) {
	t.Parallel()
	server := eventstoretest.Start(t, eventstoretest.Members(3))
	log := open(t, server.ConnectionString())
	mustAppend(t, log, 0, "a")
	next := subscribe(t, log, "s")
	require.Equal(t, "0:a", next())
	require.EqualValues(t, 1, head(t, log))

	server.FreezeLeader()
	server.MoveLeader()
	a := newAppend("s", 1, "b")
	require.Error(t, log.Append(t.Context(), a))
	require.NoError(t, log.Append(t.Context(), a))
	assert.Equal(t, "1:b", next())
}

func TestAFrozenServerHoldsNoCallerForGood(t *testing.T) {
	t.Parallel()
	server := eventstoretest.Start(t)
	log := open(t, server.ConnectionString())
	mustAppend(t, log, 0, "a")
	server.Freeze()
	concurrently(60, func(i int) {
		if i == 0 {
			assert.ErrorContains(t, firstError(t.Context(), log), "cannot subscribe")
			return
		}
		_, err := log.Head(t.Context(), "s")
		assert.Error(t, err)
	})
	server.Up()
	mustAppend(t, log, 1, "b")
	closeAndLeakNothing(t, log, server)
}

func TestASubscriptionResumesAndShowsAGap(t *testing.T) {
	t.Parallel()
	target := eventstoretest.Connect(t)
	log := open(t, target.ConnectionString())
	mustAppend(t, log, 0, "a")
	next := subscribe(t, log, "s")
	require.Equal(t, "0:a", next())

	target.Down()
	target.Up()
	mustAppend(t, log, 1, "b")
	require.Equal(t, "1:b", next())

	target.Down()
	target.Up()
	mustAppend(t, log, 2, "c", "d")
	require.NoError(t, log.Truncate(t.Context(), "s", 3))
	assert.Equal(t, "3:d", next())
}
