package clickhouse

import "github.com/kurirhq/kurir/projections"

// reader reads one generation of history.
type reader struct {
	*Store
	generation projections.Generation
}

// Reader returns one generation of history, whether or not it is the current one.
func (s *Store) Reader(generation projections.Generation) projections.Reader {
	return reader{s, generation}
}
