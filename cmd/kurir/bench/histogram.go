package bench

import (
	"math"
	"math/bits"
	"sync/atomic"
	"time"
)

// Each doubling is split in 2⁷ buckets, so a percentile is less than 1% too high.
const precision = 7

// histogram counts durations, from many goroutines, with no lock and no allocation.
type histogram struct {
	buckets [(64 - precision) << precision]atomic.Int64
}

func (h *histogram) add(d time.Duration) {
	n := uint64(max(d, 0))
	shift := max(bits.Len64(n)-precision-1, 0)
	h.buckets[shift<<precision+int(n>>shift)].Add(1)
}

// ceiling returns the longest duration that falls in a bucket.
func ceiling(bucket int) time.Duration {
	shift := max(bucket>>precision-1, 0)
	return time.Duration(uint64(bucket-shift<<precision+1)<<shift - 1)
}

// percentile returns the duration that p% were no longer than, or zero if there were none.
func (h *histogram) percentile(p float64) time.Duration {
	var total int64
	for i := range h.buckets {
		total += h.buckets[i].Load()
	}
	rank := int64(math.Ceil(float64(total) * p / 100))
	for i := range h.buckets {
		if rank -= h.buckets[i].Load(); rank <= 0 {
			return ceiling(i)
		}
	}
	return 0
}

func (h *histogram) reset() {
	for i := range h.buckets {
		h.buckets[i].Store(0)
	}
}
