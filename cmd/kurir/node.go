package main

import (
	"cmp"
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
	flags   *serveCommand
	dir     *datadir.Dir
	logger  *slog.Logger
	address string // Of the API.

	service    *commands.Service
	dispatcher *dispatch.Dispatcher
	projector  *projections.Projector
	member     member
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
	log, catalog, err := n.openLog(ctx, secrets.KeyID())
	if err != nil {
		return err
	}
	state, err := statestore.Open(vfs.Default, n.dir.Path(datadir.State), n.logger)
	if err != nil {
		return err
	}
	n.closers = append(n.closers, state.Close)

	guard := egress.NewGuard(egress.GuardConfig{Allow: n.flags.allowedNetworks(), Ports: n.flags.EgressPorts})
	n.openDispatch(guard, secrets)
	n.service = commands.New(commands.Config{
		Log: log, State: state, Catalog: catalog, AdminKey: adminKey, Vault: secrets, Destinations: guard,
		Logger: n.logger, OnHold: n.hold,
		Retry: n.flags.retryPolicy(), Retention: n.flags.Retention, CircuitCooldown: n.flags.CircuitCooldown, Jitter: rand.Float64,
	})
	queries, err := n.openHistory(ctx, catalog)
	if err != nil {
		return err
	}
	if n.member, err = n.join(ctx, log, catalog, secrets); err != nil {
		return err
	}
	n.service.Connect(struct {
		*projections.Queries
		*projections.Projector
	}{queries, n.projector}, n.member)
	n.handler = rest.NewHandler(rest.Config{
		Commands: n.service, History: queries, HistoryErr: n.projector.Err,
		GraphQL: graph.NewHandler(n.service, queries, n.logger).Serve, Logger: n.logger,
	})
	return nil
}

func (n *node) hold(held bool) {
	if n.dispatcher.SetHold(held); held {
		n.logger.Warn("on hold: events are accepted, but nothing is sent until `kurir release`")
	}
}

func (n *node) openLog(ctx context.Context, masterKeyID string) (journal.Log, journal.Catalog, error) {
	log, err := n.flags.openLog(n.dir, n.logger)
	if err != nil {
		return nil, journal.Catalog{}, err
	}
	n.closers = append(n.closers, log.Close)
	partitions, now := *cmp.Or(n.flags.Partitions, new(defaultPartitions)), domain.TimeOf(time.Now())
	if err := n.checkStore(ctx, log); err != nil {
		return nil, journal.Catalog{}, err
	}
	catalog, err := journal.Identify(ctx, log, partitions, masterKeyID, now)
	if err == nil {
		err = n.dir.Write(datadir.Store, catalog.Store)
	}
	if err == nil && n.flags.Partitions != nil && catalog.Partitions != partitions {
		err = fmt.Errorf("--partitions is %d, but this store was created with %d, and that cannot change", partitions, catalog.Partitions)
	}
	if err == nil && n.flags.Hold {
		catalog, err = catalog.Update(ctx, log, func(c *domain.Catalog) ([]domain.Fact, error) { return c.SetHold(true, now, ""), nil })
	}
	return log, catalog, err
}

// checkStore keeps a mistaken --eventstore from starting a new store, which
// would acknowledge events that the real one's endpoints never get.
func (n *node) checkStore(ctx context.Context, log journal.Log) error {
	if !n.dir.Has(datadir.Store) {
		return nil
	}
	served, err := datadir.ReadSecret(n.dir.Path(datadir.Store))
	if err != nil {
		return err
	}
	found, err := journal.Catalog{}.Sync(ctx, log)
	if err == nil && found.Store != served {
		err = fmt.Errorf("the data folder belongs to the store %s, which is not in this log; check --eventstore, or to serve another store, use another --data", served)
	}
	return err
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
	n.dispatcher = dispatch.New(dispatch.Config{Sender: sender, MaxInFlight: slots, Jitter: rand.Float64, Logger: n.logger})
	n.closers = append(n.closers, func() error {
		n.dispatcher.Close()
		sender.Close()
		return nil
	})
}

func (n *node) openHistory(ctx context.Context, catalog journal.Catalog) (*projections.Queries, error) {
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

	n.projector = projections.NewProjector(projections.Config{
		Store: db, Partitions: catalog.Partitions, StoreID: catalog.Store, Epoch: catalog.Epoch, Retention: n.flags.Retention, Log: n.logger,
	})
	return projections.NewQueries(db, n.projector, n.service), nil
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
