package main

import (
	"io"
	"log/slog"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/kurirhq/kurir/adapters/datadir"
	"github.com/kurirhq/kurir/adapters/eventstore"
	"github.com/kurirhq/kurir/adapters/pebblelog"
	"github.com/kurirhq/kurir/commands/journal"
)

// logFlags say where the log is.
type logFlags struct {
	Data           string `default:"./kurir-data" help:"Folder for all that this node stores." placeholder:"DIR"`
	EventStore     string `name:"eventstore" xor:"eventstore" help:"Connection string of an EventStoreDB, which several nodes can share (default: the embedded log)." placeholder:"URL"`
	EventStoreFile string `name:"eventstore-file" xor:"eventstore" help:"File that holds it." placeholder:"FILE"`
}

func (f *logFlags) clustered() bool { return f.EventStore != "" || f.EventStoreFile != "" }

type closableLog interface {
	journal.Log
	io.Closer
}

func (f *logFlags) openLog(dir *datadir.Dir, logger *slog.Logger) (closableLog, error) {
	if !f.clustered() {
		return pebblelog.Open(vfs.Default, dir.Path(datadir.Log), logger)
	}
	connection, err := secretFlag(f.EventStore, f.EventStoreFile)
	if err != nil {
		return nil, err
	}
	return eventstore.Open(connection, logger)
}
