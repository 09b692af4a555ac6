package state_test

import (
	"flag"
	"testing"
)

// The same cases on every run; -rapid.seed tries others.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}
