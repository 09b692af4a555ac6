package clickhouse

import (
	"context"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/pressly/goose/v3"

	"github.com/kurirhq/kurir/schema"
)

// Migrate creates the database if need be, and brings its schema up to date.
func (s *Store) Migrate(ctx context.Context) error {
	// Only if it is missing: a user who was given a database may not be allowed to create one.
	err := s.writes.Ping(ctx)
	if hasCode(err, unknownDatabase) {
		err = s.createDatabase(ctx)
	}
	if err != nil {
		return wrap("open the database "+s.options.Auth.Database, err)
	}
	return wrap("migrate", s.applyMigrations(ctx))
}

func (s *Store) createDatabase(ctx context.Context) error {
	options := s.options
	options.Auth.Database = ""
	server, err := openPool(options, 1)
	if err != nil {
		return err
	}
	defer server.Close()
	return server.Exec(ctx, "CREATE DATABASE IF NOT EXISTS {name:Identifier}", ch.Named("name", s.options.Auth.Database))
}

func (s *Store) applyMigrations(ctx context.Context) error {
	migrations, err := schema.Migrations()
	if err != nil {
		return err
	}
	options := s.options
	options.MaxOpenConns, options.MaxIdleConns, options.ConnMaxLifetime = 0, 0, 0 // OpenDB refuses a DSN's pool settings.
	db := ch.OpenDB(&options)
	defer db.Close()

	provider, err := goose.NewProvider(goose.DialectClickHouse, db, migrations,
		goose.WithTableName("migrations"), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}
