// Package schema holds what Kurir's interfaces are defined by: the GraphQL
// schema, the OpenAPI document and the ClickHouse migrations.
package schema

import (
	"bytes"
	"embed"
	"io/fs"
	"path"
	"testing/fstest"
)

//go:embed clickhouse/*.sql
var clickHouse embed.FS

// Migrations returns the goose migrations of the history database, with each
// table engine's name given a prefix: none, or "Replicated".
func Migrations(enginePrefix string) (fs.FS, error) {
	names, err := fs.Glob(clickHouse, "clickhouse/*.sql")
	if err != nil {
		return nil, err
	}
	migrations := fstest.MapFS{} // The standard library's one file system in memory.
	for _, name := range names {
		sql, err := clickHouse.ReadFile(name)
		if err != nil {
			return nil, err
		}
		sql = bytes.ReplaceAll(sql, []byte("ENGINE = "), []byte("ENGINE = "+enginePrefix))
		migrations[path.Base(name)] = &fstest.MapFile{Data: sql}
	}
	return migrations, nil
}
