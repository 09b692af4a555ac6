package egress

import (
	"io"
	"net"
	"syscall"
)

// socket is a TCP connection that can be told not to wait, from above TLS.
type socket struct {
	*net.TCPConn
	raw syscall.RawConn

	probing bool // Reads return errWouldBlock instead of waiting.
	fd      int  // Valid while probing.
	closing bool // Writes are dropped instead of waiting.
}

// errWouldBlock is a temporary [net.Error], which a TLS connection survives.
var errWouldBlock error = syscall.EAGAIN

func (s *socket) Read(p []byte) (int, error) {
	if !s.probing {
		return s.TCPConn.Read(p)
	}
	n, err := syscall.Read(s.fd, p)
	if n == 0 && err == nil {
		err = io.EOF
	}
	return max(n, 0), err
}

func (s *socket) Write(p []byte) (int, error) {
	if !s.closing {
		return s.TCPConn.Write(p)
	}
	return len(p), s.raw.Control(func(fd uintptr) { _, _ = syscall.Write(int(fd), p) })
}
