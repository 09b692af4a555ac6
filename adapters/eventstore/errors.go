package eventstore

import (
	"errors"
	"fmt"
	"io"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// The client passes some gRPC errors on raw and wraps others, so those that
// have a gRPC status are told by it.

// unreachable includes the EOF of a connection that broke while an append was being sent.
func unreachable(err error) bool {
	return status.Code(err) == codes.Unavailable || errors.Is(err, io.EOF)
}

func timedOut(err error) bool { return status.Code(err) == codes.DeadlineExceeded }

// redirected means that the client has moved its connection to the leader.
func redirected(err error) bool { return hasCode(err, esdb.ErrorCodeNotLeader) }

func conflicts(err error) bool { return hasCode(err, esdb.ErrorCodeWrongExpectedVersion) }

// missing means that the stream does not exist. The client gives the same code
// to a follower that knows of no leader, which must not pass for an empty stream.
func missing(err error) bool {
	return hasCode(err, esdb.ErrorCodeResourceNotFound) && status.Code(err) != codes.NotFound
}

// refused means that trying again is of no use until an operator acts.
func refused(err error) bool {
	code := status.Code(err)
	return code == codes.Unauthenticated || code == codes.PermissionDenied || hasCode(err, esdb.ErrorCodeStreamDeleted)
}

// sound means that the client can be used again.
func sound(err error) bool { return err == nil || conflicts(err) }

func hasCode(err error, code esdb.ErrorCode) bool {
	e, ok := errors.AsType[*esdb.Error](err)
	return ok && e.IsErrorCode(code)
}

// survive, when deferred, turns a panic into an error. The client panics at a message that it does not know.
func survive(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("the EventStoreDB client panicked: %v", r)
	}
}
