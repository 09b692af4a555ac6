//go:build !linux

package engine

import (
	"context"
	"errors"
	"os"
	"syscall"
)

var errUnsupported = errors.New("it runs only on Linux; use a ClickHouse server with --clickhouse")

func lockDir(context.Context, string) (*os.File, error) { return nil, errUnsupported }
func runLibrary(string, []string) error                 { return errUnsupported }
func canConfine() bool                                  { return false }
func ownProcessGroup() *syscall.SysProcAttr             { return nil }
