package bus_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/store/server"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

func (s *site) backup() []byte {
	s.t.Helper()
	var file bytes.Buffer
	must(s.bus.Backup(s.ctx, &file))(s.t)
	return file.Bytes()
}

func (s *site) restore(file io.Reader) (bus.BackupSummary, error) {
	if s.dir != nil {
		return s.dir.Restore(s.ctx, bus.Options{}, file)
	}
	return bus.Restore(s.ctx, bus.At(s.url), s.withDatabase(bus.Options{}), file)
}

func (s *site) restored(file []byte) *site {
	s.t.Helper()
	must(s.restore(bytes.NewReader(file)))(s.t)
	return s.open(bus.Options{})
}

// decidedOnce checks a case's verdict, its events and its hash chain.
func (s *site) decidedOnce(id string) {
	s.t.Helper()
	result := s.await(id, ledger.Decided)
	s.until("the events of "+id+" are out", func() bool {
		return len(s.events(ledger.EventVerdict, key(id))) > 0 && len(s.events(ledger.EventStop, key(id))) > 0
	})
	verdicts := s.events(ledger.EventVerdict, key(id))
	equal(s.t, "verdict events of "+id, len(verdicts), 1)
	equal(s.t, "stop events of "+id, len(s.events(ledger.EventStop, key(id))), 1)
	equal(s.t, "the event's record", resultOf(s.t, verdicts[0]).RecordHash, result.RecordHash)
	previous := ""
	for _, entry := range s.history(id) {
		equal(s.t, "the hash before a record of "+id, entry.Prev, previous)
		previous = entry.Hash
	}
}

// watcher calls back before the first write that holds a text, such as a part's name.
type watcher struct {
	bytes.Buffer
	before map[string]func()
}

func (w *watcher) Write(data []byte) (int, error) {
	for text, act := range w.before {
		if bytes.Contains(data, []byte(text)) {
			delete(w.before, text)
			act()
		}
	}
	return w.Buffer.Write(data)
}

func TestBackupUnderLoadRestoresOntoOneNodeAndOntoACluster(t *testing.T) {
	t.Parallel()
	source := emptyDir(t).open(bus.Options{Streams: 2}).load(testbed.Playbook)
	stopWork := source.work(archiving)
	var accepted atomic.Int64
	stopProducing := source.background(func(ctx context.Context) {
		for i := 0; ctx.Err() == nil && i < 40; i++ {
			if source.produce(testbed.Kettle(strconv.Itoa(i))) == nil {
				accepted.Add(1)
			}
			if i >= 8 {
				// This keeps cases at every step, on a machine of any speed.
				_, _ = source.client.Await(ctx, book, strconv.Itoa(i-8))
			}
		}
	})
	source.await("3", ledger.Decided)
	before := int(accepted.Load())
	file := source.backup()
	stopProducing()
	stopWork()

	for name, target := range map[string]func(*testing.T) *site{
		"one node": emptyDir,
		"cluster":  func(t *testing.T) *site { s, _ := cluster(t); s.usePostgres(); return s },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := target(t).restored(file)
			if s.bus.StoreID() == source.bus.StoreID() {
				t.Error("the restored store kept the id of its source")
			}
			for info := range s.js.ListStreams(s.ctx).Info() {
				equal(t, "replicas of "+info.Config.Name, info.Config.Replicas, map[string]int{"one node": 1, "cluster": 3}[name])
			}
			s.work()
			check(t, s.produce(testbed.Kettle("new")))
			s.drain("intake")
			cases := 1
			s.decidedOnce("new")
			for i := range int(accepted.Load()) + 1 {
				if _, err := s.bus.Head(s.ctx, key(strconv.Itoa(i))); i < before || err == nil {
					s.decidedOnce(strconv.Itoa(i))
					cases++
				}
			}
			s.drain("outbox")
			equal(t, "verdict events", len(s.events(ledger.EventVerdict, "*")), cases)
			equal(t, "rejections", len(s.events(ledger.EventRejected, "*")), 0)
		})
	}
}

func TestBackupKeepsUpWithCasesArchivedAndErasedWhileItRuns(t *testing.T) {
	t.Parallel()
	source, _ := outside(t, nil)
	source.open(bus.Options{}).load(testbed.Playbook)
	// More than the server sends ahead, so that the snapshot stands still before the cases behind it.
	source.ballast(12 << 20)
	secret, marker := marked()
	stop := source.work()
	must(source.client.Submit(source.ctx, secret))(t)
	source.submit("archived under the snapshot", "erased under the snapshot")
	for _, id := range []string{secret.ID, "archived under the snapshot", "erased under the snapshot"} {
		source.decidedOnce(id)
	}
	source.submit("finished after the events")
	check(t, source.bus.SetPaused(source.ctx, ledger.Judge, true))

	file := &watcher{before: map[string]func(){
		"GAVEL_EVENTS.snapshot": func() {
			check(t, source.bus.SetPaused(source.ctx, ledger.Judge, false))
			source.await("finished after the events", ledger.Decided)
			check(t, source.bus.Archive(source.ctx, source.head("finished after the events")))
			check(t, source.client.Erase(source.ctx, book, secret.ID))
		},
		"GAVEL_LOG_0.snapshot": func() {
			check(t, source.bus.Archive(source.ctx, source.head("archived under the snapshot")))
			check(t, source.client.Erase(source.ctx, book, "erased under the snapshot"))
		},
	}}
	must(source.bus.Backup(source.ctx, file))(t)
	equal(t, "steps not taken", len(file.before), 0)
	stop()

	s, _ := outside(t, nil)
	s.restored(file.Bytes())
	for _, id := range []string{"archived under the snapshot", "finished after the events"} {
		s.decidedOnce(id)
		equal(t, "messages of "+id, len(s.stored(id)), archivedMessages)
	}
	for _, id := range []string{secret.ID, "erased under the snapshot"} {
		s.await(id, ledger.Erased)
		equal(t, "events of an erased case", len(s.events("*", key(id))), 0)
	}
	equal(t, "files that hold the erased case", fmt.Sprint(s.filesWith(marker)), "[]")
}

