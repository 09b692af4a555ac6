package sandbox

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"sync/atomic"

	"github.com/valyala/fasthttp"
)

// Receive starts an HTTPS receiver, and returns its base URL.
func (s *Sandbox) Receive(handler fasthttp.RequestHandler) (string, error) {
	server := &fasthttp.Server{
		Handler:               handler,
		NoDefaultServerHeader: true,
		NoDefaultDate:         true,
		Logger:                log.New(io.Discard, "", 0), // A sender may hang up whenever it likes.
	}
	return s.listen(server.Serve)
}

// Hang starts an HTTPS receiver that reads requests and never answers, until
// ctx ends. It counts its connections, and returns its base URL.
func (s *Sandbox) Hang(ctx context.Context, connections *atomic.Int64) (string, error) {
	return s.listen(func(l net.Listener) error {
		for {
			conn, err := l.Accept()
			if err != nil {
				return err
			}
			connections.Add(1)
			// A handler that slept would not see the sender give up, and would
			// hold a file descriptor for every attempt ever made.
			go func() {
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
				_, _ = io.Copy(io.Discard, conn)
			}()
		}
	})
}

func (s *Sandbox) listen(serve func(net.Listener) error) (string, error) {
	l, err := tls.Listen("tcp", anyPort, &tls.Config{Certificates: []tls.Certificate{s.identity.certificate}})
	if err != nil {
		return "", fmt.Errorf("start a receiver: %w", err)
	}
	s.listeners = append(s.listeners, l)
	go func() {
		if err := serve(l); err != nil && !errors.Is(err, net.ErrClosed) {
			s.options.OnFailure(fmt.Errorf("a receiver stopped (if it is short of files, raise ulimit -n): %w", err))
		}
	}()
	return "https://" + l.Addr().String(), nil
}
