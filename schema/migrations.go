// Package schema holds what Kurir's interfaces are defined by: the GraphQL
// schema, the OpenAPI document and the ClickHouse migrations.
package schema

import (
	"embed"
	"io/fs"
)

//go:embed clickhouse/*.sql
var clickHouse embed.FS

// Migrations returns the goose migrations of the history database.
func Migrations() (fs.FS, error) { return fs.Sub(clickHouse, "clickhouse") }
