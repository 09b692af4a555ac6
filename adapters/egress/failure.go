package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/kurirhq/kurir/domain"
)

// failure is why an attempt got no answer. Tenants read its text, so that
// names none of our own addresses, as the errors of package net do.
type failure struct {
	class domain.ErrorClass
	text  string
}

func (f *failure) Error() string { return f.text }

func fail(class domain.ErrorClass, format string, args ...any) *failure {
	return &failure{class, fmt.Sprintf(format, args...)}
}

var errStopped = fail(domain.Interrupted, "Kurir stopped before an answer came; the request may have arrived")

// shortages are what this machine says when it runs out of descriptors, ports or memory.
var shortages = []syscall.Errno{syscall.EMFILE, syscall.ENFILE, syscall.EADDRNOTAVAIL, syscall.EADDRINUSE, syscall.ENOBUFS, syscall.ENOMEM, syscall.ENOSPC}

// explain classifies an error that came while doing something, such as "connecting".
func explain(doing string, err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if refusal, ok := errors.AsType[*domain.Error](err); ok {
		return &failure{domain.Blocked, refusal.Message}
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case slices.Contains(shortages, errno):
		return fail(domain.Interrupted, "Kurir ran short of resources while %s: %v", doing, errno)
	case timedOut(err):
		return fail(domain.Timeout, "timed out while %s", doing)
	case errno != 0:
		return fail(domain.Connection, "%v while %s", errno, doing)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fail(domain.Connection, "the receiver closed the connection while Kurir was %s", doing)
	case op != nil && (op.Op == "remote error" || op.Op == "local error"): // How crypto/tls reports an alert.
		return fail(domain.TLS, "%v while %s", op, doing)
	case op != nil:
		err = op.Err
	}
	// crypto/tls exports no type for most of its errors.
	if strings.HasPrefix(err.Error(), "tls: ") {
		return &failure{domain.TLS, err.Error()}
	}
	return fail(domain.Connection, "%v while %s", err, doing)
}

func timedOut(err error) bool {
	return errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, syscall.ETIMEDOUT)
}

// lookupFailure classifies a lookup that gave no address. Its error may be nil.
func lookupFailure(host string, err error) *failure {
	// A resolver that cannot open its files may say "no such host", so try a descriptor too.
	for _, cause := range []error{err, tryDescriptor()} {
		for _, errno := range shortages {
			// A DNSError keeps only the text of its cause.
			if cause != nil && strings.Contains(cause.Error(), errno.Error()) {
				return fail(domain.Interrupted, "Kurir ran short of resources while looking up %s: %v", host, errno)
			}
		}
	}
	why := "the DNS server failed"
	switch dns, _ := errors.AsType[*net.DNSError](err); {
	case err == nil, dns != nil && dns.IsNotFound:
		why = "no such host"
	case timedOut(err), dns != nil && dns.IsTimeout:
		why = "the lookup timed out"
	}
	return fail(domain.DNS, "the host %s does not resolve: %s", host, why)
}

func tryDescriptor() error {
	f, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	return f.Close()
}
