package bus_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/internal/dev/postgres"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

func (s *site) usePostgres() *postgres.Server {
	server := postgres.ForTest(s.t, "a-password", "")
	s.database = server.URL("postgres")
	return server
}

func onPostgres(t *testing.T) *site {
	s, _ := outside(t, nil)
	s.usePostgres()
	return s
}

// onEachDatabase runs a test on a site of each kind, which holds no store yet. another makes one more of that kind.
func onEachDatabase(t *testing.T, test func(t *testing.T, s *site, another func(*testing.T) *site)) {
	t.Parallel()
	for name, empty := range map[string]func(*testing.T) *site{"SQLite": emptyDir, "PostgreSQL": onPostgres} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, empty(t).open(bus.Options{}).load(testbed.Playbook), empty)
		})
	}
}

func (s *site) awaitEmptyLog() {
	s.t.Helper()
	s.until("the log is empty", func() bool { return len(s.messages("GAVEL_LOG_0", ">")) == 0 })
}

// withoutDatabase is a client that has only NATS.
func (s *site) withoutDatabase() *client.Client {
	c := must(client.Connect(s.ctx, s.url))(s.t)
	s.t.Cleanup(c.Close)
	return c
}

func (s *site) listed() string {
	s.t.Helper()
	x := must(index.Open(s.ctx, filepath.Join(s.path, "index"), s.bus))(s.t)
	defer func() { check(s.t, x.Close()) }()
	check(s.t, x.Sync(s.ctx))
	var rows []string
	for row, err := range x.List(s.ctx, index.Filter{OldestFirst: true}) {
		check(s.t, err)
		rows = append(rows, fmt.Sprint(row.ID, ":", row.Status, ":", row.Archived))
	}
	return strings.Join(rows, " ")
}

func (s *site) trim() {
	s.t.Helper()
	s.bus.ForgetAtOnce()
	check(s.t, s.bus.Trim(s.ctx))
}

func (s *site) firstRecord(c ledger.Case) ledger.Record {
	return must(protocol.Open(testbed.LoadPlaybook(s.t, testbed.Playbook, nil), ledger.Live, c, time.Now()))(s.t)
}

func TestAFinishedCaseLeavesTheLogAndKeepsItsId(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *site, _ func(*testing.T) *site) {
		stop := s.work()
		c, _ := marked()
		must(s.client.Submit(s.ctx, c))(t)
		s.decidedOnce(c.ID)
		result, history := s.await(c.ID, ledger.Decided), s.history(c.ID)
		stop()
		s.work(archiving)
		s.awaitEmptyLog()

		equal(t, "history", hashes(s.history(c.ID)), hashes(history))
		equal(t, "list", s.listed(), c.ID+":decided:true")
		for _, reader := range []*client.Client{s.client, s.withoutDatabase()} {
			equal(t, "result", fmt.Sprint(must(reader.Get(s.ctx, book, c.ID))(t)), fmt.Sprint(result))
			equal(t, "the same case again", must(reader.Submit(s.ctx, c))(t).Existing, true)
			_, err := reader.Submit(s.ctx, testbed.Kettle(c.ID))
			is(t, err, client.ErrConflict)
		}
		for _, after := range []uint64{0, history[len(history)-1].Seq} {
			_, err := s.bus.Append(s.ctx, key(c.ID), after, s.firstRecord(c))
			is(t, err, bus.ErrConflict)
		}
		equal(t, "messages", len(s.stored(c.ID)), 0)
		s.decidedOnce(c.ID)
	})
}

func TestTheGateDropsAStrayAndRejectsOtherContent(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *site, _ func(*testing.T) *site) {
		stop := s.work(archiving)
		s.submit("same", "other")
		s.awaitEmptyLog()
		stop()
		before := s.listed()
		other := testbed.Kettle("other")
		other.Tags = []string{"changed"}
		check(t, s.bus.Stray(s.ctx, s.firstRecord(testbed.Kettle("same"))))
		check(t, s.bus.Stray(s.ctx, s.firstRecord(other)))
		equal(t, "list", s.listed(), before)

		s.work()
		s.awaitEmptyLog()
		s.decidedOnce("same")
		s.decidedOnce("other")
		equal(t, "rejections of the same content", len(s.events(ledger.EventRejected, key("same"))), 0)
		equal(t, "rejections of other content", len(s.events(ledger.EventRejected, key("other"))), 1)
	})
}

