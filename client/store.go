package client

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// Status is how a store and its nodes stand.
type Status struct {
	Store      string      `json:"store"`
	Held       bool        `json:"held"`
	Nodes      []Node      `json:"nodes"`
	Partitions []Partition `json:"partitions"`
}

// Node is a node that is alive.
type Node struct {
	Address string `json:"address"`
	Leaving bool   `json:"leaving"`
	Owns    []int  `json:"owns"`
	Follows []int  `json:"follows"`
}

// Partition is who has a partition, and how far behind it is. The last three fields are nil if no owner answered.
type Partition struct {
	Number               int      `json:"number"`
	Owner                *string  `json:"owner"`
	Standbys             []string `json:"standbys"`
	Position             *uint64  `json:"position"`
	DispatchBehindMS     *int64   `json:"dispatch_behind_ms"`
	HistoryBehindRecords *int64   `json:"history_behind_records"`
}

// Status returns how the store stands.
func (c *Client) Status(ctx context.Context) (s Status, err error) {
	err = c.call(ctx, http.MethodGet, "/v1/status", &s)
	return s, err
}

// Hold stops all sending. Events are still accepted.
func (c *Client) Hold(ctx context.Context) error {
	return c.call(ctx, http.MethodPost, "/v1/hold", &struct{}{})
}

// Release ends a hold.
func (c *Client) Release(ctx context.Context) error {
	return c.call(ctx, http.MethodPost, "/v1/release", &struct{}{})
}

// Export writes a backup of the store: whole, or else what came after an earlier export's cursor.
func (c *Client) Export(ctx context.Context, since string, to io.Writer) error {
	request, err := json.Marshal(map[string]string{"since": since})
	if err != nil {
		return err
	}
	body, err := c.open(ctx, http.MethodPost, "/v1/log/export", request)
	if err != nil {
		return err
	}
	defer body.Close()
	if _, err := io.Copy(to, body); err != nil {
		return fmt.Errorf("the export broke off: %w; if the server ended it, its log says why", err)
	}
	return nil
}
