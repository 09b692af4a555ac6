package main

import (
	"errors"
	"os"
	"runtime/pprof"
	"syscall"
)

const (
	// maxIdleConnections keeps one warm for each of thousands of receivers, in about 100 MB.
	maxIdleConnections = 4096
	// reservedFiles is for the two Pebble stores, ClickHouse, and the API's callers.
	reservedFiles = 1024
)

// slotsAllowed returns how many attempts the process's file descriptors can
// carry, with as many idle connections beside them. Go has raised the limit as far as it goes.
func slotsAllowed() int {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		limit.Cur = reservedFiles
	}
	files := int(min(limit.Cur, 1<<20))
	return max(files-reservedFiles, files/4) / 2
}

func startCPUProfile(path string) (stop func() error, err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() error {
		pprof.StopCPUProfile()
		return file.Close()
	}, nil
}
