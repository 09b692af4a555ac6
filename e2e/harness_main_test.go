package e2e

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/adapters/engine"
)

const (
	// patience bounds every wait. Only a test that fails ever spends it.
	patience = 90 * time.Second
	// parallel is more than a small machine's cores, since tests mostly wait.
	parallel = "6"
)

var (
	scratch string         // A folder that lasts for the whole run.
	atExit  []func() error // Stops what tests share.
)

func TestMain(m *testing.M) {
	engine.RunIfChild()
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if err := flag.Set("test.parallel", parallel); err != nil { // The command line is parsed later, and wins.
		return err
	}
	if scratch, err = os.MkdirTemp("", "kurir-e2e-"); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if trusted, err = newIdentity(scratch); err != nil {
		return err
	}
	m.Run()
	for _, stop := range atExit {
		err = errors.Join(err, stop())
	}
	return err
}

// binary builds Kurir once, and returns its path.
var binary = sync.OnceValues(func() (string, error) {
	if err := dependOnSources(); err != nil {
		return "", err
	}
	path := filepath.Join(scratch, "kurir")
	race := fmt.Sprintf("-race=%t", os.Getenv("KURIR_TEST_RACE") != "")
	if out, err := exec.Command("go", "build", race, "-buildvcs=false", "-o", path, "../cmd/kurir").CombinedOutput(); err != nil {
		return "", fmt.Errorf("build Kurir: %w\n%s", err, out)
	}
	return path, nil
})

// dependOnSources opens every folder of the module. go test watches what a
// test opens, and would otherwise reuse a pass after the server has changed.
func dependOnSources() error {
	return filepath.WalkDir("..", func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && path != ".." && (strings.HasPrefix(d.Name(), ".") || d.Name() == "kurir-data") {
			return fs.SkipDir
		}
		return err
	})
}

// poll reports whether a condition came to hold. It runs on the caller's
// goroutine, so the condition may fail the test.
func poll(holds func() bool) bool {
	deadline := time.Now().Add(patience)
	for pause := 2 * time.Millisecond; !holds(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// until waits for a condition.
func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	require.True(t, poll(holds), "gave up waiting until %s", what)
}

// await reads until the value is as wanted, and returns it.
func await[T any](t *testing.T, read func() T, wanted func(T) bool) (last T) {
	t.Helper()
	if !poll(func() bool { last = read(); return wanted(last) }) {
		t.Fatalf("gave up waiting; last read: %.4000s", fmt.Sprintf("%+v", last))
	}
	return last
}

// each returns one field of every item.
func each[T, F any](items []T, field func(T) F) (fields []F) {
	for _, item := range items {
		fields = append(fields, field(item))
	}
	return fields
}
