package engine

import (
	"bytes"
	"fmt"
)

const maxTail = 4 << 10 // Fits the last few errors, and still reads as one log entry.

// A tail keeps the end of a process's output. Read it only after Wait returns.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	t.kept = t.kept[max(0, len(t.kept)-maxTail):]
	return len(p), nil
}

// explain adds the process's last words, if it had any, to err.
func (t *tail) explain(err error) error {
	if words := bytes.TrimSpace(t.kept); len(words) > 0 {
		return fmt.Errorf("%w: %s", err, words)
	}
	return err
}
