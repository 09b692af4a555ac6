package bench

import (
	"context"
	"errors"
	"time"

	"github.com/kurirhq/kurir/cmd/kurir/sandbox"
)

// A window is what happened in a stretch of time.
type window struct {
	length     time.Duration
	deliveries int64
	cpu        []time.Duration // Of each of the processes that were watched.
}

func (w window) rate() float64 { return float64(w.deliveries) / w.length.Seconds() }

func (w window) cpuEach(i int) quantity { return micros(w.cpu[i] / time.Duration(w.deliveries)) }

// measure warms up under a load, and then watches it for a time.
func (f *fleet) measure(ctx context.Context, l load, length time.Duration, watched ...processes) (w window, err error) {
	w.cpu = make([]time.Duration, len(watched))
	// The window is the counters at its end, less those at its start.
	read := func(sign int64) error {
		w.deliveries += sign * f.delivered()
		for i, p := range watched {
			used, err := p.cpu()
			if err != nil {
				return err
			}
			w.cpu[i] += time.Duration(sign) * used
		}
		return nil
	}
	err = l.during(ctx, func(ctx context.Context) error {
		if err := sandbox.Sleep(ctx, f.rig.WarmUp); err != nil {
			return err
		}
		f.latency.reset()
		start := time.Now()
		err := errors.Join(read(-1), sandbox.Sleep(ctx, length), read(+1))
		w.length = time.Since(start)
		return err
	})
	if err == nil && w.deliveries == 0 {
		err = errors.New("nothing was delivered in the time that was measured")
	}
	return w, err
}
