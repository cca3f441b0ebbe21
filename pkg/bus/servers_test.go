package bus_test

import (
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// startServer runs an outside server on loopback, with NATS's defaults.
func (s *site) startServer(name string, change func(*server.Options)) *server.Server {
	s.t.Helper()
	opts := &server.Options{
		ServerName: name, Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, NoLog: true,
		JetStream: true, StoreDir: filepath.Join(s.path, name),
	}
	if change != nil {
		change(opts)
	}
	srv := must(server.NewServer(opts))(s.t)
	srv.Start()
	s.t.Cleanup(func() {
		srv.Shutdown()
		srv.WaitForShutdown()
	})
	if !srv.ReadyForConnections(time.Minute) {
		s.t.Fatal("the server did not start")
	}
	return srv
}

func outside(t *testing.T, change func(*server.Options)) (*site, *server.Server) {
	t.Helper()
	s := newSite(t)
	srv := s.startServer("n0", change)
	s.url = srv.ClientURL()
	return s, srv
}

// cluster is three servers that hold no store yet.
func cluster(t *testing.T) (*site, []*server.Server) {
	t.Helper()
	s := newSite(t)
	// JetStream wants a route from the start, and a seed without it lets every port be chosen by the system.
	join := func(opts *server.Options) {
		opts.Cluster = server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: server.RANDOM_PORT}
	}
	seed := s.startServer("seed", func(opts *server.Options) {
		join(opts)
		opts.JetStream = false
	})
	var servers []*server.Server
	var urls []string
	for i := range 3 {
		srv := s.startServer("n"+strconv.Itoa(i), func(opts *server.Options) {
			join(opts)
			opts.Routes = []*url.URL{{Scheme: "nats", Host: seed.ClusterAddr().String()}}
		})
		servers, urls = append(servers, srv), append(urls, srv.ClientURL())
	}
	s.until("the cluster has a leader that knows all three", func() bool {
		return slices.ContainsFunc(servers, func(srv *server.Server) bool { return len(srv.JetStreamClusterPeers()) == 3 })
	})
	s.url = strings.Join(urls, ",")
	return s, servers
}
