//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/internal/dev/natsrelease"
)

const clusterNodes, clusterWorkers = 3, 2

const nodeConfig = `server_name: node-%d
listen: %s
max_payload: 8MB
jetstream {store_dir: %q, sync_interval: always}
cluster {name: speed, listen: %s, routes: [nats://%s]}
`

// tier is the processes of one kind, with what a decision has cost them in each run.
type tier struct {
	title     string
	processes []*process
	// kept gives the bytes that the tier stores.
	kept                     func() (int, error)
	cpuMS, writtenKB, keptKB []float64
}

func (t *tier) kill() {
	for _, p := range t.processes {
		p.end(syscall.SIGKILL)
	}
}

// begin returns what notes the cost of the cases that are decided from now on.
func (t *tier) begin() (end func(cases int) error) {
	read := func() (cpu time.Duration, written, kept int, err error) {
		for _, p := range t.processes {
			cpu, written = cpu+p.cpu(), written+p.written()
		}
		if t.kept != nil {
			kept, err = t.kept()
		}
		return cpu, written, kept, err
	}
	cpuBefore, writtenBefore, keptBefore, errBefore := read()
	return func(cases int) error {
		cpu, written, kept, err := read()
		t.cpuMS = append(t.cpuMS, rate{cases: cases, cpu: cpu - cpuBefore}.cpuMS())
		t.writtenKB = append(t.writtenKB, float64(written-writtenBefore)/1000/float64(cases))
		t.keptKB = append(t.keptKB, float64(kept-keptBefore)/1000/float64(cases))
		return errors.Join(errBefore, err)
	}
}

func (r *rig) startNodes(ctx context.Context, dir string, nodes *tier) (clients []string, _ error) {
	binary, err := natsrelease.Install(ctx, dir)
	if err != nil {
		return nil, err
	}
	var addresses []string
	for len(addresses) < 2*clusterNodes {
		address, err := freeAddress()
		if err != nil {
			return nil, err
		}
		if !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	clients, routes := addresses[:clusterNodes], addresses[clusterNodes:]
	for i, address := range clients {
		store := filepath.Join(dir, strconv.Itoa(i))
		if err := os.WriteFile(store+".conf", fmt.Appendf(nil, nodeConfig, i, address, store, routes[i], strings.Join(routes, ", nats://")), 0o600); err != nil {
			return nil, err
		}
		node, err := start(ctx, binary, "--config", store+".conf")
		if err != nil {
			return nil, err
		}
		nodes.processes = append(nodes.processes, node)
	}
	return clients, nil
}

// measureCluster decides and archives debates on three NATS nodes that sync every write, with PostgreSQL.
func measureCluster(ctx context.Context, r *rig) error {
	postgres, port, stop, err := r.startServer(ctx, "postgres")
	if err != nil {
		return err
	}
	defer stop()
	url := "postgres://peer@127.0.0.1:" + port + "/postgres"
	var db *pgx.Conn
	if err := until(ctx, func() (err error) { db, err = pgx.Connect(ctx, url); return err }); err != nil {
		return err
	}
	defer func() { _ = db.Close(ctx) }()
	s, err := r.newSystem()
	if err != nil {
		return err
	}
	workers := &tier{title: fmt.Sprint(clusterWorkers, " workers")}
	nodes := &tier{title: fmt.Sprint(clusterNodes, " NATS nodes"), kept: func() (int, error) {
		held, err := s.stored(ctx, anyStream)
		return clusterNodes * int(held.Bytes), err //nolint:gosec // a size on disk
	}}
	database := &tier{title: "PostgreSQL", processes: []*process{postgres}, kept: func() (size int, err error) {
		err = db.QueryRow(ctx, "SELECT pg_database_size(current_database())").Scan(&size)
		return size, err
	}}
	defer nodes.kill()
	clients, err := r.startNodes(ctx, s.data, nodes)
	if err != nil {
		return err
	}
	s.address = strings.Join(clients, ",")
	flags := append([]string{
		"serve", "--playbook", r.playbook("debate"), "--nats", s.address, "--database", url, "--listen", "off",
		"--concurrency", strconv.Itoa(inFlight), "--model-url", r.model.URL + "/v1", "--model", "sim", "--log-level", "warn",
	}, archiving...)
	if err := s.awaitJetStream(ctx); err != nil {
		return err
	}
	if err := s.launch(ctx, r.gavel, flags...); err != nil {
		return err
	}
	defer workers.kill()
	defer s.close()
	for workers.processes = []*process{s.process}; len(workers.processes) < clusterWorkers; {
		worker, err := start(ctx, r.gavel, flags...)
		if err != nil {
			return err
		}
		workers.processes = append(workers.processes, worker)
	}
	// The first cases give every worker time to connect.
	if _, err := s.settle(ctx, 2*inFlight); err != nil {
		return err
	}
	return r.runCluster(ctx, s, workers, nodes, database)
}

func (r *rig) runCluster(ctx context.Context, s *system, tiers ...*tier) error {
	var all readings
	for range r.runs {
		var ends []func(int) error
		for _, t := range tiers {
			ends = append(ends, t.begin())
		}
		got, err := s.settle(ctx, r.cases(1000))
		for _, end := range ends {
			err = errors.Join(err, end(got.cases))
		}
		if all = append(all, got); err != nil {
			return err
		}
	}
	r.row("A cluster on this one machine", "%.0f debates decided and archived a second", all.perSecond())
	for _, t := range tiers {
		peak := 0
		for _, p := range t.processes {
			peak = max(peak, p.peakMB())
		}
		r.row("Its "+t.title, "for a decision, %.1f CPU-ms, %.0f KB written to disks and sockets, and %.1f KB kept; %d MB in the largest process",
			median(t.cpuMS), median(t.writtenKB), median(t.keptKB), peak)
	}
	return nil
}

// awaitJetStream returns once the nodes have chosen a leader.
func (s *system) awaitJetStream(ctx context.Context) error {
	return until(ctx, func() error {
		conn, err := nats.Connect(s.address)
		if err != nil {
			return err
		}
		defer conn.Close()
		js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Second))
		if err == nil {
			_, err = js.AccountInfo(ctx)
		}
		return err
	})
}
