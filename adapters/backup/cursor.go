package backup

import (
	"strconv"
	"strings"

	"github.com/kurirhq/kurir/commands/journal"
	"github.com/kurirhq/kurir/domain"
)

var errBadCursor = domain.Invalid("since", "is not the cursor of an export; `kurir log export --since FILE` finds it")

// Cursor returns where the export ends, which is where the next increment begins.
func (m Manifest) Cursor() string {
	fields := []string{m.Store, m.Epoch}
	for _, p := range m.Parts {
		fields = append(fields, strconv.FormatUint(uint64(p.Until), 10))
	}
	return strings.Join(fields, ".")
}

// parseCursor returns a position in each of the store's streams.
func parseCursor(cursor string, c journal.Catalog) ([]domain.Position, error) {
	fields := strings.Split(cursor, ".")
	switch {
	case len(fields) < 3:
		return nil, errBadCursor
	case fields[0] != c.Store:
		return nil, mismatch("the earlier export is of another store")
	case fields[1] != c.Epoch:
		return nil, mismatch("the earlier export is of another epoch, since a restore begins a new one")
	case len(fields[2:]) != 1+c.Partitions:
		return nil, errBadCursor
	}
	var positions []domain.Position
	for _, field := range fields[2:] {
		n, err := strconv.ParseUint(field, 10, 64)
		if err != nil {
			return nil, errBadCursor
		}
		positions = append(positions, domain.Position(n))
	}
	return positions, nil
}

func mismatch(why string) error {
	return domain.Conflict("export_mismatch", "since", why+"; take a whole export")
}
