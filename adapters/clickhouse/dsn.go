package clickhouse

import (
	"errors"
	"net/url"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"
)

var errMalformedDSN = errors.New("it is not a valid URL; percent-encode any of @ / ? # % in the user name, password and options")

// parseDSN never shows the password, nor lets a piece of it pass for a host or
// a database, which later errors would name.
func parseDSN(dsn string) (*ch.Options, error) {
	_, rest, isURL := strings.Cut(dsn, "://")
	if end := strings.IndexAny(rest, "/?#"); !isURL || end >= 0 && strings.Contains(rest[end:], "@") {
		return nil, errMalformedDSN
	}
	options, err := ch.ParseDSN(dsn)
	if _, quotesURL := errors.AsType[*url.Error](err); quotesURL {
		return nil, errMalformedDSN
	}
	return options, err
}