func TestAnIdResubmittedAsItIsArchivedIsDecidedOnce(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *site, _ func(*testing.T) *site) {
		s.work(archiving)
		var producers sync.WaitGroup
		for i := range 6 {
			id, first := strconv.Itoa(i), s.firstRecord(testbed.Kettle(strconv.Itoa(i)))
			s.submit(id)
			producers.Go(func() {
				// It gets in at the first moment that the log has let go of the id.
				for errors.Is(s.bus.Stray(s.ctx, first), bus.ErrConflict) {
					time.Sleep(2 * time.Millisecond)
				}
			})
		}
		producers.Wait()
		s.awaitEmptyLog()
		for i := range 6 {
			s.decidedOnce(strconv.Itoa(i))
		}
	})
}

func TestArchivingToADatabaseCarriesOnAfterACrash(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *site, _ func(*testing.T) *site) {
		stop := s.work()
		s.submit("a")
		s.decidedOnce("a")
		stop()
		history := s.history("a")
		check(t, s.bus.ShelveAndCrash(s.ctx, history))
		check(t, must(s.js.Stream(s.ctx, "GAVEL_LOG_0"))(t).DeleteMsg(s.ctx, history[0].Seq))
		s.work(archiving)
		s.awaitEmptyLog()
		equal(t, "history", hashes(s.history("a")), hashes(history))
	})
}

func TestEraseReachesTheDatabase(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *site, _ func(*testing.T) *site) {
		stop := s.work()
		c, marker := marked()
		must(s.client.Submit(s.ctx, c))(t)
		s.decidedOnce(c.ID)
		history := s.history(c.ID)
		stop()
		s.work(archiving)
		s.submit("bystander")
		s.awaitEmptyLog()
		s.reject(marker, "last")
		s.trim()
		equal(t, "events in the stream", len(s.events("*", "*")), 1)

		check(t, s.withoutDatabase().Erase(s.ctx, book, c.ID))
		equal(t, "rejections erased", must(s.bus.EraseRejections(s.ctx, func(body []byte) bool { return bytes.Contains(body, []byte(marker)) }))(t), 1)
		s.awaitEmptyLog()
		// An archiver and an outbox that had read the case come late.
		check(t, s.bus.Shelve(s.ctx, history))
		s.trim()
		last := history[len(history)-1]
		last.Case = &c
		check(t, s.bus.PublishEvents(s.ctx, last))

		s.await(c.ID, ledger.Erased)
		equal(t, "list", s.listed(), "bystander:decided:true")
		_, err := s.client.Submit(s.ctx, c)
		is(t, err, ledger.ErrIDErased)
		var types []string
		s.follow(s.bus, bus.Subscription{From: 1}, func(event bus.Event) bool {
			types = append(types, string(event.Type))
			return len(types) == 5
		})
		equal(t, "events", strings.Join(types, " "), "stop verdict rejected erased rejected")
	})
}

func TestEraseLeavesNeitherTextNorSecretInADataDirectory(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	s.work(archiving)
	c, marker := marked()
	must(s.client.Submit(s.ctx, c))(t)
	s.awaitEmptyLog()
	s.reject("last")
	s.trim()
	db := must(sql.Open("sqlite", filepath.Join(s.path, "archive.db")))(t)
	defer func() { check(t, db.Close()) }()
	secrets := make([][]byte, 3)
	for i := range secrets {
		check(t, db.QueryRowContext(s.ctx, `SELECT secret FROM gavel_secrets ORDER BY id LIMIT 1 OFFSET ?`, i).Scan(&secrets[i]))
	}
	// Enough to split the table's first page, which moves rows.
	for i := range 300 {
		s.reject(strconv.Itoa(i))
	}
	s.bus.SpendOverwrites()
	s.trim()
	equal(t, "the search finds a secret", len(s.filesWith(string(secrets[0]))) > 0, true)

	check(t, s.client.Erase(s.ctx, book, c.ID))
	for _, text := range append(secrets, []byte(marker)) {
		equal(t, "files that hold it", fmt.Sprint(s.filesWith(string(text))), "[]")
	}
}

var errEnough = errors.New("enough")

// follow subscribes until done says so.
func (s *site) follow(b *bus.Bus, sub bus.Subscription, done func(bus.Event) bool) {
	s.t.Helper()
	is(s.t, b.Subscribe(s.ctx, sub, func(event bus.Event) error {
		if done(event) {
			return errEnough
		}
		return nil
	}), errEnough)
}

