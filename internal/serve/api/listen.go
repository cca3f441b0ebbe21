// Package api is Gavel's HTTP side: the listener, the probes, and the JSON API under /v1.
package api

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"
)

// ErrNotLoopback refuses an address that other machines could reach.
var ErrNotLoopback = errors.New("not a loopback address")

// Server is a running HTTP server.
type Server struct {
	URL    string
	server *http.Server
}

// Listen serves handler until Close.
func Listen(address string, loopbackOnly bool, handler http.Handler) (*Server, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if loopbackOnly && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("%s is %w", address, ErrNotLoopback)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, err
	}
	server := &http.Server{
		Handler: handler, MaxHeaderBytes: 64 << 10, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 2 * time.Minute,
		WriteTimeout: 2 * maxWait, IdleTimeout: 2 * time.Minute,
	}
	go func() { _ = server.Serve(listener) }() // It returns only on Close.
	return &Server{URL: "http://" + listener.Addr().String(), server: server}, nil
}

// Close gives the requests under way a moment to finish, and then drops every connection.
func (s *Server) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if s.server.Shutdown(ctx) != nil {
		_ = s.server.Close() // Nothing is left to do about it.
	}
}
