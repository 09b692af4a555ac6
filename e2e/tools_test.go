package e2e

import (
	"net/http"
	"regexp"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDemoHasTrafficAndSaysHowToSeeIt(t *testing.T) {
	t.Parallel()
	demo, err := spawn("demo", "--listen=127.0.0.1:0")
	require.NoError(t, err)
	defer func() { assert.NoError(t, demo.end(syscall.SIGINT)) }()

	tour := regexp.MustCompile(`(?s)KURIR_URL=(\S+) KURIR_KEY=(\S+).*/(dlv_\w+)/replay`)
	found := tour.FindStringSubmatch(await(t, demo.output, tour.MatchString))
	c := (&server{url: found[1], key: found[2]}).client(t)

	c.replay(found[3])
	c.awaitAttempts(found[3], 2)
	for _, status := range []string{"succeeded", "retrying"} {
		until(t, "a delivery is "+status, func() bool {
			return len(decode[page[delivery]](c.get("/v1/webhook-deliveries?status="+status), http.StatusOK).Items) > 0
		})
	}
}

// Not in parallel, since it takes every core that it finds.
func TestTheBenchReportsItsFigures(t *testing.T) {
	bench, err := spawn("bench", "--size=2", "--parallel=4", "--warm-up=200ms", "--duration=1s", "--undelivered=64")
	require.NoError(t, err)

	require.Zero(t, bench.wait(), bench.output())

	require.NoError(t, bench.end(syscall.SIGTERM))
	assert.Regexp(t, `(?i)bare sender\D+[1-9]`, bench.output())
}
