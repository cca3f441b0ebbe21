package bus_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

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
		last, secret := s.head(c.ID), s.stored(c.ID)[0].Header.Get("Gavel-Secret")
		if kind == "archived" {
			check(t, s.bus.Archive(s.ctx, last))
		}
		if len(s.filesWith(marker)) == 0 {
			t.Errorf("the search does not find the %s case before it is erased", kind)
		}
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
