// Package actions does for HTTP callers what the commands do for a terminal. The API and the console both work through it.
package actions

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/rules"
)

// Options sets up a Service.
type Options struct {
	// Playbook is for cases that name none. Empty means the only one stored.
	Playbook string
	// IndexDir holds the index. Empty gives a private one.
	IndexDir string
	// ClaimFor is how long a claim lasts unless it is renewed.
	ClaimFor time.Duration
	Log      zerolog.Logger
}

// Service is safe for concurrent use. Its methods take a context from Admit.
type Service struct {
	opts      Options
	bus       *bus.Bus
	client    *client.Client
	playbooks *playbooks.Store
	keeper    *keeper
	// draining ends when the process begins to stop, and with it every wait and stream.
	draining                         context.Context
	waits, streams, uploads, exports slots
}

// New returns a Service whose waits and streams end with ctx. Other calls work until Close.
func New(ctx context.Context, b *bus.Bus, opts Options) *Service {
	c := &Service{
		opts: opts, bus: b, playbooks: playbooks.New(b), keeper: newKeeper(ctx, b, opts), draining: ctx,
		waits: newSlots(MaxWaits, "requests that wait"), streams: newSlots(MaxStreams, "event streams"), uploads: newSlots(MaxUploads, "batches being read"),
		exports: newSlots(maxExports, "exports"),
	}
	c.client = client.New(b).Guarded(c.mayReach)
	return c
}

// Close releases the index.
func (c *Service) Close() { c.keeper.close() }

// Playbooks returns the active version of each of the caller's playbooks, by name.
func (c *Service) Playbooks(ctx context.Context) ([]*playbook.Playbook, error) {
	active, err := c.bus.ActivePlaybooks(ctx)
	if err != nil {
		return nil, err
	}
	var books []*playbook.Playbook
	for _, name := range slices.Sorted(maps.Keys(active)) {
		book, err := c.playbooks.Version(ctx, active[name])
		if err != nil {
			return nil, err
		}
		if permitOf(ctx).knows(book) {
			books = append(books, book)
		}
	}
	return books, nil
}

// Playbook returns the playbook that a new case gets. The name may be empty where only one fits.
func (c *Service) Playbook(ctx context.Context, name string) (*playbook.Playbook, error) {
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" || len(name) > ledger.MaxIDBytes {
		return nil, Invalid("playbook", "a playbook's name has only a-z, 0-9, _ and -")
	}
	if !permitOf(ctx).unlimited() {
		return c.limitedPlaybook(ctx, name)
	}
	book, err := c.playbooks.Active(ctx, cmp.Or(name, c.opts.Playbook))
	if _, unknown := errors.AsType[playbooks.Unknown](err); unknown {
		return nil, Invalid("playbook", err.Error())
	}
	return book, err
}

// Version returns the playbook that a case is heard under.
func (c *Service) Version(ctx context.Context, version string) (*playbook.Playbook, error) {
	book, err := c.playbooks.Version(ctx, version)
	if p := permitOf(ctx); err == nil && !p.MaySome(p.needed, book.Name) {
		return nil, client.ErrNotFound
	}
	return book, err
}

// Backlogs reports on each queue. All playbooks share the queues, so a limited right sees none.
func (c *Service) Backlogs(ctx context.Context) ([]bus.Backlog, error) {
	if !permitOf(ctx).unlimited() {
		return nil, nil
	}
	return c.bus.Backlogs(ctx)
}

// complete fills in a reference's namespace and playbook.
func (c *Service) complete(ctx context.Context, ref ledger.Ref) (ledger.Ref, error) {
	if ref.Namespace = cmp.Or(ref.Namespace, ledger.Live); ref.Playbook != "" {
		return ref, nil
	}
	active, err := c.bus.ActivePlaybooks(ctx)
	if err != nil {
		return ref, err
	}
	var holders []string
	for _, ref.Playbook = range slices.Sorted(maps.Keys(active)) {
		if _, err := c.Head(ctx, ref); err == nil {
			holders = append(holders, ref.Playbook)
		} else if !errors.Is(err, client.ErrNotFound) {
			return ref, err
		}
	}
	switch len(holders) {
	case 0:
		return ref, client.ErrNotFound
	case 1:
		ref.Playbook = holders[0]
		return ref, nil
	}
	return ref, ambiguous(holders)
}

func ambiguous(holders []string) error {
	return refuse(http.StatusConflict, "playbook", "this id is a case in each of %s: name the playbook", strings.Join(holders, ", "))
}

// Records returns a case's log, and its result as of the last record.
func (c *Service) Records(ctx context.Context, ref ledger.Ref) ([]ledger.Record, ledger.Result, error) {
	records, err := c.client.In(ref.Namespace).Records(ctx, ref.Playbook, ref.ID)
	if err != nil {
		return nil, ledger.Result{}, err
	}
	result, err := c.client.In(ref.Namespace).ResultOf(ctx, records, ref.ID)
	return records, result, err
}

// Placed returns a record's result with its place in its chain, which the record's own log does not say.
func (c *Service) Placed(ctx context.Context, head ledger.Record) (ledger.Result, error) {
	if head.Ledger.Status != ledger.Decided && head.Ledger.Supersedes == "" {
		return ledger.Result{}, nil
	}
	return c.client.In(head.Namespace).Get(ctx, head.Playbook, head.ID)
}

// Explanation gives the working of the verdict or leaning in a case's Records. It is nil unless rules gave that.
func (c *Service) Explanation(ctx context.Context, records []ledger.Record) (*rules.Explanation, error) {
	return c.client.Explain(ctx, records)
}
