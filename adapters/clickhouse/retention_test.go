package clickhouse_test

import (
	"bytes"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/domain"
	"github.com/kurirhq/kurir/projections"
)

func TestRetentionHidesRowsThatAreStillOnDisk(t *testing.T) {
	w := newWorld(t)
	old := w.story("acme", "old", ago(30*day+time.Second))
	w.story("acme", "new", ago(29*day))
	w.start().settle()
	ctx, ref := t.Context(), projections.Delivery{Delivery: old[0]}.Ref()

	require.Equal(t, []string{"new"}, w.events(projections.EventFilter{Since: "2001-01-01T00:00:00Z"}))
	require.Len(t, w.deliveries(projections.DeliveryFilter{}), 3)
	require.Len(t, w.dump(), 1+3+3)
	_, err := w.Event(ctx, admin, "acme", "old")
	requireRefusal(t, err, "not_found", "")
	_, err = w.Delivery(ctx, admin, old[0].ID.String())
	requireRefusal(t, err, "not_found", "")
	attempts, err := w.AttemptsOf(ctx, admin, []domain.DeliveryID{old[0].ID})
	require.NoError(t, err)
	require.Empty(t, attempts)
	events, err := w.EventsOf(ctx, admin, []projections.EventRef{ref})
	require.NoError(t, err)
	require.Empty(t, events)

	w.config.Retention = 28 * day
	require.Empty(t, w.start().settle().dump(), "the views follow a change of retention")
}

func TestExpireDropsDaysAndRewritesOnlyPastItsSlack(t *testing.T) {
	w := newWorld(t)
	noon := domain.TimeOf(time.Now().Truncate(day).Add(-12 * time.Hour))
	w.story("acme", "days before", noon.Add(-3*day))
	w.story("acme", "a day before", noon.Add(-day))
	w.story("acme", "morning", noon.Add(-time.Hour))
	w.story("acme", "noon", noon)
	w.start().settle()

	require.NoError(t, w.store.Expire(t.Context(), noon, 2*time.Hour))
	require.Equal(t, []string{"morning", "noon"}, w.texts("SELECT id FROM event_rows ORDER BY id"))
	require.NoError(t, w.store.Expire(t.Context(), noon, time.Minute))
	require.Equal(t, []string{"noon"}, w.texts("SELECT id FROM event_rows"))
	require.Equal(t, 3, w.count("delivery_rows FINAL"))
	require.Equal(t, 3, w.count("attempt_rows"))
}

func TestShortRetentionEmptiesTheFiles(t *testing.T) {
	w := newWorld(t)
	w.config.Retention = time.Hour
	secret := make([]byte, 256) // Random, so that compression leaves it as it is.
	_, _ = rand.Read(secret)
	e := event("acme", "a", ago(time.Minute))
	e.Data = secret
	w.attempt(&w.publish(e, 1)[0], domain.Outcome{HTTPStatus: 200, Excerpt: secret})
	w.publish(event("acme", "not yet expired", ago(-time.Hour)), 1)
	w.start().settle()
	dirs := w.texts("SELECT arrayJoin(data_paths) FROM system.tables WHERE database = currentDatabase()")
	require.True(t, holds(dirs, secret))

	w.config.Retention = time.Second
	w.start()
	eventually(t, "the payload leaves the disk", func() bool { return !holds(dirs, secret) })
	require.Equal(t, []string{"not yet expired"}, w.texts("SELECT id FROM event_rows"))
}

func holds(dirs []string, secret []byte) (found bool) {
	for _, dir := range dirs {
		// Files come and go meanwhile, and one that has gone holds nothing.
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			content, _ := os.ReadFile(path)
			found = found || bytes.Contains(content, secret)
			return nil
		})
	}
	return found
}
