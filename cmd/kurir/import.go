package main

import (
	"context"
	"fmt"
	"time"

	"github.com/kurirhq/kurir/adapters/backup"
	"github.com/kurirhq/kurir/commands/journal"
)

type importCommand struct {
	Files []string `arg:"" name:"file" help:"A whole export and any of its increments, in any order."`
	logFlags
}

// Run restores a store. It verifies the files before it so much as creates the data folder.
func (c *importCommand) Run(ctx context.Context) error {
	var files []*backup.File
	for _, path := range c.Files {
		file, err := backup.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		files = append(files, file)
	}
	chain, err := backup.Verify(ctx, files)
	if err != nil {
		return err
	}
	if err := c.withLog(func(log journal.Log) error { return chain.Import(ctx, log) }); err != nil {
		return err
	}
	fmt.Printf("Restored store %s as of %s, with %d records.\nStart `kurir serve` on it with its master key (--master-key-file).\n%s\n",
		chain.Store, chain.At.Format(time.RFC3339), chain.Records(), onHold)
	return nil
}
