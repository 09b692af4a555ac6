package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/adapters/datadir"
	kurirclient "github.com/kurirhq/kurir/client"
)

// cli runs a command that must succeed, and returns what it printed.
func cli(t *testing.T, args ...string) string {
	t.Helper()
	p, err := spawn(args...)
	require.NoError(t, err)
	require.Zero(t, p.wait(), p.output())
	return p.output()
}

// cliRefuses runs a command that must fail, and say why.
func cliRefuses(t *testing.T, why string, args ...string) {
	t.Helper()
	p, err := spawn(args...)
	require.NoError(t, err)
	assert.Positive(t, p.wait(), p.output())
	assert.Contains(t, p.output(), why)
}

func TestOnHoldEventsWaitUntilTheRelease(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--hold", "--partitions=2")
	acme, r := s.tenant(t), newReceiver(t, answers(200))
	acme.register(r)
	first := acme.publish().delivery()

	s.flags = nil
	s.restart(t) // A hold outlasts its flag.
	assert.Equal(t, "hold", acme.delivery(first).WaitingFor)
	assert.Equal(t, "HOLD", graphField[struct{ WaitingFor string }](acme.client, `{ delivery(id: %q) { waitingFor } }`, first).WaitingFor)
	assert.Regexp(t, `(?s)On hold.*127\.0\.0\.1:\d+ +up +2 +0.*\n1 +127\.0\.0\.1:\d+ +- +\d+ +\S+s +\d+ records`, cli(t, "status", "--data", s.data))
	assert.Empty(t, r.requests())

	cli(t, "release", "--data", s.data)
	acme.awaitDelivery(first, "succeeded")
	assert.Contains(t, cli(t, "status", "--data", s.data), "Sending")

	cli(t, "hold", "--url", s.url+"/", "--key-file", s.path(datadir.AdminKey))
	second := acme.publish().delivery()
	assert.Equal(t, "hold", acme.delivery(second).WaitingFor)
	var status kurirclient.Status
	require.NoError(t, json.Unmarshal([]byte(cli(t, "status", "--json", "--url", s.url, "--key", s.key)), &status))
	assert.True(t, status.Held)
	assert.Equal(t, []int{0, 1}, status.Nodes[0].Owns)
	assert.Len(t, r.requests(), 1)

	assert.JSONEq(t, `{"release": {"held": false}}`, acme.query(`mutation { release { held } }`))
	acme.awaitDelivery(second, "succeeded")
	cliRefuses(t, "this key may not", "hold", "--data", s.data, "--key", acme.newKey("viewer", "").Key)
}

func TestTheLocalKeyGoesOnlyToTheLocalServer(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusBadGateway)
		_, _ = io.WriteString(w, "<html>")
	}))
	defer other.Close()

	cliRefuses(t, "needs a key", "status", "--url", other.URL)
	cliRefuses(t, "may be different stores", "release", "--data", shared(t).data, "--url", other.URL)

	crashed := t.TempDir() // Its server is gone, and another has the port.
	require.NoError(t, os.WriteFile(filepath.Join(crashed, datadir.URL), []byte(other.URL), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(crashed, datadir.AdminKey), []byte("kurir_local"), 0o600))
	cliRefuses(t, "no Kurir is running", "status", "--data", crashed)
	assert.Zero(t, requests.Load())

	nowhere := filepath.Join(t.TempDir(), "data")
	cliRefuses(t, "no Kurir is running", "hold", "--data", nowhere)
	cliRefuses(t, "no Kurir is running", "log", "export", exportPath(t), "--data", nowhere)
	assert.NoDirExists(t, nowhere)
	cliRefuses(t, "not as Kurir would", "status", "--url", other.URL, "--key", "given")
	cliRefuses(t, "URL must be like", "status", "--url", other.Listener.Addr().String(), "--key", "given")
}
