package commands

import (
	"context"
	"errors"
	"fmt"

	"github.com/fxamacker/cbor/v2"

	"github.com/kurirhq/kurir/commands/journal"
	"github.com/kurirhq/kurir/domain"
)

// A forwarded op is a CBOR sequence of its name and its input, and so is its
// answer, of a verdict and its output.

// served holds every op, by name.
var served = map[string]func(ctx context.Context, s *Service, partition int, in []byte) ([]byte, error){}

// verdict is an op's error, as far as another node needs it.
type verdict struct {
	NotOwner bool
	Refusal  *domain.Error
	Failure  string
}

func verdictOf(err error) (v verdict) {
	if refusal, ok := errors.AsType[*domain.Error](err); ok {
		v.Refusal = refusal
	} else if v.NotOwner = errors.Is(err, ErrNotOwner); err != nil {
		v.Failure = err.Error()
	}
	return v
}

func (v verdict) err() error {
	switch {
	case v.NotOwner:
		return ErrNotOwner
	case v.Refusal != nil && v.Refusal.Code == errOwnerLost.Code:
		return errOwnerLost
	case v.Refusal != nil:
		return v.Refusal
	case v.Failure != "":
		return errors.New(v.Failure)
	}
	return nil
}

// Serve runs an op that another node has forwarded. It never forwards it further.
func (s *Service) Serve(ctx context.Context, partition int, request []byte) ([]byte, error) {
	var name string
	in, err := journal.Decoder.UnmarshalFirst(request, &name)
	if err != nil {
		return nil, err
	}
	serve := served[name]
	if serve == nil || partition < 0 || partition >= len(s.owned) {
		return cbor.Marshal(verdictOf(domain.Unavailable("upgrade_in_progress", "the node that has this tenant runs a version of Kurir that cannot do this")))
	}
	return serve(ctx, s, partition, in)
}

func (o op[In, Out]) serve(ctx context.Context, s *Service, partition int, encoded []byte) ([]byte, error) {
	var in In
	if err := journal.Decoder.Unmarshal(encoded, &in); err != nil {
		return nil, fmt.Errorf("decode %s: %w", o.name, err)
	}
	out, err := o.here(ctx, s, partition, in)
	return encodePair(verdictOf(err), out)
}

func (o op[In, Out]) forward(ctx context.Context, s *Service, partition int, in In) (out Out, _ error) {
	request, err := encodePair(o.name, in)
	if err != nil {
		return out, err
	}
	answer, err := s.cluster.Forward(ctx, partition, request)
	if errors.Is(err, ErrNotOwner) || err != nil && ctx.Err() != nil {
		return out, err
	} else if err != nil {
		s.cfg.Logger.Debug("a forwarded command got no answer", "command", o.name, "partition", partition, "error", err)
		return out, errOwnerLost
	}
	var v verdict
	if answer, err = journal.Decoder.UnmarshalFirst(answer, &v); err == nil {
		if err := v.err(); err != nil {
			return out, err
		}
		err = journal.Decoder.Unmarshal(answer, &out)
	}
	if err != nil {
		return out, fmt.Errorf("decode the answer to %s: %w", o.name, err)
	}
	return out, nil
}

func encodePair[A, B any](a A, b B) ([]byte, error) {
	first, errA := cbor.Marshal(a)
	second, errB := cbor.Marshal(b)
	return append(first, second...), errors.Join(errA, errB)
}
