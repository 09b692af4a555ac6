package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// An orphaned child leaves in milliseconds, or seconds if it is stuck in a sync.
// Whoever stays longer than this is alive and well.
const lockTimeout = 30 * time.Second

// lockDir waits until nobody else uses dir. Each child inherits the returned
// file, and the lock with it, so it holds until parent and child are both gone.
// (gofrs/flock does not give out its file.)
func lockDir(ctx context.Context, dir string) (*os.File, error) {
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()

	f, err := os.OpenFile(filepath.Join(dir, "engine.lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return f, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			_ = f.Close()
			return nil, fmt.Errorf("lock %s: %w", dir, err)
		}
		select {
		case <-ctx.Done():
			_ = f.Close()
			return nil, fmt.Errorf("%s is in use by another engine; stop that, or choose another directory: %w", dir, ctx.Err())
		case <-time.After(lockPoll):
		}
	}
}
