package main

import (
	"context"
	"fmt"
)

const onHold = "On hold: events are accepted, but nothing is sent until `kurir release`."

type holdCommand struct{ serverFlags }

// Run stops all sending.
func (c *holdCommand) Run(ctx context.Context) error {
	server, err := c.connect(c.Data)
	if err != nil {
		return err
	}
	if err := server.Hold(ctx); err != nil {
		return err
	}
	fmt.Println(onHold)
	return nil
}

type releaseCommand struct{ serverFlags }

// Run ends a hold.
func (c *releaseCommand) Run(ctx context.Context) error {
	server, err := c.connect(c.Data)
	if err != nil {
		return err
	}
	if err := server.Release(ctx); err != nil {
		return err
	}
	fmt.Println("Released: deliveries are being sent.")
	return nil
}
