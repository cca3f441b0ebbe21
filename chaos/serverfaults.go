//go:build linux

package main

import (
	"context"
	"errors"
	"math"
	"syscall"
	"time"
)

// mostServerSkew is small because NATS times redeliveries by its wall clock: a skew delays one by as much.
const mostServerSkew = 4 * time.Second

// onServer keeps a majority of the servers well, and picks the log's leader two times in three.
func onServer(inflict func(*harness, context.Context, blow, *server) error) func(*harness, context.Context, blow) error {
	return func(h *harness, ctx context.Context, b blow) error {
		h.serverFault.Lock()
		defer h.serverFault.Unlock()
		victim := h.cluster.servers[b.pick%clusterSize]
		if b.lag == 0 {
			victim = h.cluster.leader(ctx, victim)
		}
		h.expectAlive(victim.name, victim.process)
		return inflict(h, ctx, b, victim)
	}
}

func (h *harness) skewServer(ctx context.Context, b blow) error {
	h.serverClock.Lock()
	defer h.serverClock.Unlock()
	by := time.Duration(math.Copysign(1+math.Abs(b.size), b.size) / 2 * float64(mostServerSkew))
	return h.skew(ctx, b, h.cluster.servers[b.pick%clusterSize].host, by.Round(time.Second))
}

func (h *harness) pauseServer(ctx context.Context, b blow, s *server) error {
	defer h.begin(b, s.name)()
	s.signal(syscall.SIGSTOP)
	sleep(ctx, b.length)
	s.signal(syscall.SIGCONT)
	return nil
}

// isolateServer leaves the workers their way to it, so a leader that has been replaced can still answer them.
func (h *harness) isolateServer(ctx context.Context, b blow, s *server) error {
	return h.partition(ctx, b, s.name, bothWays([]*host{s.host}, hostsOf(h.cluster.servers)))
}

func (h *harness) deafenServer(ctx context.Context, b blow, s *server) error {
	return h.partition(ctx, b, s.name, b.oneWay([]*host{s.host}, hostsOf(h.cluster.servers)))
}

// partServers leaves the third server in touch with both.
func (h *harness) partServers(ctx context.Context, b blow, s *server) error {
	other := h.cluster.servers[b.pick%clusterSize]
	if other == s {
		other = h.cluster.servers[(b.pick+1)%clusterSize]
	}
	return h.partition(ctx, b, s.name+" and "+other.name, bothWays([]*host{s.host}, []*host{other.host}))
}

// fillServer ends with a restart, since without space NATS turns JetStream off for good, and PostgreSQL may exit.
func (h *harness) fillServer(ctx context.Context, b blow, s *server) error {
	defer h.begin(b, s.name)()
	if err := s.disk.fill(ctx, b.length); err != nil {
		return err
	}
	s.kill()
	return s.launch(ctx)
}

func (h *harness) unplugServer(ctx context.Context, b blow, s *server) error {
	return h.unplug(ctx, b, s.name, s)
}

func (h *harness) unplugAll(ctx context.Context, b blow) error {
	h.serverFault.Lock()
	defer h.serverFault.Unlock()
	h.databaseFault.Lock()
	defer h.databaseFault.Unlock()
	return h.unplug(ctx, b, "at once", h.servers()...)
}

// unplug silences the hosts first, so that none can answer from a disk that has stopped.
func (h *harness) unplug(ctx context.Context, b blow, victim string, servers ...*server) error {
	defer h.begin(b, victim)()
	var hosts []*host
	for _, s := range servers {
		s.signal(syscall.SIGSTOP)
		hosts = append(hosts, s.host)
	}
	mend, err := h.site.cut(links(hosts, h.site.hosts))
	for _, s := range servers {
		err = errors.Join(err, s.disk.cutPower())
		s.kill()
	}
	sleep(ctx, b.down)
	if err = errors.Join(err, mend()); err != nil {
		return err
	}
	for _, s := range servers {
		lost, err := s.disk.restorePower(ctx)
		if err == nil {
			err = s.launch(ctx)
		}
		if err != nil {
			return err
		}
		h.note(func(r *report) {
			if r.disksCut++; lost {
				r.canariesLost++
			}
		})
	}
	return nil
}

func (h *harness) killLeader(ctx context.Context, b blow) error {
	h.serverFault.Lock()
	defer h.serverFault.Unlock()
	leader := h.cluster.leader(ctx, h.cluster.servers[b.pick%clusterSize])
	defer h.begin(b, leader.name)()
	return h.restart(ctx, b.down, leader)
}

func (h *harness) killServers(ctx context.Context, b blow) error {
	h.serverFault.Lock()
	defer h.serverFault.Unlock()
	down := h.duplicateWindow + 10*time.Second
	defer h.begin(b, "for "+down.String())()
	h.note(func(r *report) { r.outage = down })
	return h.restart(ctx, down, h.cluster.servers...)
}

func (h *harness) restart(ctx context.Context, down time.Duration, servers ...*server) error {
	for _, s := range servers {
		h.expectAlive(s.name, s.process)
		s.signal(s.fatal)
	}
	sleep(ctx, down)
	for _, s := range servers {
		<-s.exited
		if err := s.launch(ctx); err != nil {
			return err
		}
	}
	return nil
}
