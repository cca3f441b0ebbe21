//go:build linux

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	clusterSize  = 3
	logStream    = "GAVEL_LOG_0"
	eventsStream = "GAVEL_EVENTS"
	submitStream = "GAVEL_SUBMIT"
)

const serverConfig = `server_name: %s
listen: %s
max_payload: 8MB
authorization {token: %[3]q}
jetstream {store_dir: %[4]q, sync_interval: %[5]q}
cluster {
  name: chaos
  listen: %[6]s
  # Workers must not learn a way around their proxies.
  no_advertise: true
  authorization {user: route, password: %[3]q}
  routes: [%[7]s]
}
`

type server struct {
	name, address, config string
	log                   *os.File
	*process
}

// cluster is three nats-server processes, and a plain connection to them.
type cluster struct {
	binary, token string
	servers       []*server
	conn          *nats.Conn
	js            jetstream.JetStream
}

// freeAddresses stays below the ephemeral ports, one of which an outgoing connection could take while its server is down.
func freeAddresses(count int) ([]string, error) {
	var addresses []string
	for range 1000 {
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", 20000+mathrand.N(12000))) //nolint:gosec // a port
		if err != nil {
			continue
		}
		defer func() { _ = listener.Close() }()
		if addresses = append(addresses, listener.Addr().String()); len(addresses) == count {
			return addresses, nil
		}
	}
	return nil, errors.New("no free port on loopback")
}

// start leaves what it has started for close, even when it fails.
func (c *cluster) start(ctx context.Context, cfg config) error {
	c.binary, c.token = cfg.nats, rand.Text()
	addresses, err := freeAddresses(2 * clusterSize)
	if err != nil {
		return err
	}
	clients, peers := addresses[:clusterSize], addresses[clusterSize:]
	var routes []string
	for _, peer := range peers {
		routes = append(routes, fmt.Sprintf(`"nats://route:%s@%s"`, c.token, peer))
	}
	syncInterval := "2m"
	if cfg.syncAlways {
		syncInterval = "always"
	}
	for i, address := range clients {
		name := fmt.Sprintf("nats-%d", i)
		store := filepath.Join(cfg.dir, name)
		s := &server{name: name, address: address, config: store + ".conf"}
		text := fmt.Appendf(nil, serverConfig, name, address, c.token, store, syncInterval, peers[i], strings.Join(routes, ", "))
		if err := os.WriteFile(s.config, text, 0o600); err != nil {
			return err
		}
		if s.log, err = openLog(cfg.dir, name); err != nil {
			return err
		}
		if err := c.launch(ctx, s); err != nil {
			return errors.Join(err, s.log.Close())
		}
		c.servers = append(c.servers, s)
	}
	c.conn, err = nats.Connect(strings.Join(clients, ","), nats.Token(c.token), nats.RetryOnFailedConnect(true),
		nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond), nats.ReconnectBufSize(-1),
		nats.PingInterval(time.Second), nats.MaxPingsOutstanding(3), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	if err != nil {
		return err
	}
	c.js, err = jetstream.New(c.conn, jetstream.WithDefaultTimeout(2*time.Second))
	return err
}

func (c *cluster) launch(ctx context.Context, s *server) error {
	p, err := start(ctx, s.log, c.binary, "--config", s.config)
	if err == nil {
		s.process = p
	}
	return err
}

func (c *cluster) close() {
	if c.conn != nil {
		c.conn.Close()
	}
	for _, s := range c.servers {
		s.kill()
		_ = s.log.Close() // Only the child wrote to it.
	}
}

// leader returns the server that leads the log's stream.
func (c *cluster) leader(ctx context.Context) (leader *server, err error) {
	err = retry(ctx, func() error {
		stream, err := c.js.Stream(ctx, logStream)
		if err != nil {
			return err
		}
		group := stream.CachedInfo().Cluster
		i := slices.IndexFunc(c.servers, func(s *server) bool { return group != nil && s.name == group.Leader })
		if i < 0 {
			return errors.New("the log has no leader")
		}
		leader = c.servers[i]
		return nil
	})
	return leader, err
}

func (c *cluster) streams(ctx context.Context) ([]*jetstream.StreamInfo, error) {
	var infos []*jetstream.StreamInfo
	list := c.js.ListStreams(ctx)
	for info := range list.Info() {
		infos = append(infos, info)
	}
	return infos, list.Err()
}

// duplicateWindow returns the longest of any stream, and checks that each has three replicas.
func (c *cluster) duplicateWindow(ctx context.Context) (window time.Duration, err error) {
	var infos []*jetstream.StreamInfo
	if err := retry(ctx, func() error { infos, err = c.streams(ctx); return err }); err != nil {
		return 0, err
	}
	for _, info := range infos {
		if info.Config.Replicas != clusterSize {
			return 0, fmt.Errorf("stream %s has %d replicas", info.Config.Name, info.Config.Replicas)
		}
		window = max(window, info.Config.Duplicates)
	}
	return window, nil
}

// queues visits every consumer of the log and of the submissions. It fails while one has no leader.
func (c *cluster) queues(ctx context.Context, visit func(*jetstream.ConsumerInfo) error) error {
	for _, name := range []string{submitStream, logStream} {
		stream, err := c.js.Stream(ctx, name)
		if err != nil {
			return err
		}
		names := stream.ConsumerNames(ctx)
		var failure error
		for name := range names.Name() {
			if failure != nil {
				continue
			}
			consumer, err := stream.Consumer(ctx, name)
			if failure = err; err == nil {
				failure = visit(consumer.CachedInfo())
			}
		}
		if err := errors.Join(failure, names.Err()); err != nil {
			return err
		}
	}
	return nil
}

func led(queue *jetstream.ConsumerInfo) error {
	if queue.Cluster == nil || queue.Cluster.Leader == "" {
		return fmt.Errorf("queue %s has no leader", queue.Name)
	}
	return nil
}

func empty(queue *jetstream.ConsumerInfo) error {
	if queue.NumPending > 0 || queue.NumAckPending > 0 {
		return fmt.Errorf("queue %s has %d waiting and %d taken", queue.Name, queue.NumPending, queue.NumAckPending)
	}
	return led(queue)
}
