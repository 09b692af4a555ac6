//go:build !linux

package sandbox

import "syscall"

// diesWithParent can only leave the child in our process group here, where the
// terminal's signals reach it too.
func diesWithParent() *syscall.SysProcAttr { return nil }
