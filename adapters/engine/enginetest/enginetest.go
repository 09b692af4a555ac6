// Package enginetest gives a package's tests one real ClickHouse to share.
//
//	func TestMain(m *testing.M) { enginetest.Main(m) }
package enginetest

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"testing"

	"github.com/kurirhq/kurir/adapters/engine"
)

var (
	dir     string // Set by Main.
	running *engine.Engine
	start   = sync.OnceValue(func() error {
		ctx := context.Background() // The engine outlives the test that first asks for it.
		library, err := engine.Locate(ctx, os.Stderr)
		if err != nil {
			return err
		}
		running, err = engine.Start(ctx, engine.Config{Library: library, Dir: dir, Log: slog.Default()})
		return err
	})
)

// Main runs the tests, removes the engine if any of them started it, and exits.
func Main(m *testing.M) {
	engine.RunIfChild()
	code, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "enginetest:", err)
		code = 1
	}
	os.Exit(code)
}

func run(m *testing.M) (code int, err error) {
	if dir, err = os.MkdirTemp("", "kurir-engine-"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)

	code = m.Run()
	if running != nil {
		err = running.Close()
	}
	return code, err
}

// DSN returns the service user's DSN, and starts the engine on first use. Tests
// share it, so each should make a database of its own. A test that cannot have
// the engine fails; it is never skipped.
func DSN(t testing.TB) string {
	t.Helper()
	if dir == "" {
		t.Fatal("enginetest: TestMain must call enginetest.Main")
	}
	if err := start(); err != nil {
		t.Fatal(err)
	}
	return running.DSN()
}
