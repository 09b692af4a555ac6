//go:build !linux

package egress

// unacknowledged has no evidence to offer here, so the attempt fails and is retried.
func (*socket) unacknowledged() bool { return false }
