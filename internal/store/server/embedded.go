package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	nats "github.com/nats-io/nats-server/v2/server"
	"github.com/rs/zerolog"
	"github.com/shirou/gopsutil/v4/disk"

	"github.com/gavel/gavel/pkg/bus"
)

const (
	// diskMargin is left free, because a write that meets a full disk stops JetStream until it is restarted.
	diskMargin = 32 << 20
	// maxPayload is above the case limit, so that an oversized case gets an event that says so.
	maxPayload = 8 << 20
	// sweepEvery is how often the server compacts its blocks, which takes acknowledged submissions off the disk.
	sweepEvery = 10 * time.Second
)

// embedded is a nats-server inside this process.
type embedded struct {
	server *nats.Server
	dir    string
	stop   context.CancelFunc
}

func startEmbedded(dir, listen, token string, log zerolog.Logger) (*embedded, error) {
	host, port, err := listenAddress(listen, token)
	if err != nil {
		return nil, err
	}
	srv, err := nats.NewServer(&nats.Options{
		ServerName: "gavel", Host: host, Port: port, Authorization: token, NoSigs: true, MaxPayload: maxPayload,
		JetStream: true, StoreDir: dir, DisableJetStreamBanner: true,
		// The account's limit, which follows the disk, is the one that binds.
		JetStreamMaxStore: 1 << 60,
		// By default NATS syncs every two minutes, and a power cut loses acknowledged writes.
		SyncAlways: true, SyncInterval: sweepEvery,
	})
	if err != nil {
		return nil, err
	}
	logger := &serverLog{log: log}
	srv.SetLogger(logger, false, false)
	srv.Start()
	for !srv.ReadyForConnections(100 * time.Millisecond) {
		if err := logger.fatal(); err != nil {
			srv.Shutdown()
			return nil, fmt.Errorf("the embedded NATS server did not start: %w", err)
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	e := &embedded{server: srv, dir: dir, stop: stop}
	if err := e.followDisk(); err != nil {
		e.close()
		return nil, err
	}
	go func() {
		for bus.Sleep(ctx, time.Second) == nil {
			if err := e.followDisk(); err != nil && ctx.Err() == nil {
				log.Warn().Err(err).Msg("cannot measure the disk")
			}
		}
	}()
	return e, nil
}

func listenAddress(listen, token string) (host string, port int, err error) {
	address, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil {
		return "", 0, fmt.Errorf("cannot listen on %q: %w", listen, err)
	}
	if !address.IP.IsLoopback() && token == "" {
		return "", 0, fmt.Errorf("refusing to open NATS on %s without authentication: set GAVEL_NATS_TOKEN, or listen on 127.0.0.1", listen)
	}
	if address.IP != nil {
		host = address.IP.String()
	}
	if address.Port == 0 {
		return host, nats.RANDOM_PORT, nil
	}
	return host, address.Port, nil
}

// followDisk makes the disk's free space the account's storage limit, where every client can see it.
func (e *embedded) followDisk() error {
	usage, err := disk.Usage(e.dir)
	if err != nil {
		return err
	}
	account := e.server.GlobalAccount()
	limit := int64(account.JetStreamUsage().Store+usage.Free) - diskMargin //nolint:gosec // sizes on disk
	return account.UpdateJetStreamLimits(map[string]nats.JetStreamAccountLimits{"": {
		MaxStore: max(limit, 1), MaxMemory: -1, MaxStreams: -1, MaxConsumers: -1, MaxAckPending: -1,
		MemoryMaxStreamBytes: -1, StoreMaxStreamBytes: -1,
	}})
}

// address is where a process on this machine reaches the server.
func (e *embedded) address() string {
	bound, _ := e.server.Addr().(*net.TCPAddr) // It listens on TCP only.
	if bound.IP.IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", strconv.Itoa(bound.Port))
	}
	return bound.String()
}

func (e *embedded) close() {
	e.stop()
	e.server.Shutdown()
	e.server.WaitForShutdown()
}

// serverLog passes the server's complaints on, and keeps a fatal one from ending the process.
type serverLog struct {
	log   zerolog.Logger
	mu    sync.Mutex
	cause error
}

func (l *serverLog) Noticef(format string, v ...any) { l.log.Debug().Msgf("nats: "+format, v...) }
func (l *serverLog) Warnf(format string, v ...any)   { l.log.Debug().Msgf("nats: "+format, v...) }
func (l *serverLog) Errorf(format string, v ...any)  { l.log.Warn().Msgf("nats: "+format, v...) }
func (l *serverLog) Debugf(string, ...any)           {}
func (l *serverLog) Tracef(string, ...any)           {}

func (l *serverLog) Fatalf(format string, v ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cause = errors.Join(l.cause, fmt.Errorf(format, v...))
}

func (l *serverLog) fatal() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.cause
}
