package egress

import "golang.org/x/sys/unix"

// unacknowledged reports whether the peer has yet to confirm some of what was written.
func (s *socket) unacknowledged() bool {
	var pending int
	var ioctlErr error
	err := s.raw.Control(func(fd uintptr) { pending, ioctlErr = unix.IoctlGetInt(int(fd), unix.SIOCOUTQ) })
	return err == nil && ioctlErr == nil && pending > 0
}
