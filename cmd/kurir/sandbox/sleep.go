package sandbox

import (
	"context"
	"time"
)

// Sleep waits for d. If ctx ends first, it says why.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return context.Cause(ctx)
}
