package bench

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAReportPutsFiguresBesideTheirTargets(t *testing.T) {
	r := report{Name: "test", Platform: "linux/amd64", Cores: 2}
	r.note("rate", perSecond(12345.6))
	r.judge("p99", millis(time.Second), under(millis(time.Second)))
	r.judge("ratio", number(2.75), within(10, number(3)))

	var text, json strings.Builder
	require.NoError(t, r.writeText(&text))
	assert.Equal(t, `
kurir bench test, on 2 cores (linux/amd64)

  rate   12346 a second
  p99    1000 ms   target: under 1000 ms, MISSED
  ratio  2.75   target: within 10% of 3, met
`, text.String())

	require.NoError(t, r.writeJSON(&json))
	assert.JSONEq(t, `{"scenario": "test", "platform": "linux/amd64", "cores": 2, "figures": [
		{"name": "rate", "value": 12345.6, "unit": "a second"},
		{"name": "p99", "value": 1000, "unit": "ms", "target": "under 1000 ms", "met": false},
		{"name": "ratio", "value": 2.75, "target": "within 10% of 3", "met": true}]}`, json.String())
}
