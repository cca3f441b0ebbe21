package bus_test

import (
	"fmt"
	"slices"
	"strings"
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

// archivedMessages are record 0 and the archive.
const archivedMessages = 2

func TestAnArchivedCaseIsStillReadableWithItsIdTaken(t *testing.T) {
	t.Parallel()
	s := embedded(t)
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
	s := embedded(t)
	s.work(archiving)
	s.submit("a")
	s.until("the case is archived", func() bool { return s.head("a").Archived() && len(s.stored("a")) == archivedMessages })
	head := s.head("a")
	for _, record := range append(s.history("a"), must(s.bus.Record(s.ctx, key("a"), 1))(t)) {
		equal(t, "refreshed head", must(s.bus.Refresh(s.ctx, record))(t).Hash, head.Hash)
		_, err := s.bus.Append(s.ctx, key("a"), record.Seq, step("a", record.N+1, ledger.Judge))
		is(t, err, bus.ErrConflict)
	}
}

func TestASeatQueuedAfterArchivingOrErasureIsDropped(t *testing.T) {
	t.Parallel()
	s := embedded(t).load(testbed.Playbook + "protocol: vote\n")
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
	s := embedded(t)
	s.work(func(opts *worker.Options) { opts.ArchiveAfter = 1 << 50 })
	s.submit("a")
	s.decidedOnce("a")
	queue := must(s.js.Consumer(s.ctx, "GAVEL_LOG_0", "archive"))(t)
	s.until("the archiver has seen it", func() bool { return must(queue.Info(s.ctx))(t).NumAckPending == 1 })
	equal(t, "archived", s.head("a").Archived(), false)
}

func TestArchivingCarriesOnAfterACrash(t *testing.T) {
	t.Parallel()
	s := embedded(t)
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
	s := embedded(t)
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
	s := embedded(t)
	s.submit("a")
	must(s.client.Cancel(s.ctx, book, "a", ledger.Act{}))(t)
	check(t, s.bus.Archive(s.ctx, s.head("a")))
	equal(t, "cancelled events", len(s.events(ledger.EventCancelled, key("a"))), 1)
}

// eraseEveryKind puts a marked case in each state, through gavel.submit, and erases it. It returns each one's marker and secret.
func (s *site) eraseEveryKind() map[string]string {
	t := s.t
	s.work()
	s.submit("bystander")
	markers := map[string]string{}
	for _, kind := range []string{"decided", "archived", "blocked", "running"} {
		c, marker := marked()
		markers[kind] = marker
		switch kind {
		case "blocked":
			delete(c.Facts, "order_id")
		case "running":
			s.decidedOnce("bystander")
			check(t, s.bus.SetPaused(s.ctx, ledger.Judge, true))
		}
		check(t, s.produce(c))
		c.Tags = []string{"in conflict"}
		check(t, s.produce(c))
		switch s.drain("intake"); kind {
		case "blocked":
			s.await(c.ID, ledger.NeedsInfo)
		case "running":
			s.until("both seats wait", func() bool { return s.backlog("judge").Waiting == 2 })
		default:
			s.decidedOnce(c.ID)
		}
		if kind == "archived" {
			check(t, s.bus.Archive(s.ctx, s.head(c.ID)))
		}
		if len(s.filesWith(marker)) == 0 {
			t.Errorf("the search does not find the %s case before it is erased", kind)
		}
		last, secret := s.head(c.ID), s.stored(c.ID)[0].Header.Get("Gavel-Secret")
		markers[kind+" secret's"] = secret
		equal(t, "length of the secret", len(secret), 64)

		check(t, s.client.Erase(s.ctx, book, c.ID))
		equal(t, "the tombstone's link", s.head(c.ID).Prev, last.Hash)
		equal(t, "messages of the "+kind+" case", len(s.stored(c.ID)), 1)
		s.until("the erasure is announced", func() bool { return len(s.events(ledger.EventErased, key(c.ID))) == 1 })
		equal(t, "events of the "+kind+" case", len(s.events("*", key(c.ID))), 1)
	}
	s.drain("outbox", "judge")
	s.decidedOnce("bystander")
	return markers
}

func TestEraseLeavesNoTextInTheFilesOfOneNode(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	for kind, marker := range s.eraseEveryKind() {
		// The submission goes at the server's next sweep, and all else at once.
		equal(t, "files that hold the "+kind+" case", fmt.Sprint(slices.DeleteFunc(s.filesWith(marker), isSubmission)), "[]")
		defer s.until("the submission is swept", func() bool { return len(s.filesWith(marker)) == 0 })
	}
}

func isSubmission(file string) bool { return strings.Contains(file, "/GAVEL_SUBMIT/") }

func TestRecordsAfterTheFirstAreUnreadableOnDisk(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	s.submit("a")
	_, marker := marked()
	record := step("a", 1, ledger.Judge)
	record.Engine = marker
	must(s.bus.Append(s.ctx, key("a"), s.head("a").Seq, record))(t)
	equal(t, "files that hold it", fmt.Sprint(s.filesWith(marker)), "[]")
	equal(t, "as another process reads it", must(s.connect(bus.Options{}).Head(s.ctx, key("a")))(t).Engine, marker)
}

func TestEraseOnAClusterLeavesTextOnlyInRaftLogs(t *testing.T) {
	t.Parallel()
	s, _ := cluster(t)
	for kind, marker := range s.open(bus.Options{}).load(testbed.Playbook).eraseEveryKind() {
		// Followers apply a deletion a moment after the leader.
		s.until("no stream holds the "+kind+" case", func() bool {
			return !slices.ContainsFunc(s.filesWith(marker), func(file string) bool { return !strings.Contains(file, "/$SYS/_js_/S-R3F-") && !isSubmission(file) })
		})
		if len(s.filesWith(marker)) == 0 {
			t.Errorf("no Raft log holds the %s case, though docs/reference/storage.md says that they do", kind)
		}
	}
}

func TestNothingLateRevivesAnErasedCase(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	c, marker := marked()
	must(s.client.Submit(s.ctx, c))(t)
	must(s.client.Cancel(s.ctx, book, c.ID, ledger.Act{}))(t)
	// The outbox has read the record and the case, and has not yet published.
	cancelled := s.head(c.ID)
	cancelled.Case = &c
	check(t, s.client.Erase(s.ctx, book, c.ID))

	check(t, s.bus.PublishEvents(s.ctx, cancelled))
	check(t, s.bus.Archive(s.ctx, cancelled))
	for _, after := range []uint64{0, cancelled.Seq} {
		_, err := s.bus.Append(s.ctx, key(c.ID), after, cancelled.Record)
		is(t, err, bus.ErrConflict)
	}
	s.work(archiving)
	s.drain("outbox", "gate")
	equal(t, "files that hold the case", fmt.Sprint(s.filesWith(marker)), "[]")

	check(t, s.produce(c))
	s.drain("intake")
	s.await(c.ID, ledger.Erased)
	rejection := resultOf(t, s.events(ledger.EventRejected, key(c.ID))[0])
	if rejection.Status != ledger.Rejected || rejection.Metadata != nil {
		t.Errorf("a late copy of the submission gave %+v", rejection)
	}
}

func TestTheOutboxFinishesAnEraseThatCrashed(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	c, marker := marked()
	must(s.client.Submit(s.ctx, c))(t)
	head := s.head(c.ID)
	refused(t, s.bus.Scrub(s.ctx, head), "tombstone")
	tombstone := step("", 1, "")
	tombstone.Ledger = ledger.Ledger{Status: ledger.Erased}
	must(s.bus.Append(s.ctx, head.Key, head.Seq, tombstone))(t)
	s.work()
	s.drain("outbox", "gate")
	equal(t, "files that hold the case", fmt.Sprint(s.filesWith(marker)), "[]")
}

func TestErasedRejectionsStayErased(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	s.reject("kept", "unwanted")
	count := must(s.bus.EraseRejections(s.ctx, func(body []byte) bool { return strings.Contains(string(body), "unwanted") }))(t)
	equal(t, "erased", count, 1)
	s.reject("unwanted")
	equal(t, "events", len(s.events("*", "*")), 1)
	equal(t, "files that hold it", fmt.Sprint(s.filesWith("unwanted")), "[]")
}
