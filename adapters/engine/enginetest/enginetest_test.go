package enginetest_test

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/adapters/engine/enginetest"
)

func TestMain(m *testing.M) { enginetest.Main(m) }

func TestTestsShareOneEngine(t *testing.T) {
	db, err := sql.Open("clickhouse", enginetest.DSN(t))
	require.NoError(t, err)
	defer db.Close()

	require.NoError(t, db.PingContext(t.Context()))
	first := enginetest.DSN(t)
	require.Equal(t, first, enginetest.DSN(t), "one engine serves every test")
}
