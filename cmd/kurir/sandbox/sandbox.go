// Package sandbox runs a real Kurir server as a child process, in a temporary
// folder, beside HTTPS receivers on loopback that it trusts.
package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
)

const anyPort = "127.0.0.1:0"

// Options say how to run the server. Only OnFailure is required.
type Options struct {
	Binary string    // By default, the running one.
	Listen string    // By default, a free port on loopback.
	Flags  []string  // More flags for serve.
	Output io.Writer // Takes all that the server prints. By default, standard error.

	// OnFailure is told if the server or a receiver stops unasked.
	OnFailure func(error)
}

// Sandbox is a running server, and the way to its API.
type Sandbox struct {
	API
	Dir string // The temporary folder, which Close removes.

	options   Options
	identity  identity
	server    atomic.Pointer[server] // PID may be asked for during a restart.
	listeners []net.Listener
}

// Open starts a server, and returns once it takes events.
func Open(ctx context.Context, options Options) (*Sandbox, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find the running binary: %w", err)
	}
	options.Binary = cmp.Or(options.Binary, self)
	options.Listen = cmp.Or(options.Listen, anyPort)
	if options.Output == nil {
		options.Output = os.Stderr
	}

	s := &Sandbox{API: API{Key: rand.Text()}, options: options}
	if s.Dir, err = os.MkdirTemp("", "kurir-"); err != nil {
		return nil, err
	}
	if s.identity, err = newIdentity(s.certificateFile()); err == nil {
		err = s.start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// PID returns the ID of the server's process.
func (s *Sandbox) PID() int { return s.server.Load().cmd.Process.Pid }

// Restart stops the server in good order, and starts it again with the same data and address.
func (s *Sandbox) Restart(ctx context.Context) error {
	if err := s.server.Load().stop(); err != nil {
		return err
	}
	// Left there, it would pass for the new server's.
	if err := os.RemoveAll(s.urlFile()); err != nil {
		return err
	}
	s.options.Listen = strings.TrimPrefix(s.URL, "http://")
	return s.start(ctx)
}

// Close stops the server and then the receivers, so that attempts in flight
// can finish, and removes the folder.
func (s *Sandbox) Close() error {
	var err error
	if server := s.server.Load(); server != nil {
		err = server.stop()
	}
	for _, l := range s.listeners {
		_ = l.Close() // Fails only if it is closed already.
	}
	return errors.Join(err, os.RemoveAll(s.Dir))
}

func (s *Sandbox) dataDir() string         { return filepath.Join(s.Dir, "data") }
func (s *Sandbox) urlFile() string         { return filepath.Join(s.dataDir(), "url") }
func (s *Sandbox) certificateFile() string { return filepath.Join(s.Dir, "receivers.pem") }
