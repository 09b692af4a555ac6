package eventstore

import (
	"context"
	"fmt"
	"time"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"google.golang.org/grpc/metadata"
)

// maxTries gets past a stale connection, or a redirect, and one more of either.
// Riding out an election is left to the caller.
const maxTries = 3

var errTimeout = fmt.Errorf("EventStoreDB gave no answer in %s: %w", callTimeout, context.DeadlineExceeded)

// lane bounds the calls of one kind, so that they cannot starve the others.
type lane chan struct{}

// operation is an exchange with the server that is safe to repeat.
type operation[T any] func(context.Context, *esdb.Client) (T, error)

type result[T any] struct {
	value T
	err   error
}

// call runs op, and waits for it until ctx ends or callTimeout has passed.
//
// The client heeds no context while it connects, so op has a goroutine of its
// own. It has its own deadline too: how it ends then tells the pool about the
// server, and not about the caller's patience.
func call[T any](ctx context.Context, clients *pool, lane lane, op operation[T]) (none T, _ error) {
	if err := ctx.Err(); err != nil {
		return none, err
	}
	timeout := time.NewTimer(callTimeout)
	defer timeout.Stop()
	done := make(chan result[T], 1)
	for enter := lane; ; enter = nil {
		select {
		case enter <- struct{}{}:
			go func() {
				defer func() { <-lane }()
				value, err := op.retry(clients)
				done <- result[T]{value, err}
			}()
		case r := <-done:
			return r.value, r.err
		case <-timeout.C:
			return none, errTimeout
		case <-ctx.Done():
			return none, ctx.Err()
		case <-clients.life.Done():
			return none, errClosed
		}
	}
}

// retry runs op, on another client if the first has lost its connection.
func (op operation[T]) retry(clients *pool) (value T, _ error) {
	ctx, cancel := context.WithTimeout(toLeader(clients.life), callTimeout)
	defer cancel()
	for try := 1; ; try++ {
		c, err := clients.take()
		if err != nil {
			return value, err
		}
		value, err = op.onLeader(ctx, c.Client)
		clients.release(c, err)
		if !unreachable(err) || try == maxTries || ctx.Err() != nil {
			return value, err
		}
	}
}

// onLeader runs op, and again if a follower has sent the client on.
func (op operation[T]) onLeader(ctx context.Context, c *esdb.Client) (value T, err error) {
	defer survive(&err)
	for range maxTries {
		if value, err = op(ctx, c); !redirected(err) {
			break
		}
	}
	return value, err
}

// toLeader makes a follower refuse a call instead of answering from its stale
// copy. The client has an option for this, which it never sends.
func toLeader(ctx context.Context) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "requires-leader", "true")
}
