//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// ability is something that a kind of fault needs of the machine. Its text names those faults in the report.
type ability string

const (
	hasNetwork  ability = "partitions"
	hasDisks    ability = "full disks and power cuts"
	hasClocks   ability = "skewed clocks"
	hasDatabase ability = "faults of the database"
)

const (
	loopback = "127.0.0.1"
	// The subnet exists only in the run's own namespace, which has no way out.
	subnet = "10.77.0."
	// nowhere is a hardware address that no host has, so frames for it vanish as on a broken link.
	nowhere = "02:00:00:00:ff:ff"
)

// site is the machines of a run. Without an ability, they share this machine's loopback, disk or clock.
type site struct {
	dir string
	// lacks says why an ability is missing.
	lacks map[ability]error
	// address is where the hosts reach the run itself. That link is never cut.
	address string
	hosts   []*host

	mu sync.Mutex
	// cuts counts the faults that stop one host's packets to another.
	cuts map[[2]*host]int
}

type host struct {
	name, address, hardware string
	// netns is nil on loopback, and the others without their ability.
	netns *os.File
	disk  *disk
	clock *clock
}

func tool(name string, args ...string) error {
	if output, err := exec.Command(name, args...).CombinedOutput(); err != nil { //nolint:gosec // fixed programs, on the run's own devices
		return fmt.Errorf("%s %s: %w: %s", name, strings.Join(args, " "), err, strings.TrimSpace(string(output)))
	}
	return nil
}

// ip runs commands of iproute2 in the calling thread's namespace.
func ip(commands ...string) error {
	for _, command := range commands {
		if err := tool("ip", strings.Fields(command)...); err != nil {
			return err
		}
	}
	return nil
}

// open tries each ability. It changes networks and mounts only in a confined process.
func (s *site) open(ctx context.Context, c config) {
	s.dir, s.address, s.cuts = c.dir, loopback, map[[2]*host]int{}
	s.lacks = map[ability]error{hasNetwork: c.unconfined, hasDisks: c.unconfined, hasClocks: tryClock(ctx, c)}
	if c.unconfined != nil {
		return
	}
	if s.lacks[hasNetwork] = s.openNetwork(); s.can(hasNetwork) {
		s.address = subnet + "1"
	}
	s.lacks[hasDisks] = openDisks(s.disks())
}

func (s *site) can(a ability) bool { return s.lacks[a] == nil }

func (s *site) disks() string { return filepath.Join(s.dir, "disks") }

func (s *site) openNetwork() error {
	const names = "/run/netns"
	if err := errors.Join(ip("link set lo up"), os.MkdirAll(names, 0o755)); err != nil { //nolint:gosec // as iproute2 makes it
		return err
	}
	// The hosts' names are then the run's own too, and end with it.
	if err := unix.Mount("tmpfs", names, "tmpfs", 0, "size=1m"); err != nil {
		return err
	}
	// With no address of its own, a bridge takes that of a port, and changes it as ports are added.
	return ip("link add hub address 02:00:00:00:00:01 type bridge", "address add "+subnet+"1/24 dev hub", "link set hub up",
		"link add trial type veth", "link delete trial")
}

func (s *site) addHost(name string, stores bool) (h *host, err error) {
	number := len(s.hosts) + 2
	h = &host{name: name, address: loopback}
	s.hosts = append(s.hosts, h)
	if s.can(hasClocks) {
		if h.clock, err = newClock(filepath.Join(s.dir, name+".clock")); err != nil {
			return nil, err
		}
	}
	if stores && s.can(hasDisks) {
		if h.disk, err = newDisk(filepath.Join(s.disks(), name)); err != nil {
			return nil, err
		}
	}
	if !s.can(hasNetwork) {
		return h, nil
	}
	h.address, h.hardware = fmt.Sprint(subnet, number), fmt.Sprintf("02:00:00:00:00:%02x", number)
	if err := ip("netns add "+name, fmt.Sprintf("link add %s type veth peer name eth0 address %s netns %[1]s", name, h.hardware),
		"link set "+name+" master hub up"); err != nil {
		return nil, err
	}
	if h.netns, err = os.Open("/run/netns/" + name); err != nil {
		return nil, err
	}
	return h, h.enter(func() error { return ip("address add "+h.address+"/24 dev eth0", "link set eth0 up", "link set lo up") })
}

// close leaves the namespaces and mounts to the kernel, which removes them with the process however that ends.
func (s *site) close() {
	for _, h := range s.hosts {
		if h.clock != nil {
			h.clock.close()
		}
		_ = h.netns.Close() // It may be nil.
	}
}

// enter puts the sockets and processes that work makes on the host's network.
// `ip netns exec` would also copy the mounts, and so keep a disk alive through its power cut.
func (h *host) enter(work func() error) error {
	if h.netns == nil {
		return work()
	}
	runtime.LockOSThread()
	home, err := os.Open("/proc/thread-self/ns/net")
	if err == nil {
		defer func() { _ = home.Close() }()
		err = unix.Setns(int(h.netns.Fd()), unix.CLONE_NEWNET)
	}
	if err == nil {
		err = work()
		if stuck := unix.Setns(int(home.Fd()), unix.CLONE_NEWNET); stuck != nil {
			return stuck // The thread stays locked, and so serves nothing else.
		}
	}
	runtime.UnlockOSThread()
	return err
}

func (h *host) listen() (listener net.Listener, err error) {
	err = h.enter(func() error { listener, err = net.Listen("tcp", h.address+":0"); return err })
	return listener, err
}

// link is the way from one host to another.
type link = [2]*host

func links(from, to []*host) (all []link) {
	for _, a := range from {
		for _, b := range to {
			if a != b {
				all = append(all, link{a, b})
			}
		}
	}
	return all
}

func bothWays(a, b []*host) []link { return append(links(a, b), links(b, a)...) }

// cut drops every packet on the links, with no error to the sender, until mend is called.
func (s *site) cut(all []link) (mend func() error, err error) {
	return func() error { return s.count(all, -1) }, s.count(all, 1)
}

func (s *site) count(all []link, change int) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range all {
		hardware := l[1].hardware
		if s.cuts[l] += change; s.cuts[l] > 0 {
			hardware = nowhere
		}
		if l[0].netns != nil {
			err = errors.Join(err, l[0].enter(func() error {
				return ip("neighbour replace " + l[1].address + " lladdr " + hardware + " nud permanent dev eth0")
			}))
		}
	}
	return err
}
