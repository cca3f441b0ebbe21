package bus_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

// refusesAtOnce checks too that the error is not one that set-up would wait out.
func (s *site) refusesAtOnce(opts bus.Options, text string) {
	s.t.Helper()
	start := time.Now()
	_, err := s.tryConnect(opts)
	refused(s.t, err, text)
	if took := time.Since(start); took > 25*time.Second {
		s.t.Errorf("the refusal took %s", took)
	}
}

func TestSettingsThatCannotWorkAreRefused(t *testing.T) {
	t.Parallel()
	s := emptyDir(t)
	s.refusesAtOnce(bus.Options{Streams: 65}, "from 1 to 64")
	s.refusesAtOnce(bus.Options{Replicas: 3}, "need a NATS cluster")
	s.refusesAtOnce(bus.Options{MaxLogBytes: -2}, "size limit")
	s.refusesAtOnce(bus.Options{Streams: 2, MaxLogBytes: 1 << 55}, "insufficient storage")
	s.open(bus.Options{})
	s.refusesAtOnce(bus.Options{Streams: 3}, "made with --streams 2, not 3")

	plain, _ := outside(t, func(opts *server.Options) { opts.JetStream = false })
	plain.refusesAtOnce(bus.Options{}, "without JetStream")

	empty, _ := outside(t, nil)
	_, err := bus.Connect(empty.ctx, empty.url, bus.Options{})
	is(t, err, bus.ErrNoStore)
}

func TestFormatsOfALaterReleaseAreRefused(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	s.submit("record", "archive", "seal")
	for id, later := range map[string]struct{ next, data string }{
		"record": {"wait", `{"format": 99}`}, "archive": {"archived", "\x02"}, "seal": {"wait", "\x03"},
	} {
		must(s.js.Publish(s.ctx, strings.Replace(s.stored(id)[0].Subject, ".0.gate.", ".1."+later.next+".", 1), []byte(later.data)))(t)
		_, err := s.client.Get(s.ctx, book, id)
		refused(t, err, "upgrade Gavel")
		equal(t, "lasting", bus.Lasting(err), true)
	}

	state := must(s.js.KeyValue(s.ctx, "GAVEL_STATE"))(t)
	must(state.PutString(s.ctx, "layout", `{"format": 99, "id": "X", "streams": 1}`))(t)
	s.refusesAtOnce(bus.Options{}, "upgrade Gavel")
	must(state.PutString(s.ctx, "layout", `{"format": 1, "id": "X", "streams": 0}`))(t)
	s.refusesAtOnce(bus.Options{}, "unreadable")
}

func TestAStreamThatWouldDropMessagesIsRefused(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	for _, name := range []string{"GAVEL_LOG_0", "GAVEL_SUBMIT", "GAVEL_EVENTS"} {
		sound := must(s.js.Stream(s.ctx, name))(t).CachedInfo().Config
		for text, spoil := range map[string]func(*jetstream.StreamConfig){
			"remove its max age": func(c *jetstream.StreamConfig) { c.MaxAge = time.Hour },
			"discard policy":     func(c *jetstream.StreamConfig) { c.MaxMsgs, c.Discard = 1000, jetstream.DiscardOld },
			"direct gets":        func(c *jetstream.StreamConfig) { c.AllowDirect = true },
		} {
			spoilt := sound
			spoil(&spoilt)
			must(s.js.UpdateStream(s.ctx, spoilt))(t)
			s.refusesAtOnce(bus.Options{}, text)
		}
		must(s.js.UpdateStream(s.ctx, sound))(t)
	}
	s.connect(bus.Options{})
}

func TestALogLimitThatWouldDropRecordsIsRefused(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	s.ballast(512 << 10)
	s.refusesAtOnce(bus.Options{MaxLogBytes: 500 << 10}, "too close")
	equal(t, "records", len(s.messages("GAVEL_LOG_0", ">")), 2)
}

// checkFull submits until the store refuses, and checks that nothing accepted is lost.
func (s *site) checkFull(makeRoom func()) {
	var accepted []string
	for {
		id := strconv.Itoa(len(accepted))
		_, err := s.client.Submit(s.ctx, testbed.Kettle(id))
		if errors.Is(err, bus.ErrFull) {
			break
		}
		check(s.t, err)
		accepted = append(accepted, id)
	}
	if len(accepted) == 0 {
		s.t.Fatal("no case was accepted")
	}
	equal(s.t, "a repeat of an accepted case", must(s.client.Submit(s.ctx, testbed.Kettle("0")))(s.t).Existing, true)

	stop := s.work(only())
	large := testbed.Kettle("waiting")
	large.Metadata = map[string]any{"padding": strings.Repeat("x", bus.BytesToFinish)}
	check(s.t, s.produce(large))
	s.until("producers are turned away", func() bool { return errors.Is(s.produce(testbed.Kettle("0")), jetstream.ErrNoStreamResponse) })
	stop()

	s.work()
	for _, id := range accepted {
		s.decidedOnce(id)
	}
	makeRoom()
	s.decidedOnce("waiting")
	s.until("producers are let in", func() bool { return s.produce(testbed.Kettle("after")) == nil })
	s.decidedOnce("after")
	equal(s.t, "rejections", len(s.events(ledger.EventRejected, "*")), 0)
}

func TestAFullLogRefusesNewCasesAndFinishesTheAcceptedOnes(t *testing.T) {
	t.Parallel()
	s := emptyDir(t).open(bus.Options{MaxLogBytes: 5 * bus.BytesToFinish}).load(testbed.Playbook)
	s.checkFull(func() { s.connect(bus.Options{MaxLogBytes: -1}) })
}

func TestAFullAccountRefusesNewCasesAndFinishesTheAcceptedOnes(t *testing.T) {
	t.Parallel()
	s, srv := outside(t, nil)
	limit := func(bytes int64) {
		check(t, srv.GlobalAccount().UpdateJetStreamLimits(map[string]server.JetStreamAccountLimits{"": {
			MaxStore: bytes, MaxMemory: -1, MaxStreams: -1, MaxConsumers: -1, MaxAckPending: -1, MemoryMaxStreamBytes: -1, StoreMaxStreamBytes: -1,
		}}))
	}
	limit(12 * bus.BytesToFinish)
	s.open(bus.Options{}).load(testbed.Playbook).checkFull(func() { limit(1 << 30) })
}

func TestTheEmbeddedServersLimitIsTheFreeDisk(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	if free := must(s.bus.FreeBytes(s.ctx))(t); free <= 0 || free >= 1<<55 {
		t.Errorf("%d bytes are free", free)
	}
}
