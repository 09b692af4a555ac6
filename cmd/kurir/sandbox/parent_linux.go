package sandbox

import "syscall"

// diesWithParent has the kernel end the child however we die. In a group of its
// own it misses the terminal's Ctrl-C, and stops when we say so, after the traffic.
func diesWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
