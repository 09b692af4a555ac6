// Package pebbledb holds what the embedded log and the state store share of Pebble.
package pebbledb

import (
	"fmt"
	"log/slog"
	"os"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// Options returns the options that both start from.
func Options(fs vfs.FS, log *slog.Logger) *pebble.Options {
	return &pebble.Options{
		FS:                 fs,
		Logger:             logger{log},
		FormatMajorVersion: pebble.FormatValueSeparation, // Pinned: a library upgrade must not change what is stored.
		MaxOpenFiles:       256,                          // File descriptors are for connections.
	}
}

type logger struct{ log *slog.Logger }

func (l logger) Infof(format string, args ...any)  { l.log.Debug(fmt.Sprintf(format, args...)) }
func (l logger) Errorf(format string, args ...any) { l.log.Error(fmt.Sprintf(format, args...)) }

// Fatalf must not return: Pebble calls it when it no longer knows what is on disk.
func (l logger) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	os.Exit(1)
}
