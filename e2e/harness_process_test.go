package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// process is one run of the binary.
type process struct {
	cmd    *exec.Cmd
	log    string // The file that has all it printed.
	exited chan struct{}
}

func spawn(args ...string) (*process, error) {
	path, err := binary()
	if err != nil {
		return nil, err
	}
	log, err := os.CreateTemp(scratch, "output-")
	if err != nil {
		return nil, err
	}
	defer log.Close()

	p := &process{cmd: exec.Command(path, args...), log: log.Name(), exited: make(chan struct{})}
	// The developer's own settings could point it at a real store.
	p.cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "KURIR_") })
	p.cmd.Env = append(p.cmd.Env, "SSL_CERT_FILE="+trusted.certFile, "TMPDIR="+scratch)
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}

	started := make(chan error)
	go func() {
		runtime.LockOSThread() // Pdeathsig follows the thread, so it must last as long as the child.
		defer close(p.exited)
		started <- p.cmd.Start()
		_ = p.cmd.Wait() // The outcome is in ProcessState.
	}()
	return p, <-started
}

func (p *process) output() string {
	text, _ := os.ReadFile(p.log) // It was made before the process.
	return string(text)
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) signal(s syscall.Signal) { _ = p.cmd.Process.Signal(s) } // Fails only if it is gone already.

// wait returns the exit code, which is -1 after a signal.
func (p *process) wait() int {
	defer time.AfterFunc(patience, func() { p.signal(syscall.SIGQUIT) }).Stop() // It prints where it hangs.
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

// end sends a signal and waits. It is an error if the process found a race, or left badly when it had the choice.
func (p *process) end(s syscall.Signal) error {
	p.signal(s)
	code := p.wait()
	if code != 0 && (s != syscall.SIGKILL || code != -1) || strings.Contains(p.output(), "WARNING: DATA RACE") {
		return fmt.Errorf("kurir ended with %s, and printed:\n%s", p.cmd.ProcessState, p.output())
	}
	return nil
}
