//go:build linux && amd64

package engine

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func TestLocateSaysWhyItFailedAndWhatToDo(t *testing.T) {
	for name, c := range map[string]struct{ npm, want string }{
		"no npm":         {"", "npm, which downloads it, is not on PATH"},
		"npm fails":      {"echo 'network is down' >&2; exit 1", "network is down"},
		"no tarball":     {"exit 0", "wrote no tarball"},
		"wrong checksum": {"echo something else > lib.tgz", "checksum mismatch"},
	} {
		t.Run(name, func(t *testing.T) {
			cache := freshMachine(t, c.npm)

			_, err := Locate(t.Context(), nil)

			for _, want := range []string{c.want, "install npm", "beside the binary", "--clickhouse"} {
				assert.ErrorContains(t, err, want)
			}
			left, _ := filepath.Glob(filepath.Join(cache, "kurir", "*", "*"))
			require.Len(t, left, 1)
			assert.Equal(t, "fetch.lock", filepath.Base(left[0]))
		})
	}
}

func TestCallersAtTheSameTimeShareOneFetch(t *testing.T) {
	var tarball bytes.Buffer
	zipped := gzip.NewWriter(&tarball)
	archive := tar.NewWriter(zipped)
	require.NoError(t, archive.WriteHeader(&tar.Header{Name: "package/libchdb.so", Size: 6}))
	_, err := io.WriteString(archive, "engine")
	require.NoError(t, errors.Join(err, archive.Close(), zipped.Close()))
	sum := sha512.Sum512(tarball.Bytes())
	r := release{name: "lib", integrity: "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}

	cache := freshMachine(t, `echo "run$KURIR_KEY" >> "$XDG_CACHE_HOME/runs"; command -p cp "$XDG_CACHE_HOME/lib.tgz" .`)
	require.NoError(t, os.WriteFile(filepath.Join(cache, "lib.tgz"), tarball.Bytes(), 0o600))
	t.Setenv("KURIR_KEY", "secret")

	var callers errgroup.Group
	for range 4 {
		callers.Go(func() error {
			var progress strings.Builder
			library, err := r.cached(t.Context(), &progress)
			content, _ := os.ReadFile(library)
			assert.Equal(t, "engine", string(content))
			return err
		})
	}
	require.NoError(t, callers.Wait())

	runs, err := os.ReadFile(filepath.Join(cache, "runs"))
	require.NoError(t, err)
	assert.Equal(t, "run\n", string(runs))
}

// freshMachine has an empty cache, and the given script, if any, for its npm.
func freshMachine(t *testing.T, npm string) (cache string) {
	bin, cache := t.TempDir(), t.TempDir()
	t.Setenv("PATH", bin)
	t.Setenv("XDG_CACHE_HOME", cache)
	if npm != "" {
		require.NoError(t, os.WriteFile(filepath.Join(bin, "npm"), []byte("#!/bin/sh\n"+npm), 0o700))
	}
	return cache
}
