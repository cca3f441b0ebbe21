//go:build linux

package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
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

// server is a process that stores something, and is started again after each fault.
type server struct {
	*host
	// endpoint is where it listens.
	endpoint string
	command  func(context.Context) *exec.Cmd
	log      *os.File
	// lethal, unless zero, kills it in place of SIGKILL.
	lethal syscall.Signal
	*process
}

func (s *server) launch(ctx context.Context) error {
	p, err := s.start(s.command(ctx), s.log)
	if err == nil {
		s.process, p.fatal = p, cmp.Or(s.lethal, p.fatal)
	}
	return err
}

func (s *server) close() {
	if s.process != nil {
		s.kill()
	}
	_ = s.log.Close() // Only the child wrote to it.
}

// cluster is three nats-server processes, and a plain connection to them.
type cluster struct {
	token   string
	servers []*server
	conn    *nats.Conn
	js      jetstream.JetStream
}

// freePorts stays below the ephemeral ports, one of which an outgoing connection could take while its server is down.
func freePorts(count int) ([]string, error) {
	var ports []string
	for range 1000 {
		port := fmt.Sprint(":", 20000+mathrand.N(12000)) //nolint:gosec // a port
		listener, err := net.Listen("tcp", loopback+port)
		if err != nil {
			continue
		}
		defer func() { _ = listener.Close() }()
		if ports = append(ports, port); len(ports) == count {
			return ports, nil
		}
	}
	return nil, errors.New("no free port on loopback")
}

// start leaves what it has started for close, even when it fails.
func (c *cluster) start(ctx context.Context, cfg config, at *site) error {
	c.token = rand.Text()
	ports, err := freePorts(2 * clusterSize)
	if err != nil {
		return err
	}
	var clients, peers, routes []string
	for i := range clusterSize {
		h, err := at.addHost(fmt.Sprintf("nats-%d", i), true)
		if err != nil {
			return err
		}
		clients, peers = append(clients, h.address+ports[i]), append(peers, h.address+ports[clusterSize+i])
		routes = append(routes, fmt.Sprintf(`"nats://route:%s@%s"`, c.token, peers[i]))
		c.servers = append(c.servers, &server{host: h, endpoint: clients[i]})
	}
	syncInterval := "2m"
	if cfg.syncAlways {
		syncInterval = "always"
	}
	for i, s := range c.servers {
		store, file := filepath.Join(cfg.dir, s.name), filepath.Join(cfg.dir, s.name+".conf")
		if s.disk != nil {
			store = s.disk.dir
		}
		s.command = func(ctx context.Context) *exec.Cmd { return command(ctx, cfg.nats, "--config", file) }
		text := fmt.Appendf(nil, serverConfig, s.name, s.endpoint, c.token, store, syncInterval, peers[i], strings.Join(routes, ", "))
		if err := os.WriteFile(file, text, 0o600); err != nil {
			return err
		}
		if s.log, err = openLog(cfg.dir, s.name); err != nil {
			return err
		}
		if err := s.launch(ctx); err != nil {
			return err
		}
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

func hostsOf(servers []*server) (hosts []*host) {
	for _, s := range servers {
		hosts = append(hosts, s.host)
	}
	return hosts
}

func (c *cluster) close() {
	if c.conn != nil {
		c.conn.Close()
	}
	for _, s := range c.servers {
		s.close()
	}
}

// leader returns the server that leads the log's stream. It waits a while for an election, and then takes the other that it is given.
func (c *cluster) leader(ctx context.Context, other *server) *server {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_ = retry(ctx, func() error {
		stream, err := c.js.Stream(ctx, logStream)
		if err != nil {
			return err
		}
		group := stream.CachedInfo().Cluster
		i := slices.IndexFunc(c.servers, func(s *server) bool { return group != nil && s.name == group.Leader })
		if i < 0 {
			return errors.New("the log has no leader")
		}
		other = c.servers[i]
		return nil
	})
	return other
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
