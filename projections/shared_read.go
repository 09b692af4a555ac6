package projections

import "context"

// sharedRead answers all who are waiting with one read, so that a query of
// every partition does not cost a read for each. Unlike singleflight, it never
// answers from a read that began before the question.
type sharedRead[T any] struct {
	asks  chan chan<- T
	ended <-chan struct{} // No more answers will come.
}

func newSharedRead[T any](ended <-chan struct{}) sharedRead[T] {
	return sharedRead[T]{asks: make(chan chan<- T), ended: ended}
}

// ask returns as soon as ctx ends, whatever the database does.
func (s sharedRead[T]) ask(ctx context.Context) (none T, _ error) {
	answer := make(chan T, 1)
	for asks := s.asks; ; asks = nil {
		select {
		case asks <- answer:
		case value := <-answer:
			return value, nil
		case <-s.ended:
			return none, errInterrupted
		case <-ctx.Done():
			return none, context.Cause(ctx)
		}
	}
}

// serve answers until ctx ends or a read fails.
func (s sharedRead[T]) serve(ctx context.Context, read func(context.Context) (T, error)) error {
	for {
		var answers []chan<- T
		select {
		case <-ctx.Done():
			return nil
		case first := <-s.asks:
			answers = append(s.waiting(), first)
		}
		readCtx, cancel := context.WithTimeout(ctx, checkTimeout)
		value, err := read(readCtx)
		cancel()
		if err != nil {
			return err
		}
		for _, answer := range answers {
			answer <- value
		}
	}
}

func (s sharedRead[T]) waiting() (answers []chan<- T) {
	for {
		select {
		case answer := <-s.asks:
			answers = append(answers, answer)
		default:
			return answers
		}
	}
}
