package clickhouse

// AlwaysUseWindows has even a small table searched as a large one is.
func (s *Store) AlwaysUseWindows() { s.smallTable = 0 }
