package bus_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

func hashes(history []bus.Entry) (all string) {
	for _, entry := range history {
		all += entry.Hash + " "
	}
	return all
}

// folding is a store with no database.
func folding(t *testing.T) *site {
	s, _ := outside(t, nil)
	return s.open(bus.Options{}).load(testbed.Playbook)
}

// archivedMessages are record 0 and the archive.
const archivedMessages = 2

func TestAnArchivedCaseIsStillReadableWithItsIdTaken(t *testing.T) {
	t.Parallel()
	s := folding(t)
	stop := s.work()
	c, _ := marked()
	must(s.client.Submit(s.ctx, c))(t)
	must(s.client.Submit(s.ctx, ledger.Case{ID: "parked"}))(t)
	s.decidedOnce(c.ID)
	result, history := s.await(c.ID, ledger.Decided), s.history(c.ID)
	s.await("parked", ledger.NeedsInfo)
	stop()

	s.work(archiving)
	s.until("the case is archived", func() bool { return len(s.stored(c.ID)) == archivedMessages })
	equal(t, "archived", s.head(c.ID).Archived(), true)
	equal(t, "history", hashes(s.history(c.ID)), hashes(history))
	equal(t, "record 2", must(s.bus.Record(s.ctx, key(c.ID), 2))(t).Hash, history[2].Hash)
	equal(t, "result", fmt.Sprint(s.await(c.ID, ledger.Decided)), fmt.Sprint(result))
	equal(t, "a parked case is archived", s.head("parked").Archived(), false)

	equal(t, "the same case again", must(s.client.Submit(s.ctx, c))(t).Existing, true)
	_, err := s.client.Submit(s.ctx, testbed.Kettle(c.ID))
	is(t, err, client.ErrConflict)
	_, err = s.bus.Append(s.ctx, key(c.ID), history[len(history)-1].Seq, step(c.ID, len(history), ledger.Judge))
	is(t, err, bus.ErrConflict)
	s.decidedOnce(c.ID)
}

func TestARecordFromAnArchiveNeverPassesForTheHead(t *testing.T) {
	t.Parallel()
	s := folding(t)
	s.work(archiving)
	s.submit("a")
	s.until("the case is archived", func() bool { return s.head("a").Archived() && len(s.stored("a")) == archivedMessages })
	head := s.head("a")
	for _, record := range append(s.history("a"), must(s.bus.Record(s.ctx, key("a"), 1))(t)) {
		equal(t, "refreshed head", refreshed(t, s.bus, record).Hash, head.Hash)
		_, err := s.bus.Append(s.ctx, key("a"), record.Seq, step("a", record.N+1, ledger.Judge))
		is(t, err, bus.ErrConflict)
	}
}

func TestASeatQueuedAfterArchivingOrErasureIsDropped(t *testing.T) {
	t.Parallel()
	s := folding(t).load(testbed.Playbook + "protocol: vote\n")
	stop := s.work()
	s.submit("archived", "erased")
	s.await("archived", ledger.Decided)
	s.await("erased", ledger.Decided)
	s.drain("outbox", "blue")
	stop()
	histories := map[string][]bus.Entry{"archived": s.history("archived"), "erased": s.history("erased")}
	check(t, s.bus.Archive(s.ctx, s.head("archived")))
	check(t, s.client.Erase(s.ctx, book, "erased"))

	for id, history := range histories {
		before := len(s.stored(id))
		at := slices.IndexFunc(history, func(entry bus.Entry) bool { return len(entry.Queued()) > 1 })
		for _, task := range history[at].Queued()[1:] {
			check(t, s.bus.QueueSeat(s.ctx, key(id), task))
		}
		s.until("the seats wait", func() bool { return s.backlog("blue").Waiting == len(history[at].Queued())-1 })
		stop = s.work()
		s.drain("blue")
		stop()
		equal(t, "messages of the "+id+" case", len(s.stored(id)), before)
	}
	equal(t, "history", hashes(s.history("archived")), hashes(histories["archived"]))
}

func TestAYoungCaseIsNotArchived(t *testing.T) {
	t.Parallel()
	s := folding(t)
	s.work(func(opts *worker.Options) { opts.ArchiveAfter = 1 << 50 })
	s.submit("a")
	s.decidedOnce("a")
	queue := must(s.js.Consumer(s.ctx, "GAVEL_LOG_0", "archive"))(t)
	s.until("the archiver has seen it", func() bool { return must(queue.Info(s.ctx))(t).NumAckPending == 1 })
	equal(t, "archived", s.head("a").Archived(), false)
}

func TestArchivingCarriesOnAfterACrash(t *testing.T) {
	t.Parallel()
	s := folding(t)
	stop := s.work()
	s.submit("a")
	s.decidedOnce("a")
	stop()
	history := s.history("a")
	check(t, s.bus.ArchiveAndCrash(s.ctx, history))
	check(t, must(s.js.Stream(s.ctx, "GAVEL_LOG_0"))(t).DeleteMsg(s.ctx, history[1].Seq))

	s.work(archiving)
	s.until("the records are gone", func() bool { return len(s.stored("a")) == archivedMessages })
	check(t, s.bus.Archive(s.ctx, history[len(history)-1]))
	equal(t, "history", hashes(s.history("a")), hashes(history))
	s.decidedOnce("a")
}

func TestArchivingSendsNoEventAgain(t *testing.T) {
	t.Parallel()
	s := folding(t)
	stop := s.work()
	s.submit("a")
	s.decidedOnce("a")
	s.drain("outbox")
	stop()
	heard := must(s.js.Conn().SubscribeSync("gavel.events.>"))(t)
	check(t, s.js.Conn().Flush())
	check(t, s.bus.Archive(s.ctx, s.head("a")))
	check(t, s.js.Conn().Flush())
	count, _, err := heard.Pending()
	check(t, err)
	equal(t, "events heard", count, 0)
}

func TestArchivingPublishesWhatTheOutboxHasNot(t *testing.T) {
	t.Parallel()
	s := folding(t)
	s.submit("a")
	must(s.client.Cancel(s.ctx, book, "a", ledger.Act{}))(t)
	check(t, s.bus.Archive(s.ctx, s.head("a")))
	equal(t, "cancelled events", len(s.events(ledger.EventCancelled, key("a"))), 1)
}
