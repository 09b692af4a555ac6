package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/kurirhq/kurir/adapters/clickhouse"
	"github.com/kurirhq/kurir/adapters/datadir"
	"github.com/kurirhq/kurir/adapters/egress"
	"github.com/kurirhq/kurir/adapters/engine"
	"github.com/kurirhq/kurir/adapters/pebblelog"
	"github.com/kurirhq/kurir/adapters/rest"
	"github.com/kurirhq/kurir/adapters/statestore"
	"github.com/kurirhq/kurir/commands"
	"github.com/kurirhq/kurir/commands/journal"
	"github.com/kurirhq/kurir/dispatch"
	"github.com/kurirhq/kurir/domain"
	"github.com/kurirhq/kurir/graph"
	"github.com/kurirhq/kurir/projections"
)

// node is Kurir's parts, wired together but not yet running.
type node struct {
	flags  *serveCommand
	dir    *datadir.Dir
	logger *slog.Logger

	service    *commands.Service
	dispatcher *dispatch.Dispatcher
	projector  *projections.Projector
	handler    http.Handler
	closers    []func() error
}

// open may leave the node half open; close is right either way.
func (n *node) open(ctx context.Context) error {
	adminKey, err := n.flags.adminKey(n.dir, n.logger)
	if err != nil {
		return err
	}
	secrets, err := n.flags.openVault(n.dir, n.logger)
	if err != nil {
		return err
	}
	log, store, err := n.openLog(ctx, secrets.KeyID())
	if err != nil {
		return err
	}
	state, err := statestore.Open(vfs.Default, n.dir.Path(datadir.State), n.logger)
	if err != nil {
		return err
	}
	n.closers = append(n.closers, state.Close)

	guard := egress.NewGuard(egress.GuardConfig{Allow: n.flags.allowedNetworks(), Ports: n.flags.EgressPorts})
	n.service, err = commands.Open(ctx, commands.Config{
		Log: log, State: state, Store: store, Vault: secrets, Destinations: guard, Logger: n.logger,
		Retry: n.flags.retryPolicy(), Retention: n.flags.Retention, CircuitCooldown: n.flags.CircuitCooldown, Jitter: rand.Float64,
	})
	if err != nil {
		return err
	}
	n.openDispatch(guard, secrets)
	queries, err := n.openHistory(ctx, store)
	if err != nil {
		return err
	}
	n.handler = rest.NewHandler(rest.Config{
		Commands: n.service, History: queries, HistoryErr: n.projector.Err,
		GraphQL: graph.NewHandler(n.service, queries, n.logger).Serve, AdminKey: adminKey, Logger: n.logger,
	})
	return nil
}

func (n *node) openLog(ctx context.Context, masterKeyID string) (journal.Log, *domain.StoreCreated, error) {
	log, err := pebblelog.Open(vfs.Default, n.dir.Path(datadir.Log), n.logger)
	if err != nil {
		return nil, nil, err
	}
	n.closers = append(n.closers, log.Close)
	partitions := defaultPartitions
	if n.flags.Partitions != nil {
		partitions = *n.flags.Partitions
	}
	store, err := journal.Identify(ctx, log, partitions, masterKeyID, domain.TimeOf(time.Now()))
	if err == nil && n.flags.Partitions != nil && store.Partitions != partitions {
		err = fmt.Errorf("--partitions is %d, but this store was created with %d, and that cannot change", partitions, store.Partitions)
	}
	return log, store, err
}

func (n *node) openDispatch(guard *egress.Guard, secrets egress.Secrets) {
	slots := min(n.flags.MaxInFlight, slotsAllowed())
	if slots < n.flags.MaxInFlight {
		n.logger.Warn("the limit on open files lowers --max-in-flight; raise it with ulimit -n", "max_in_flight", slots)
	}
	sender := egress.NewSender(egress.SenderConfig{
		Guard: guard, Secrets: secrets, MaxIdle: min(maxIdleConnections, slotsAllowed()),
		ConnectTimeout: n.flags.ConnectTimeout, AttemptTimeout: n.flags.AttemptTimeout,
	})
	n.closers = append(n.closers, func() error {
		sender.Close()
		return nil
	})
	n.dispatcher = dispatch.New(dispatch.Config{
		Partitions: n.service.Partitions(), Sender: sender, MaxInFlight: slots, Jitter: rand.Float64, Logger: n.logger,
	})
}

func (n *node) openHistory(ctx context.Context, store *domain.StoreCreated) (*projections.Queries, error) {
	dsn, err := secretFlag(n.flags.ClickHouse, n.flags.ClickHouseFile)
	if err == nil && dsn == "" {
		dsn, err = n.startEngine(ctx)
	}
	if err != nil {
		return nil, err
	}
	db, err := clickhouse.Open(dsn)
	if err != nil {
		return nil, err
	}
	n.closers = append(n.closers, db.Close)

	cfg := projections.Config{Store: db, StoreID: store.Store, Epoch: store.Epoch, Retention: n.flags.Retention, Log: n.logger}
	for _, p := range n.service.Partitions() {
		cfg.Feeds = append(cfg.Feeds, p.Stream())
	}
	n.projector = projections.NewProjector(cfg)
	queries := projections.NewQueries(db, n.projector, n.service)
	n.service.UseHistory(struct {
		*projections.Queries
		*projections.Projector
	}{queries, n.projector})
	return queries, nil
}

func (n *node) startEngine(ctx context.Context) (dsn string, _ error) {
	library, err := engine.Locate(ctx, os.Stderr)
	if err != nil {
		return "", err
	}
	e, err := engine.Start(ctx, engine.Config{Library: library, Dir: n.dir.Path(datadir.ClickHouse), Log: n.logger})
	if err != nil {
		return "", err
	}
	n.closers = append(n.closers, e.Close)
	return e.DSN(), nil
}

func (n *node) close() (err error) {
	for _, closePart := range slices.Backward(n.closers) {
		err = errors.Join(err, closePart())
	}
	return err
}
