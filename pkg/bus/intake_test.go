package bus_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

func TestEventsAreWrittenOnceWithCloudEventsHeaders(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	s.work()
	for _, id := range []string{"order 7/b.1 *", "订单-7", `50% "off" >`} {
		check(t, s.produce(testbed.Kettle(id)))
		check(t, s.produce(testbed.Kettle(id)))
		s.decidedOnce(id)
		head := s.head(id)
		check(t, s.bus.PublishEvents(s.ctx, head))
		s.decidedOnce(id)

		event := s.events(ledger.EventVerdict, key(id))[0]
		equal(t, "id", resultOf(t, event).ID, id)
		equal(t, "ce-subject", must(url.PathUnescape(event.Header.Get("ce-subject")))(t), id)
		if subject := event.Header.Get("ce-subject"); strings.ContainsFunc(subject, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' }) {
			t.Errorf("ce-subject %q is not percent-encoded", subject)
		}
		for name, want := range map[string]string{
			"ce-specversion": "1.0", "ce-type": "gavel.verdict", "ce-source": "/gavel/kettle", "ce-datacontenttype": "application/json",
			"ce-time": head.At.Format(time.RFC3339Nano), "Nats-Msg-Id": "",
			"ce-id": "verdict-" + strings.Join(strings.Split(event.Subject, ".")[4:], "-"),
		} {
			equal(t, name, event.Header.Get(name), want)
		}
	}
	s.drain("intake")
	equal(t, "rejections", len(s.events(ledger.EventRejected, "*")), 0)
}

func TestIntakeRejectsEachBadSubmissionWithOneEvent(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	must(s.js.Publish(s.ctx, "gavel.submit", []byte(`{"id": "a", "facts": {"order_id": "first", "n": 1}}`)))(t)
	must(s.js.Publish(s.ctx, "gavel.submit", []byte(`{"facts": {"n": 1, "order_id": "first"}, "playbook": "kettle", "id": "a"}`)))(t)
	bad := []struct{ body, playbook, id, reason string }{
		{`{"id": "a", "facts": {"order_id": "second"}}`, "kettle", "a", "conflict"},
		{`{"id": "b"`, "_", "", "invalid JSON"},
		{``, "_", "", "invalid JSON"},
		{`[1]`, "_", "", "a JSON object"},
		{`{"playbook": "kettle"}`, "kettle", "", "id is missing"},
		{`{"id": "line\r\nbreak"}`, "_", "line\r\nbreak", "printable"},
		{`{"id": "c", "question": "` + strings.Repeat("x", 2<<20) + `"}`, "_", "", "the limit is 524288"},
		{`{"id": "d", "playbook": "toaster"}`, "toaster", "d", "no playbook is named"},
		{`{"id": "e", "playbook": "a b.>"}`, "_", "e", "no playbook is named"},
		{`{"id": "f", "outcomes": ["other"]}`, "kettle", "f", "outcomes"},
	}
	s.work(only())
	s.drain("intake")
	for i, submission := range bad {
		must(s.js.Publish(s.ctx, "gavel.submit", []byte(submission.body)))(t)
		s.drain("intake")
		events := s.events(ledger.EventRejected, "*")
		if len(events) != i+1 {
			t.Fatalf("%d rejections after %.40q, want %d", len(events), submission.body, i+1)
		}
		result := resultOf(t, events[i])
		equal(t, "playbook token", strings.Split(events[i].Subject, ".")[3], submission.playbook)
		equal(t, "id", result.ID, submission.id)
		if result.Status != ledger.Rejected || !strings.Contains(result.Reasons[0], submission.reason) {
			t.Errorf("%.40q is %s for %q, want %q", submission.body, result.Status, result.Reasons, submission.reason)
		}
	}
	equal(t, "messages in the log", len(s.messages("GAVEL_LOG_0", ">")), 1)
	equal(t, "the content that won", s.head("a").Case.Facts["order_id"], "first")
}

func TestIntakeRejectsACaseWhoseRecordExceedsTheServersPayload(t *testing.T) {
	t.Parallel()
	const payload = 200 << 10
	s, _ := outside(t, func(opts *server.Options) { opts.MaxPayload = payload })
	s.open(bus.Options{}).load(testbed.Playbook).work(only())
	check(t, s.produce(ledger.Case{ID: "a", Facts: map[string]any{"text": strings.Repeat("x", payload-100)}}))
	s.drain("intake")
	equal(t, "reason", resultOf(t, s.events(ledger.EventRejected, key("a"))[0]).Reasons[0], bus.ErrTooLarge.Error())
}