func TestAReplayHasNoGapOrRepeatWhileTheWindowMoves(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *site, _ func(*testing.T) *site) {
		const events = 150
		s.bus.ForgetAtOnce()
		s.bus.SpendOverwrites()
		defer s.bus.ShareArchive()()
		remote := must(bus.Connect(s.ctx, s.url, bus.Options{}))(t)
		defer remote.Close()
		remote.ForgetAtOnce()
		var readers sync.WaitGroup
		defer readers.Wait()
		for i := 1; i <= events; i++ {
			s.reject(strconv.Itoa(i))
			if i%30 == 20 {
				// A durable one stops every few events, and goes on from its position.
				for _, sub := range []bus.Subscription{{From: 1}, {From: 1, Durable: fmt.Sprint("d", i)}} {
					readers.Go(func() {
						for next := uint64(1); next <= events && !t.Failed(); {
							left := 40
							s.follow(map[bool]*bus.Bus{true: s.bus, false: remote}[i%60 == 20], sub, func(event bus.Event) bool {
								if left--; left == 0 && sub.Durable != "" {
									return true
								}
								equal(t, "event", event.Seq, next)
								next++
								return next > events || t.Failed()
							})
						}
					})
				}
			}
			if i%10 == 0 {
				check(t, s.bus.Trim(s.ctx))
			}
		}
		readers.Wait()
		if kept := len(s.events("*", "*")); kept > events-10 {
			t.Errorf("the stream still has %d events", kept)
		}
	})
}

func TestTheWindowWaitsForEveryConsumerAndAWebhookGetsOlderEvents(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *site, _ func(*testing.T) *site) {
		s.reject("1", "2", "3", "4", "5")
		plain := must(s.js.CreateConsumer(s.ctx, "GAVEL_EVENTS", jetstream.ConsumerConfig{Durable: "plain"}))(t)
		for range 2 {
			check(t, must(plain.Next())(t).DoubleAck(s.ctx))
		}
		must(plain.Next())(t)
		s.trim()
		equal(t, "first event", s.events("*", "*")[0].Sequence, 3)

		hook := bus.Subscription{Durable: "hook", From: 1}
		check(t, s.bus.OpenWebhook(s.ctx, hook))
		refused(t, s.bus.MoveWebhook(s.ctx, "hook", 2), "start it again")
		sent := make(chan uint64, 10)
		s.background(func(ctx context.Context) {
			s.bus.ServeWebhook(ctx, hook, bus.Shift{Work: ctx, Slots: 1}, func(_ context.Context, event bus.Event, attempt int) error {
				if event.Seq == 2 && attempt == 1 {
					return bus.Later{}
				}
				sent <- event.Seq
				return nil
			})
		})
		s.until("all are sent", func() bool { return len(sent) == 5 })
		equal(t, "their sum", <-sent+<-sent+<-sent+<-sent+<-sent, 15)
	})
}

func TestAnEventThatHasLeftTheStreamIsNotPublishedAgain(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *site, _ func(*testing.T) *site) {
		s.work()
		s.submit("a")
		s.decidedOnce("a")
		s.drain("outbox")
		body := s.events(ledger.EventVerdict, key("a"))[0].Data
		s.reject("last")
		s.trim()
		check(t, s.bus.PublishEvents(s.ctx, s.head("a")))
		check(t, s.bus.Archive(s.ctx, s.head("a")))
		equal(t, "events", len(s.events("*", key("a"))), 0)
		equal(t, "as published", string(must(s.bus.Published(s.ctx, s.head("a"), ledger.EventVerdict))(t)), string(body))
	})
}

func TestWithTheDatabaseDownCasesInFlightFinishAndNewOnesWait(t *testing.T) {
	t.Parallel()
	s, _ := outside(t, nil)
	server := s.usePostgres()
	s.open(bus.Options{}).load(testbed.Playbook)
	stop := s.work(archiving)
	s.submit("archived")
	s.awaitEmptyLog()
	check(t, s.bus.SetPaused(s.ctx, ledger.Judge, true))
	s.submit("in flight")
	s.until("it waits for the judge", func() bool { return s.backlog("judge").Waiting > 0 })
	stop()

	check(t, server.Crash())
	s.work(archiving)
	check(t, s.bus.SetPaused(s.ctx, ledger.Judge, false))
	other := testbed.Kettle("archived")
	other.Tags = []string{"changed"}
	s.submit("new")
	must(s.client.Submit(s.ctx, other))(t)
	s.decidedOnce("in flight")
	equal(t, "records of the new case", len(s.stored("new")), 1)
	_, err := s.bus.Head(s.ctx, key("unknown"))
	is(t, err, bus.ErrArchiveDown)

	check(t, server.Start())
	_, err = s.client.Await(s.ctx, book, "archived")
	is(t, err, client.ErrConflict)
	s.awaitEmptyLog()
	for _, id := range []string{"archived", "in flight", "new"} {
		s.decidedOnce(id)
	}
}

