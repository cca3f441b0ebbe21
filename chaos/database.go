//go:build linux

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gavel/gavel/internal/dev/postgres"
	"github.com/gavel/gavel/internal/store/archive"
	"github.com/gavel/gavel/pkg/bus"
)

// eventsBytes is so small that every event leaves the stream as soon as it may.
const eventsBytes = "65536"

// database is the PostgreSQL that holds the archive. Its server is nil in a run that has none.
type database struct {
	*server
	url string
	// scratch holds its files when it has no disk of its own.
	scratch string
}

// start leaves what it has started for close, even when it fails.
func (d *database) start(ctx context.Context, cfg config, at *site) error {
	programs, err := postgres.Programs()
	if !cfg.database {
		err = errors.New("the run was told to use none")
	}
	if at.lacks[hasDatabase] = err; err != nil {
		return nil //nolint:nilerr // The report says so.
	}
	ports, err := freePorts(1)
	if err != nil {
		return err
	}
	h, err := at.addHost("database", true)
	if err != nil {
		return err
	}
	password := rand.Text()
	// SIGQUIT ends all of its processes at once, with no checkpoint.
	d.server = &server{host: h, endpoint: h.address + ports[0], lethal: syscall.SIGQUIT}
	d.url = "postgres://gavel:" + password + "@" + d.endpoint + "/postgres?sslmode=disable"
	if d.log, err = openLog(cfg.dir, d.name); err != nil {
		return err
	}
	var dir string
	if d.disk != nil {
		dir, err = d.disk.dir, os.Chmod(cfg.dir, 0o711) //nolint:gosec // Its user passes through.
	} else {
		d.scratch, err = os.MkdirTemp("", "gavel-chaos-database-")
		dir = d.scratch
	}
	if err != nil {
		return err
	}
	owner, err := postgres.Disown(dir)
	if err != nil {
		return err
	}
	program := func(ctx context.Context, name string, args ...string) *exec.Cmd {
		cmd := command(ctx, filepath.Join(programs, name), append(args, "-D", "data")...)
		cmd.Dir, cmd.SysProcAttr.Credential = dir, owner
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGQUIT) }
		return cmd
	}
	d.command = func(ctx context.Context) *exec.Cmd {
		return program(ctx, "postgres", "-h", d.address, "-p", ports[0][1:], "-k", "", "-c", "hba_file="+filepath.Join(dir, "access"),
			"-c", "shared_buffers=64MB", "-c", "max_wal_size=128MB", "-c", "dynamic_shared_memory_type=mmap")
	}
	for name, text := range map[string]string{"password": password, "access": "host all gavel samenet password\n"} {
		path := filepath.Join(dir, name)
		if err = os.WriteFile(path, []byte(text), 0o600); err == nil && owner != nil {
			err = os.Chown(path, int(owner.Uid), int(owner.Gid))
		}
		if err != nil {
			return err
		}
	}
	if output, err := program(ctx, "initdb", "-U", "gavel", "-A", "password", "--pwfile=password", "-E", "UTF8", "--no-locale", "--no-sync").CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	if d.disk != nil {
		if err := d.disk.with(unix.Syncfs); err != nil {
			return err
		}
	}
	return d.launch(ctx)
}

func (d *database) close() {
	if d.server != nil {
		d.server.close()
		_ = os.RemoveAll(d.scratch) // It may be none.
	}
}

// read returns every case in the archive by its key, and every event as the message that it was.
func (d *database) read(ctx context.Context, store string) (cases map[string][]byte, events []message, _ error) {
	db, err := archive.Open(ctx, d.url)
	if err != nil {
		return nil, nil, err
	}
	defer db.Close()
	if err := db.Bind(ctx, store, false); err != nil {
		return nil, nil, err
	}
	cases = map[string][]byte{}
	for after := uint64(0); ; {
		page, err := db.Cases(ctx, after)
		if err != nil {
			return nil, nil, err
		}
		if len(page) == 0 {
			break
		}
		for _, row := range page {
			cases[row.Key], after = row.Data, row.Seq
		}
	}
	for from := uint64(1); ; {
		page, err := db.Events(ctx, bus.EventQuery{From: from})
		if len(page) == 0 {
			return cases, events, err
		}
		for _, event := range page {
			events, from = append(events, message{stream: eventsStream, subject: "gavel.events." + event.Tail, seq: event.Seq, data: event.Data}), event.Seq+1
		}
	}
}

func onDatabase(inflict func(*harness, context.Context, blow, *server) error) func(*harness, context.Context, blow) error {
	return func(h *harness, ctx context.Context, b blow) error {
		h.databaseFault.Lock()
		defer h.databaseFault.Unlock()
		h.expectAlive(h.database.name, h.database.process)
		return inflict(h, ctx, b, h.database.server)
	}
}

func (h *harness) stopDatabase(ctx context.Context, b blow, s *server) error {
	defer h.begin(b, s.name)()
	return h.restart(ctx, b.length, s)
}

func (h *harness) isolateDatabase(ctx context.Context, b blow, s *server) error {
	var workers []*host
	for _, w := range h.workers {
		workers = append(workers, w.host)
	}
	return h.partition(ctx, b, s.name, bothWays([]*host{s.host}, workers))
}
