package faultsim

import (
	"context"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/dev/memlog"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

// database is a process's way to the world's archive. It is never behind, as a replica of the log can be.
type database struct {
	*memlog.Archive
	of *process
}

func (d database) Case(ctx context.Context, key string) (bus.ArchivedCase, error) {
	return ask(ctx, d.of, query, "look up "+key, func(from *actor, _ int) (bus.ArchivedCase, error) {
		if d.of.world.noLookUp && (from.delivery == nil || strings.Contains(from.name, "/gate-")) {
			return bus.ArchivedCase{}, bus.ErrNotFound
		}
		return d.Archive.Case(ctx, key)
	})
}

func (d database) PutCases(ctx context.Context, cases []bus.ArchivedCase) error {
	return d.of.send(ctx, transaction, "archive "+cases[0].Key, func(*actor, int) {
		_ = d.Archive.PutCases(ctx, cases) // It cannot fail.
		d.of.world.witnessArchived(cases[0].Key)
	})
}

func (d database) PutEvents(ctx context.Context, events []bus.ArchivedEvent) error {
	return d.of.send(ctx, transaction, "mark an event of "+events[0].Key, func(*actor, int) { _ = d.Archive.PutEvents(ctx, events) })
}

func (w *world) witnessArchived(key string) {
	h, stored := w.historyOf(key), bus.On(memlog.New(), storeID, zerolog.Nop()).WithArchive(w.archive)
	head, err := stored.Head(context.Background(), key)
	if err != nil || h == nil {
		w.fail(errChain, "the archive of %s is unreadable or unfounded: %v", key, err)
		return
	}
	rows, _ := stored.History(context.Background(), head) // It is in hand.
	at := slices.IndexFunc(h.records, func(r bus.Entry) bool { return r.Hash == rows[0].Hash })
	if at < 0 || !head.Ledger.Status.Final() || !slices.EqualFunc(rows, h.records[at:min(len(h.records), at+len(rows))], func(a, b bus.Entry) bool { return a.Hash == b.Hash }) {
		w.fail(errChain, "the archive of %v is not its log", h.ref)
	}
	h.archived, h.moved = true, true
	w.seen["moved to the database"]++
}

// checkMoved holds a finished case to having left the log, strays and all.
func (w *world) checkMoved(h *history) {
	row, err := w.archive.Case(context.Background(), h.key)
	if err != nil || row.Erased != h.is(ledger.Erased) {
		w.fail(errUnfinished, "%v is %s, and the database does not say so", h.ref, h.head().Ledger.Status)
	}
	w.checkGone(h, "GAVEL_LOG_0", "gavel.log.*."+h.key+".>", 0)
}
