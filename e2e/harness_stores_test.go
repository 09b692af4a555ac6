package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/adapters/datadir"
	"github.com/kurirhq/kurir/adapters/engine"
)

// newMarker returns text that compression leaves as it is, so that it can be looked for on disk.
func newMarker() string {
	random := make([]byte, 18)
	_, _ = rand.Read(random) // It never fails.
	return base64.RawURLEncoding.EncodeToString(random)
}

// filesWith returns the files of the data folder that hold the text.
func (s *server) filesWith(t *testing.T, text string) (found []string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(s.data, func(path string, d fs.DirEntry, err error) error {
		var content []byte
		if err == nil && d.Type().IsRegular() {
			content, err = os.ReadFile(path)
		}
		if bytes.Contains(content, []byte(text)) {
			found = append(found, strings.TrimPrefix(path, s.data+"/"))
		}
		if errors.Is(err, fs.ErrNotExist) { // The stores delete files as they run.
			return nil
		}
		return err
	}))
	return found
}

// sql runs a query as an analyst would, and returns its rows with tabs between the columns.
func (s *server) sql(t *testing.T, query string) []string {
	t.Helper()
	analyst, err := engine.ReadAnalyst(s.path(datadir.ClickHouse))
	require.NoError(t, err)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, analyst.HTTP, strings.NewReader(query))
	require.NoError(t, err)
	req.SetBasicAuth(analyst.User, analyst.Password)
	req.Close = true // The engine's shutdown would wait for an idle connection.
	resp, err := plain.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	rows, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, resp.StatusCode, string(rows))
	return strings.FieldsFunc(string(rows), func(r rune) bool { return r == '\n' })
}

// tablesWith returns the ClickHouse tables and views that hold the text. It is
// looked for here, since a query that named it could itself be logged.
func (s *server) tablesWith(t *testing.T, text string) []string {
	t.Helper()
	return slices.DeleteFunc(s.sql(t, "SHOW TABLES FROM kurir"), func(table string) bool {
		return !strings.Contains(strings.Join(s.sql(t, "SELECT * FROM kurir."+table), "\n"), text)
	})
}

// discardDerived deletes all that a stopped server can rebuild from its log.
func (s *server) discardDerived(t *testing.T) {
	t.Helper()
	for _, name := range []string{datadir.State, datadir.ClickHouse} {
		require.DirExists(t, s.path(name))
		require.NoError(t, os.RemoveAll(s.path(name)))
	}
}

// everything returns each list of the REST API, and each of their items read by itself.
func (c client) everything() (answers []string) {
	c.t.Helper()
	for _, path := range []string{"/v1/tenants", "/v1/webhook-endpoints", "/v1/events", "/v1/webhook-deliveries"} {
		for _, item := range list[json.RawMessage](c, path+"?limit=7") {
			var key struct {
				ID     string
				Tenant string `json:"tenant_id"`
			}
			require.NoError(c.t, json.Unmarshal(item, &key))
			one := path + "/" + key.ID
			if path == "/v1/events" {
				one = tenant{id: key.Tenant}.eventPath(key.ID)
			}
			answers = append(answers, string(item), c.get(one).is(http.StatusOK).body)
		}
	}
	return answers
}
