package sandbox

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	readyPoll   = 10 * time.Millisecond // Small beside a start, which is timed.
	stopTimeout = time.Minute           // Outlasts the attempts in flight, and a last checkpoint.
)

// A server is one life of the child.
type server struct {
	cmd    *exec.Cmd
	wanted atomic.Bool // From when it is ready until it is told to stop.
	exited chan struct{}
}

// start has no deadline of its own, since a first start may download the engine.
func (s *Sandbox) start(ctx context.Context) error {
	cmd := exec.Command(s.options.Binary, slices.Concat(
		[]string{"serve", "--data", s.dataDir(), "--listen", s.options.Listen, "--egress-allow", "127.0.0.0/8"},
		s.options.Flags,
	)...)
	cmd.Env = append(withoutSettings(os.Environ()), "KURIR_ADMIN_KEY="+s.Key, "SSL_CERT_FILE="+s.certificateFile())
	cmd.Stdout, cmd.Stderr = s.options.Output, s.options.Output

	server, err := spawn(cmd, s.options.OnFailure)
	if err != nil {
		return fmt.Errorf("start the server: %w", err)
	}
	s.server.Store(server)

	for !s.ready(ctx) {
		select {
		case <-server.exited:
			return fmt.Errorf("the server did not start (%s)", cmd.ProcessState)
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(readyPoll):
		}
	}
	server.wanted.Store(true)
	return nil
}

// withoutSettings drops Kurir's variables, which could point the child at a real store.
func withoutSettings(env []string) []string {
	return slices.DeleteFunc(env, func(v string) bool { return strings.HasPrefix(v, "KURIR_") })
}

func (s *Sandbox) ready(ctx context.Context) bool {
	url, err := os.ReadFile(s.urlFile())
	if err != nil {
		return false
	}
	s.URL = strings.TrimSpace(string(url))
	_, err = s.Do(ctx, http.MethodGet, "/readyz", nil)
	return err == nil
}

func spawn(cmd *exec.Cmd, onFailure func(error)) (*server, error) {
	s := &server{cmd: cmd, exited: make(chan struct{})}
	cmd.SysProcAttr = diesWithParent()
	started := make(chan error)
	go func() {
		// To the kernel, the child's parent is this thread, so it must last as long.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(s.exited)

		err := cmd.Start()
		if started <- err; err != nil {
			return
		}
		_ = cmd.Wait() // The outcome is in ProcessState.
		if s.wanted.Swap(false) {
			onFailure(fmt.Errorf("the server stopped unasked (%s)", cmd.ProcessState))
		}
	}()
	return s, <-started
}

// stop returns once the child is gone, with an error if it was well until now and ended badly.
func (s *server) stop() error {
	wasWell := s.wanted.Swap(false)
	if s.cmd.Process.Signal(syscall.SIGTERM) != nil {
		s.kill()
	}
	defer time.AfterFunc(stopTimeout, s.kill).Stop()

	<-s.exited
	if wasWell && !s.cmd.ProcessState.Success() {
		return fmt.Errorf("the server did not stop in good order (%s)", s.cmd.ProcessState)
	}
	return nil
}

func (s *server) kill() { _ = s.cmd.Process.Kill() } // Fails only if it is gone already.
