//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"
)

// proxy is one process's only way to the cluster. It can go silent, it keeps
// deletions behind the witness, and it can take compare-and-set out.
type proxy struct {
	// urls lead to a listener on each server's host, so that a partition falls between the process and that server.
	urls    []string
	witness *witness
	noCAS   bool
	// silence is held for writing while the process is cut off. What was sent
	// meanwhile arrives afterwards, so a commit can land long after a takeover.
	silence sync.RWMutex
}

// serve carries connections to one server until ctx ends.
func (p *proxy) serve(ctx context.Context, listener net.Listener, endpoint string) {
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go p.carry(ctx, client, endpoint)
	}
}

func (p *proxy) url() string { return strings.Join(p.urls, ",") }

func (p *proxy) awaitVoice() {
	p.silence.RLock()
	defer p.silence.RUnlock()
}

func (p *proxy) carry(ctx context.Context, client net.Conn, endpoint string) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = client.Close() })
	conn, _ := net.DialTimeout("tcp", endpoint, time.Second) // It may be down.
	upstream, up := conn.(*net.TCPConn)
	if !up {
		return
	}
	context.AfterFunc(ctx, func() { _ = upstream.Close() })
	go func() {
		p.forward(ctx, client, upstream)
		_ = upstream.CloseWrite() // The server reads what is left, and hangs up.
	}()
	for buffer := make([]byte, 32<<10); ; {
		n, err := upstream.Read(buffer)
		p.awaitVoice()
		_, _ = client.Write(buffer[:n]) // A client that has left may still have writes on their way.
		if err != nil {
			return
		}
	}
}

// forward passes the client's operations on, each in one write.
func (p *proxy) forward(ctx context.Context, client io.Reader, upstream io.Writer) {
	for in := bufio.NewReader(client); ; {
		op, err := readOperation(in)
		if err != nil {
			return
		}
		if p.noCAS {
			op.dropExpectation()
		}
		send := func() {
			p.awaitVoice()
			_, _ = upstream.Write(op.raw) // The reading side sees a broken connection too.
		}
		seen := p.witness.beforeDeletion(op.subject, op.body)
		if seen == nil {
			send()
			continue
		}
		go func() {
			if await(ctx, seen) {
				send()
			}
		}()
	}
}

// operation is one line of the NATS client protocol, with its payload if it is a publication.
type operation struct {
	subject string
	// header and body are parts of raw.
	raw, header, body []byte
}

func readOperation(in *bufio.Reader) (operation, error) {
	line, err := in.ReadBytes('\n')
	fields := strings.Fields(string(line))
	if err != nil || len(fields) < 3 || fields[0] != "PUB" && fields[0] != "HPUB" {
		return operation{raw: line}, err
	}
	size, err := strconv.Atoi(fields[len(fields)-1])
	var headerSize int
	if err == nil && fields[0] == "HPUB" {
		headerSize, err = strconv.Atoi(fields[len(fields)-2])
	}
	if err != nil {
		return operation{}, err
	}
	raw := make([]byte, len(line)+size+len("\r\n"))
	payload := raw[copy(raw, line):]
	_, err = io.ReadFull(in, payload)
	return operation{subject: fields[1], raw: raw, header: payload[:headerSize], body: payload[headerSize:size]}, err
}

// dropExpectation renames the compare-and-set headers, so that the server ignores them.
// An empty write is how Gavel reads a head, and is left alone.
func (op operation) dropExpectation() {
	if strings.HasPrefix(op.subject, "gavel.") && len(op.body) > 0 {
		copy(op.header, bytes.ReplaceAll(op.header, []byte("Nats-Expected-"), []byte("Void-Expected-")))
	}
}
