package engine

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// fetch downloads the release and installs its library at the given path, whole
// or not at all. The caller holds the lock on that path's directory.
func (r release) fetch(ctx context.Context, library string, progress io.Writer) error {
	npm, err := exec.LookPath("npm")
	if err != nil {
		return errors.New("npm, which downloads it, is not on PATH")
	}

	// A fixed name, so that what a killed fetch left is swept by the next.
	scratch := filepath.Join(filepath.Dir(library), "partial")
	if err := errors.Join(os.RemoveAll(scratch), os.Mkdir(scratch, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	fmt.Fprintf(progress, "Fetching the ClickHouse engine, once (%s, about 180 MB) ", r.spec())
	defer showDots(progress)()

	tarball, err := r.download(ctx, npm, scratch)
	if err != nil {
		return err
	}
	if err := r.verify(tarball); err != nil {
		return err
	}
	unpacked := filepath.Join(scratch, libraryName)
	if err := unpack(tarball, unpacked); err != nil {
		return fmt.Errorf("unpack %s: %w", r.spec(), err)
	}
	return os.Rename(unpacked, library)
}

// download leaves the registry, proxy and credentials to the user's npm settings.
func (r release) download(ctx context.Context, npm, dir string) (tarball string, err error) {
	var complaints tail
	cmd := exec.CommandContext(ctx, npm, "pack", "--loglevel=error", "--ignore-scripts", r.spec())
	cmd.Dir = dir
	cmd.Stderr = &complaints
	cmd.WaitDelay = time.Second // npm's own children may keep its pipes open after it is cancelled.
	for _, v := range os.Environ() {
		if !strings.HasPrefix(v, "KURIR_") {
			cmd.Env = append(cmd.Env, v)
		}
	}
	if err := cmd.Run(); err != nil {
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		return "", fmt.Errorf("npm pack %s: %w", r.spec(), complaints.explain(err))
	}

	files, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	for _, f := range files {
		if filepath.Ext(f.Name()) == ".tgz" {
			return filepath.Join(dir, f.Name()), nil
		}
	}
	return "", fmt.Errorf("npm pack %s wrote no tarball", r.spec())
}

// verify trusts our pin alone: npm checks only against what the registry claims.
func (r release) verify(tarball string) error {
	f, err := os.Open(tarball)
	if err != nil {
		return err
	}
	defer f.Close()

	hash := sha512.New()
	if _, err := io.Copy(hash, f); err != nil {
		return err
	}
	if got := "sha512-" + base64.StdEncoding.EncodeToString(hash.Sum(nil)); got != r.integrity {
		return fmt.Errorf("checksum mismatch: npm fetched %s, but %s is pinned to %s", got, r.spec(), r.integrity)
	}
	return nil
}

// unpack copies the library, and nothing else, out of the tarball.
func unpack(tarball, library string) error {
	f, err := os.Open(tarball)
	if err != nil {
		return err
	}
	defer f.Close()

	unzipped, err := gzip.NewReader(f)
	if err != nil {
		return err
	}
	for archive := tar.NewReader(unzipped); ; {
		entry, err := archive.Next()
		if err != nil {
			return fmt.Errorf("look for %s: %w", libraryName, err)
		}
		if entry.Name == "package/"+libraryName {
			return writeSynced(library, archive)
		}
	}
}

// writeSynced syncs, or a power cut could leave a torn file under a trusted name.
func writeSynced(path string, content io.Reader) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Sync(), f.Close())
}

// showDots prints a dot a second until stopped, since npm reports no byte counts.
func showDots(w io.Writer) (stop func()) {
	done := make(chan struct{})
	go func() {
		for tick := time.Tick(time.Second); ; {
			select {
			case <-tick:
				fmt.Fprint(w, ".")
			case <-done:
				return
			}
		}
	}()
	return func() {
		done <- struct{}{}
		fmt.Fprintln(w)
	}
}
