package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/kurirhq/kurir/adapters/backup"
	"github.com/kurirhq/kurir/adapters/datadir"
	"github.com/kurirhq/kurir/commands/journal"
)

type exportCommand struct {
	File  string `arg:"" help:"File to write."`
	Since string `env:"-" help:"An earlier export; write only what came after it." placeholder:"FILE"`
	remoteFlags
	logFlags
}

// Run writes an export.
func (c *exportCommand) Run(ctx context.Context) error {
	if err := c.checkTarget(); err != nil {
		return err
	}
	var since string
	kind := "a whole export"
	if c.Since != "" {
		earlier, err := backup.Open(c.Since)
		if err != nil {
			return err
		}
		defer earlier.Close()
		since, kind = earlier.Cursor(), "an increment"
	}
	m, err := backup.Save(c.File, func(to io.Writer) error { return c.export(ctx, since, to) })
	if err != nil {
		return err
	}
	fmt.Printf("Wrote %s: %s of store %s, with %d records.\nRestoring it needs the master key, which is not in it.\n", c.File, kind, m.Store, m.Records())
	return nil
}

// checkTarget refuses to replace what the user cannot have meant to.
func (c *exportCommand) checkTarget() error {
	if target, err := os.Stat(c.File); c.File == "-" || err == nil && !target.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file; name one to write", c.File)
	} else if earlier, err := os.Stat(c.Since); err == nil && os.SameFile(earlier, target) {
		return fmt.Errorf("the increment would replace %s, which it is useless without; give it another name", c.Since)
	} else if target == nil || target.Size() == 0 {
		return nil
	}
	old, err := backup.Open(c.File)
	if err != nil {
		return fmt.Errorf("%s exists and is not a sound export, so it is not replaced; give another name", c.File)
	}
	defer old.Close()
	if c.Since != "" {
		return fmt.Errorf("%s exists, and an increment replaces no export; give it another name", c.File)
	}
	return nil
}

// export asks a server, unless it is told to read EventStoreDB, or finds a stopped store.
func (c *exportCommand) export(ctx context.Context, since string, to io.Writer) error {
	if c.URL != "" || !c.clustered() {
		server, err := c.connect(c.Data)
		if err == nil {
			return server.Export(ctx, since, to)
		}
		if _, noLog := os.Stat(filepath.Join(c.Data, datadir.Log)); noLog != nil || !errors.Is(err, errNoServer) {
			return err
		}
	}
	return c.withLog(func(log journal.Log) error {
		export, err := backup.Prepare(ctx, log, since)
		if err != nil {
			return err
		}
		return export.Write(ctx, to)
	})
}
