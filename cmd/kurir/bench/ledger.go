package bench

import "sync/atomic"

const (
	pageBits = 1 << 20 // 128 KiB.
	maxPages = 1 << 16 // Two weeks at the bare sender's rate.
)

type page [pageBits / 64]atomic.Uint64

// ledger is the set of deliveries that have arrived, by number. It takes a bit
// for each, and no lock.
type ledger struct {
	pages [maxPages]atomic.Pointer[page]
	size  atomic.Int64
}

// add reports whether n is new.
func (l *ledger) add(n int64) bool {
	slot := &l.pages[n/pageBits]
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, new(page))
	}
	bit := uint64(1) << (n % 64)
	if slot.Load()[n%pageBits/64].Or(bit)&bit != 0 {
		return false
	}
	l.size.Add(1)
	return true
}

// firstMissing returns the lowest number that has not been added.
func (l *ledger) firstMissing() (n int64) {
	for {
		p := l.pages[n/pageBits].Load()
		if p == nil || p[n%pageBits/64].Load()&(1<<(n%64)) == 0 {
			return n
		}
		n++
	}
}
