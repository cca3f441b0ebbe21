package deploy_test

import (
	"context"
	"fmt"
	"net"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/pkg/bus"
)

const (
	natsConfig = "nats/nats.conf"
	// patience bounds one test's waiting. It is long, for loaded machines.
	patience = 3 * time.Minute
)

// cluster runs nats.conf with a platform's environment. Only addresses and the store's directory differ.
type cluster struct {
	platform
	ctx      context.Context
	settings map[string]string
	nodes    []*server.Server
	// hosts pairs the platform's host names with loopback addresses.
	hosts []string
}

func freePorts(t *testing.T, count int) (ports []int) {
	for range count {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
		defer func() { _ = listener.Close() }()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

func startCluster(t *testing.T, read func(*testing.T, map[string]string) platform) *cluster {
	model := httptest.NewServer(sim.Server{})
	t.Cleanup(model.Close)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	c := &cluster{ctx: ctx, settings: newSettings(t, model.URL+"/v1")}
	if c.platform = read(t, c.settings); len(c.nats) != 3 {
		t.Fatalf("%d NATS nodes, want 3", len(c.nats))
	}
	ports := freePorts(t, 6)
	loopback := func(port int) string { return fmt.Sprintf("@127.0.0.1:%d", port) }
	names := []string{"@nats:4222", loopback(ports[0])}
	for i := range c.nats {
		node := fmt.Sprintf("@nats-%d", i)
		names = append(names, node+":4222", loopback(ports[i]), node+":6222", loopback(ports[3+i]), node+".nats-nodes:6222", loopback(ports[3+i]))
	}
	c.hosts = names

	for i, node := range c.nats {
		for name, value := range node.env {
			t.Setenv(name, c.localize(t, value))
		}
		opts := must(server.ProcessConfigFile(natsConfig))(t)
		if !opts.SyncAlways || opts.Port != 4222 || opts.Cluster.Port != 6222 || node.probePort != 0 && node.probePort != opts.HTTPPort {
			t.Fatal("nats.conf must sync every write, and listen on the ports that the manifests name")
		}
		opts.Host, opts.Port = "127.0.0.1", ports[i]
		opts.Cluster.Host, opts.Cluster.Port = "127.0.0.1", ports[3+i]
		opts.HTTPHost, opts.HTTPPort = "127.0.0.1", server.RANDOM_PORT
		opts.StoreDir, opts.NoSigs = t.TempDir(), true
		s := must(server.NewServer(opts))(t)
		s.Start()
		t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
		c.nodes = append(c.nodes, s)
	}
	c.until(t, "the cluster has a leader", func() bool {
		for _, node := range c.nodes {
			if node.JetStreamIsLeader() && len(node.JetStreamClusterPeers()) == len(c.nodes) {
				return true
			}
		}
		return false
	})
	return c
}

// localize stops the test at a host that the platform does not have, before anything dials it.
func (c *cluster) localize(t *testing.T, value string) string {
	value = strings.NewReplacer(c.hosts...).Replace(value)
	if strings.Count(value, "nats://")+strings.Count(value, "postgres://") != strings.Count(value, "@127.0.0.1:") {
		t.Fatalf("unknown host in %s", value)
	}
	return value
}

func (c *cluster) until(t *testing.T, what string, done func() bool) {
	t.Helper()
	for !done() {
		if bus.Sleep(c.ctx, 20*time.Millisecond) != nil {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (c *cluster) url(user string, node int) string {
	return fmt.Sprintf("nats://%s:%s@%s", user, c.settings["NATS_"+strings.ToUpper(user)+"_PASSWORD"], c.nodes[node].Addr())
}

func (c *cluster) connect(t *testing.T, user string, node int) *nats.Conn {
	t.Helper()
	conn := must(nats.Connect(c.url(user, node), nats.Timeout(patience), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})))(t)
	t.Cleanup(conn.Close)
	return conn
}