func TestRestoreKeepsSubscribersPositions(t *testing.T) {
	t.Parallel()
	source := embedded(t)
	source.reject("a", "b", "c")
	audit := bus.Subscription{Durable: "audit", From: 1}
	equal(t, "before", source.read(audit, 2), "a b")
	equal(t, "after", emptyDir(t).restored(source.backup()).read(audit, 1), "c")
}

func TestRestoreWaitsForTheRouteToItsInlet(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	fed := make(chan error, 1)
	go func() { fed <- s.bus.Feed(s.ctx, "inlet") }()
	time.Sleep(200 * time.Millisecond)
	inlet := must(s.js.Conn().SubscribeSync("inlet"))(t)
	check(t, must(inlet.NextMsg(10*time.Second))(t).Respond(nil))
	check(t, <-fed)
}

func TestRestoreKeepsAVersionWithdrawn(t *testing.T) {
	t.Parallel()
	source := embedded(t)
	check(t, source.bus.SetSuccessor(source.ctx, "old", "new"))
	s := emptyDir(t).restored(source.backup())
	equal(t, "successor", must(s.bus.Successor(s.ctx, "old"))(t), "new")
}

func TestRestoreRefusesAServerThatHasAStore(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	file := s.backup()
	s.submit("later")
	_, err := s.restore(bytes.NewReader(file))
	refused(t, err, "already a Gavel store")
	equal(t, "the store's id", s.connect(bus.Options{}).StoreID(), s.bus.StoreID())
	equal(t, "the later case", s.head("later").Ledger.Status, ledger.Running)
}

func TestRestoreOfADamagedFileLeavesNothing(t *testing.T) {
	t.Parallel()
	source := embedded(t)
	source.submit("a")
	source.ballast(300 << 10)
	file := source.backup()
	flipped := func(at int) []byte {
		damaged := slices.Clone(file)
		damaged[at] ^= 1
		return damaged
	}
	part := func(name string) int { return bytes.LastIndex(file, []byte(name)) }
	const intoData = 512

	s, _ := outside(t, nil)
	s.plainClient()
	for name, damaged := range map[string][]byte{
		"empty":                       nil,
		"not a tar":                   bytes.Repeat([]byte("text\n"), 500),
		"cut inside the log":          file[:len(file)/2],
		"cut before the last part":    file[:part("summary.json")/512*512-1024],
		"a bit of the log changed":    flipped(len(file) / 2),
		"a bit of the summary":        flipped(part("summary.json") + intoData),
		"a bit of a playbook pointer": flipped(part("GAVEL_STATE.json") + intoData),
	} {
		_, err := s.restore(bytes.NewReader(damaged))
		refused(t, err, "cut short or damaged")
		equal(t, "streams left by: "+name, must(s.js.AccountInfo(s.ctx))(t).Streams, 0)
	}
	equal(t, "the case, from the whole file", s.restored(file).head("a").Hash, source.head("a").Hash)

	dir := emptyDir(t)
	_, err := dir.restore(bytes.NewReader(file[:len(file)/2]))
	refused(t, err, "cut short or damaged")
	equal(t, "HoldsStore", server.HoldsStore(dir.path), false)
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(data []byte) (int, error) { return f(data) }

func TestAnUnfinishedRestoreCannotBeOpenedAndCanBeRunAgain(t *testing.T) {
	t.Parallel()
	source := embedded(t)
	source.submit("a")
	file := source.backup()

	s, _ := outside(t, nil)
	s.plainClient()
	stuck, release := make(chan struct{}), make(chan struct{})
	hang := readerFunc(func([]byte) (int, error) {
		close(stuck)
		<-release
		return 0, errors.New("the disk went away")
	})
	start, _, _ := bytes.Cut(file, []byte("GAVEL_PLAYBOOKS.json"))
	var first sync.WaitGroup
	first.Go(func() {
		_, err := s.restore(io.MultiReader(bytes.NewReader(start), hang))
		refused(t, err, "the disk went away")
	})
	<-stuck
	_, err := s.tryConnect(bus.Options{})
	refused(t, err, "a restore into this store is under way")
	refused(t, s.produce(testbed.Kettle("early")), "no response")

	s.restored(file)
	close(release)
	first.Wait()
	s.work()
	s.decidedOnce("a")
}
