package clickhouse

import (
	"context"
	"sync/atomic"
	"testing"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/adapters/engine/enginetest"
)

// The embedded engine cannot replicate, so these tests go as far as what it is sent.

// pretendReplica records statements, and answers a sync as a replica would.
type pretendReplica struct {
	ch.Conn
	sent  []string
	drops int // How many syncs are followed by the loss of the connection.
}

func (r *pretendReplica) Exec(ctx context.Context, statement string, _ ...any) error {
	r.sent = append(r.sent, statement)
	err := r.Ping(ctx)
	if r.drops > 0 {
		r.drops--
		_ = r.Conn.Exec(ctx, "SELECT throwIf(1)") // The driver closes a connection after an error.
	}
	return err
}

func (r *pretendReplica) Query(ctx context.Context, sql string, args ...any) (driver.Rows, error) {
	rows, err := r.Conn.Query(ctx, sql, args...)
	if err == nil {
		r.sent = append(r.sent, sql)
	}
	return rows, err
}

func TestReplicaIsReadOnlyWhereItCaughtUp(t *testing.T) {
	const sync, query = "SYSTEM SYNC REPLICA claims LIGHTWEIGHT", "SELECT 1"
	options, err := ch.ParseDSN(enginetest.DSN(t))
	require.NoError(t, err)
	var replicated atomic.Bool
	replicated.Store(true)
	p, err := openPool(*options, 1, &replicated)
	require.NoError(t, err)
	defer p.close()

	for drops, want := range [][]string{{sync, query}, {sync, sync, query}, {sync, sync}} {
		replica := &pretendReplica{Conn: p.all[0], drops: drops}
		rows, err := p.query(t.Context(), replica, []string{"claims"}, query)
		require.Equal(t, want, replica.sent)
		if drops == 2 {
			require.ErrorIs(t, err, errReconnected)
			continue
		}
		require.NoError(t, err)
		require.NoError(t, rows.Close())
	}
}

func TestServerUnderstandsWhatReplicasAreSent(t *testing.T) {
	s, err := Open(enginetest.DSN(t) + "?database=test_statements&insert_quorum=0")
	require.NoError(t, err)
	defer s.Close()
	require.NoError(t, s.Migrate(t.Context()))

	var quorum string
	require.NoError(t, s.writes.all[0].QueryRow(t.Context(),
		"SELECT value FROM system.settings WHERE name = 'insert_quorum'").Scan(&quorum))
	require.Equal(t, "auto", quorum)

	s.AssumeReplicated()
	_, err = s.Source(t.Context())
	require.ErrorContains(t, err, "is not replicated")
}
