// Package client calls a Kurir server.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// maxProblem is far more than any of Kurir's, and bounds what something else at the URL can send.
const maxProblem = 64 << 10

// Client is safe for concurrent use. Its calls last as long as their contexts allow.
type Client struct {
	base *url.URL
	key  string
	http *http.Client
}

// New returns a client of the server at a URL. A nil transport is [http.DefaultTransport].
func New(serverURL, key string, transport http.RoundTripper) (*Client, error) {
	base, err := url.Parse(strings.TrimSpace(serverURL))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("the server's URL must be like https://kurir.example or http://127.0.0.1:8080")
	}
	// Kurir never redirects, and the key is for this URL alone.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{base: base, key: key, http: &http.Client{Transport: transport, CheckRedirect: stay}}, nil
}

// Error is a server's refusal.
type Error struct {
	Status int    `json:"status"`
	Code   string `json:"code"` // Stable; empty if the answer was not Kurir's.
	Field  string `json:"field"`
	Detail string `json:"detail"`
}

func (e *Error) Error() string { return e.Detail }

// open returns the body of a successful answer.
func (c *Client) open(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.base.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+c.key)
	req.Header.Set("Content-Type", "application/json")
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Kurir: %w", err)
	}
	if resp.StatusCode/100 == 2 {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	refusal := new(Error)
	if json.NewDecoder(io.LimitReader(resp.Body, maxProblem)).Decode(refusal) != nil || refusal.Code == "" || refusal.Detail == "" {
		refusal = &Error{Status: resp.StatusCode, Detail: fmt.Sprintf("%s answered %s, and not as Kurir would", req.URL.Redacted(), resp.Status)}
	}
	return nil, refusal
}

// call makes a request without a body, and decodes the answer.
func (c *Client) call(ctx context.Context, method, path string, into any) error {
	body, err := c.open(ctx, method, path, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	if err := json.NewDecoder(body).Decode(into); err != nil {
		return fmt.Errorf("read the answer of %s: %w", c.base.Redacted(), err)
	}
	return nil
}
