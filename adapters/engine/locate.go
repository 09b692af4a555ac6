package engine

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

const (
	libraryName    = "libchdb.so"
	libraryVersion = "26.7.3-stable.1"

	lockPoll = 50 * time.Millisecond // Too short for a person to notice, too long to cost CPU.
)

// A release is the npm package that holds the library for one platform.
type release struct {
	name      string
	integrity string // What `npm view PACKAGE dist.integrity` prints.
}

func (r release) spec() string { return r.name + "@" + libraryVersion }

// releases lists what may be fetched: only packages whose checksum is pinned.
// A new version also needs new errorHandlers.
var releases = map[string]release{
	"linux/amd64": {
		name:      "@chdb/lib-linux-x64-gnu",
		integrity: "sha512-XP97mMqnc5tZpKQywR8N7cLTsHNiTmHr30pC5mzo3jWmukjKn2IBa60c2B/gWUNcuFjOMjWoorQICCqBVj5wpw==",
	},
}

// Locate returns the path of the ClickHouse library. It looks beside the
// running binary, then in the user's cache, which it fills through npm on first
// use, telling progress (which may be nil) how that goes. Any number of
// processes may call it at once.
func Locate(ctx context.Context, progress io.Writer) (library string, err error) {
	if progress == nil {
		progress = io.Discard
	}
	binary, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find the running binary: %w", err)
	}
	beside := filepath.Join(filepath.Dir(binary), libraryName)
	if isFile(beside) {
		return beside, nil
	}

	const problem, orElse = "get the embedded ClickHouse engine", "or use a ClickHouse server with --clickhouse"
	platform := runtime.GOOS + "/" + runtime.GOARCH
	r, ok := releases[platform]
	if !ok {
		return "", fmt.Errorf("%s: no build is pinned for %s; put chDB's %s beside the binary (Linux only), %s",
			problem, platform, libraryName, orElse)
	}
	library, err = r.cached(ctx, progress)
	if err != nil {
		return "", fmt.Errorf("%s: %w; install npm and try again, put %s from %s beside the binary (in %s), %s",
			problem, err, libraryName, r.spec(), filepath.Dir(binary), orElse)
	}
	return library, nil
}

// cached returns the library's path in the user's cache, fetching it if need be.
func (r release) cached(ctx context.Context, progress io.Writer) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "kurir", "chdb-"+libraryVersion+"-"+runtime.GOOS+"-"+runtime.GOARCH)
	library := filepath.Join(dir, libraryName)
	if isFile(library) {
		return library, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}

	lock := flock.New(filepath.Join(dir, "fetch.lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		fmt.Fprintln(progress, "Waiting for another process to fetch the ClickHouse engine")
		_, err = lock.TryLockContext(ctx, lockPoll)
	}
	if err != nil {
		return "", fmt.Errorf("lock %s: %w", dir, err)
	}
	defer lock.Close()

	if isFile(library) { // Whoever held the lock has done the work.
		return library, nil
	}
	return library, r.fetch(ctx, library, progress)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