func TestAStoreOpensOnlyWithItsOwnDatabase(t *testing.T) {
	t.Parallel()
	s, _ := outside(t, nil)
	server := s.usePostgres()
	s.open(bus.Options{})
	rival, _ := outside(t, nil)
	rival.database = s.database
	_, err := rival.tryConnect(bus.Options{})
	refused(t, err, "another Gavel store")
	s.database = server.URL("template1")
	_, err = s.tryConnect(bus.Options{})
	refused(t, err, "is empty or missing")

	local := embedded(t)
	_, err = local.tryConnect(s.withDatabase(bus.Options{}))
	refused(t, err, "keeps its finished cases in SQLite")
	local.dir.Close()
	check(t, os.Remove(filepath.Join(local.path, "archive.db")))
	local.useDir()
	_, err = local.tryConnect(bus.Options{})
	refused(t, err, "is empty or missing")
}

func TestAStoreThatGainsADatabaseMovesItsFoldedCasesAndTombstones(t *testing.T) {
	t.Parallel()
	s := folding(t)
	earlier := s.withoutDatabase()
	stop := s.work(archiving)
	s.submit("folded", "erased")
	s.until("both are folded", func() bool { return s.head("folded").Archived() && s.head("erased").Archived() })
	check(t, s.client.Erase(s.ctx, book, "erased"))
	history := s.history("folded")
	stop()

	s.usePostgres()
	s.work(archiving)
	s.awaitEmptyLog()
	equal(t, "history", hashes(s.history("folded")), hashes(history))
	equal(t, "the same case, from a client that was there before", must(earlier.Submit(s.ctx, testbed.Kettle("folded")))(t).Existing, true)
	_, err := earlier.Submit(s.ctx, testbed.Kettle("erased"))
	is(t, err, ledger.ErrIDErased)
}

func TestABackupHoldsBothStoresWhileCasesMoveBetweenThem(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, source *site, another func(*testing.T) *site) {
		stop := source.work(archiving)
		source.submit("old", "erased meanwhile")
		source.awaitEmptyLog()
		stop()
		source.reject("last")
		source.trim()
		// More than the server sends ahead, so that the snapshot stands still before the cases behind it.
		source.ballast(12 << 20)
		source.work()
		source.submit("archived under the snapshot")
		source.decidedOnce("archived under the snapshot")
		check(t, source.bus.SetPaused(source.ctx, ledger.Judge, true))
		source.submit("finished after the events")
		file := &watcher{before: map[string]func(){
			"GAVEL_EVENTS.snapshot": func() {
				check(t, source.bus.SetPaused(source.ctx, ledger.Judge, false))
				source.await("finished after the events", ledger.Decided)
				check(t, source.bus.Archive(source.ctx, source.head("finished after the events")))
			},
			"GAVEL_LOG_0.snapshot": func() {
				check(t, source.bus.Archive(source.ctx, source.head("archived under the snapshot")))
				check(t, source.client.Erase(source.ctx, book, "erased meanwhile"))
			},
		}}
		equal(t, "cases in the summary", must(source.bus.Backup(source.ctx, file))(t).Archived, 3)
		equal(t, "steps not taken", len(file.before), 0)

		plain, _ := outside(t, nil)
		_, err := plain.restore(bytes.NewReader(file.Bytes()))
		refused(t, err, "give --database")
		s := another(t)
		_, err = s.restore(bytes.NewReader(file.Bytes()[:file.Len()-2000]))
		refused(t, err, "cut short")
		s.restored(file.Bytes()).work(archiving)
		s.await("erased meanwhile", ledger.Erased)
		for _, id := range []string{"old", "archived under the snapshot", "finished after the events"} {
			s.until(id+" has left the log", func() bool { return len(s.stored(id)) == 0 })
			equal(t, "history of "+id, hashes(s.history(id)), hashes(source.history(id)))
		}
		s.drain("outbox")
		s.reject("end")
		verdicts, last := 0, must(s.bus.LastEvent(s.ctx))(t)
		s.follow(s.bus, bus.Subscription{From: 1}, func(event bus.Event) bool {
			if event.Type == ledger.EventVerdict {
				verdicts++
			}
			return event.Seq == last
		})
		equal(t, "verdict events", verdicts, 3)
	})
}
