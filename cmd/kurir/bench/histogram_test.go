package bench

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestPercentilesGoByRank(t *testing.T) {
	var h histogram
	assert.Zero(t, h.percentile(99))

	for range 99 {
		h.add(time.Millisecond)
	}
	h.add(time.Minute)
	assert.InEpsilon(t, time.Millisecond, h.percentile(99), 0.01)
	h.add(time.Minute)
	assert.InEpsilon(t, time.Minute, h.percentile(99), 0.01)
	assert.InEpsilon(t, time.Millisecond, h.percentile(50), 0.01)
}

func TestAPercentileNeverFlatters(t *testing.T) {
	var h histogram
	for _, d := range []time.Duration{0, 1, 127, 128, 255, 256, 257, 1000, time.Second, time.Hour, math.MaxInt64} {
		h.reset()
		h.add(d)
		assert.GreaterOrEqual(t, h.percentile(50), d)
		assert.LessOrEqual(t, h.percentile(50)-d, d/100)
	}
}
