package faultsim

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// The promises that a schedule can break.
var (
	errChain      = errors.New("broken chain")
	errVerdicts   = errors.New("not one verdict")
	errEvents     = errors.New("event missing, repeated or unfounded")
	errCall       = errors.New("needless model call")
	errUnfinished = errors.New("unfinished")
	errAct        = errors.New("act misreported")
	errLeftOver   = errors.New("left over")
)

// history is all that was ever stored of a case, since archiving and erasing would hide a fork.
type history struct {
	key     string
	ref     ledger.Ref
	records []bus.Entry
	// steps says when each record was stored.
	steps []int
	// published says that it came through the intake.
	published, archived bool
	// moved says that the database has it.
	moved bool
	// events holds the type and the record's number of each.
	events []string
}

func (h *history) head() bus.Entry { return h.records[len(h.records)-1] }

func (h *history) is(status ledger.Status) bool { return h.head().Ledger.Status == status }

func (w *world) historyOf(key string) *history {
	if i := slices.IndexFunc(w.cases, func(h *history) bool { return h.key == key }); i >= 0 {
		return w.cases[i]
	}
	return nil
}

func eventsOf(record bus.Entry) (events []string) {
	for _, event := range record.Events {
		events = append(events, string(event)+"."+strconv.Itoa(record.N))
	}
	return events
}

func (w *world) witnessAppend(from *actor, msg *bus.Message) {
	switch tokens := strings.Split(msg.Subject, "."); {
	case tokens[1] == "log":
		w.witnessWrite(from, tokens[3])
	case tokens[1] == "events" && tokens[2] == string(ledger.EventRejected):
		if from.rejections++; from.rejections > 1+w.seen["stray"] {
			w.fail(errEvents, "%s is rejected twice", from.name)
		}
	case tokens[1] == "events":
		h, event := w.historyOf(tokens[4]), tokens[2]+"."+tokens[5]
		if h == nil || slices.Contains(h.events, event) || !slices.ContainsFunc(h.records, func(r bus.Entry) bool { return slices.Contains(eventsOf(r), event) }) {
			w.fail(errEvents, "%s", msg.Subject)
			return
		}
		h.events = append(h.events, event)
	}
}

func (w *world) witnessWrite(from *actor, key string) {
	head, err := w.witness.Head(context.Background(), key)
	carried, unreadable := head.Carried()
	if err = cmp.Or(err, unreadable); err != nil {
		w.fail(errChain, "case %s is unreadable: %v", key, err)
		return
	}
	for _, record := range append(carried, head) {
		w.witnessRecord(from, key, record)
	}
}

func (w *world) witnessRecord(from *actor, key string, record bus.Entry) {
	w.tell("  stored: record %d of %v, %s, hash %.8s", record.N, record.Ref, record.Ledger.Status, record.Hash)
	h := w.historyOf(key)
	if h == nil {
		if record.N != 0 || record.Archived() {
			w.fail(errChain, "case %s begins with record %d", key, record.N)
		}
		w.cases = append(w.cases, &history{key: key, ref: record.Ref, published: from.delivery != nil, records: []bus.Entry{record}, steps: []int{w.step}})
		return
	}
	if h.moved && (record.N == 0 || h.is(ledger.Erased) && record.Ledger.Status == ledger.Erased) {
		w.seen["stray"]++
		return
	}
	if record.Archived() {
		archive, _ := w.witness.History(context.Background(), record) // It is in hand.
		if h.archived || !slices.EqualFunc(archive, h.records, func(a, b bus.Entry) bool { return a.Hash == b.Hash }) {
			w.fail(errChain, "the archive of %v is not its log, or not its first", h.ref)
		}
		h.archived = true
		return
	}
	head, erases := h.head(), record.Ledger.Status == ledger.Erased
	switch {
	case record.Ledger.Status == ledger.Decided && h.is(ledger.Decided):
		w.fail(errVerdicts, "%v is decided twice", h.ref)
	case h.is(ledger.Erased) || head.Ledger.Status.Final() && !erases:
		w.fail(errChain, "%v goes on after it was %s", h.ref, head.Ledger.Status)
	case !erases && (record.N != head.N+1 || record.Prev != head.Hash) || erases && record.N <= head.N:
		w.fail(errChain, "record %d of %v does not follow record %d", record.N, h.ref, head.N)
	}
	h.records, h.steps = append(h.records, record), append(h.steps, w.step)
	if from.target == h {
		from.appended++
	}
}

// witnessCall allows a call for a step that ended after its worker could last have checked, or whose worker was told otherwise.
func (w *world) witnessCall(from *actor, step string) {
	key, serial, _ := strings.Cut(step, "-")
	serial, _, _ = strings.Cut(serial, ".")
	h := w.historyOf(key)
	if h == nil {
		return // It tests the endpoint.
	}
	w.seen["model call"]++
	before, _ := slices.BinarySearch(h.steps, from.began)
	known := h.records[before-1]
	if !from.misled && !slices.ContainsFunc(known.Ledger.Pending, func(task ledger.Task) bool { return strconv.Itoa(task.Serial) == serial }) {
		w.fail(errCall, "%s called for step %s of %v, which was over by record %d", from.name, serial, h.ref, known.N)
	}
	from.began = w.step
}

// checkEnd runs once every queue is empty.
func (w *world) checkEnd() {
	for _, h := range w.cases {
		w.checkCase(h)
		w.checkKin(h)
		w.checkChange(h)
	}
	for _, a := range w.deeds {
		refused := errors.Is(a.err, client.ErrWrongStatus) || errors.Is(a.err, client.ErrRejected)
		if a.err == nil {
			w.seen["act: "+a.act.name]++
		}
		switch {
		case a.target == nil && a.err == nil && len(w.cases) == 0:
			w.fail(errAct, "%s was acknowledged, and no case is stored", a.name)
		case a.act.appends && (a.appended > 1 || a.err == nil && a.appended == 0 || refused && a.appended > 0 && !a.target.is(ledger.Erased)):
			w.fail(errAct, "%s stored %d records, and returned %v", a.name, a.appended, a.err)
		}
	}
}

func (w *world) checkCase(h *history) {
	status := h.head().Ledger.Status
	w.seen["ending: "+string(status)]++
	if status == ledger.Decided && h.ref.Namespace == ledger.Live {
		w.seen["verdict: "+w.plot.name]++
	}
	if w.archive != nil && status.Final() {
		w.checkMoved(h)
	}
	var due []string
	for _, record := range h.records {
		due = append(due, eventsOf(record)...)
	}
	verdicts := slices.DeleteFunc(slices.Clone(h.events), func(event string) bool { return !strings.HasPrefix(event, string(ledger.EventVerdict)+".") })
	switch {
	case status == ledger.Running:
		w.fail(errUnfinished, "%v is running, and no queue has work for it", h.ref)
	case len(verdicts) > 1 || len(verdicts) == 0 && status == ledger.Decided && h.ref.Namespace == ledger.Live:
		w.fail(errVerdicts, "%v has %d verdict events", h.ref, len(verdicts))
	case status == ledger.Decided && !isApproved(h):
		w.fail(errVerdicts, "%v is released without its approvals", h.ref)
	case status == ledger.Erased:
		for _, event := range ledger.EventTypes() {
			// A copy that comes after the erasure is rejected, and its producer must hear so.
			if event != ledger.EventRejected && event != ledger.EventErased {
				w.checkGone(h, "GAVEL_EVENTS", "gavel.events."+string(event)+".*."+h.key+".*", 0)
			}
		}
		if told := eventsOf(h.head()); h.ref.Namespace == ledger.Live && h.head().N > 0 && (len(told) != 1 || !slices.Contains(h.events, told[0])) {
			w.fail(errEvents, "%v is erased, and has %v", h.ref, h.events)
		}
		w.checkGone(h, "GAVEL_LOG_0", "gavel.log.*."+h.key+".>", h.head().Seq)
		// A stale read can hide a seat from the scrub. It holds no text.
		if w.seen["stale read"] == 0 {
			w.checkGone(h, "GAVEL_LOG_0", "gavel.seat.*."+h.key+".>", 0)
		}
	case len(due) != len(h.events):
		w.fail(errEvents, "%v has %v of %v", h.ref, h.events, due)
	case status.Final() && !h.archived:
		w.fail(errUnfinished, "%v is not archived", h.ref)
	}
}

// isApproved counts the different people who have ruled on a case, whatever its ledger says of them.
func isApproved(h *history) bool {
	people := map[string]bool{}
	for _, record := range h.records {
		if r := record.Turn.Resolution; r != nil {
			people[r.By] = true
		}
	}
	if s := h.head().Ledger.Succession; s != nil && s.Correction != nil {
		people[s.Correction.By] = true
	}
	approval := h.head().Ledger.Approval
	return approval == nil || len(people) >= approval.Needed
}

func (w *world) checkGone(h *history, stream, filter string, tombstone uint64) {
	msg, err := w.log.Next(context.Background(), stream, filter, 1)
	if err == nil && msg.Sequence == tombstone {
		msg, err = w.log.Next(context.Background(), stream, filter, tombstone+1)
	}
	if err == nil {
		w.fail(errLeftOver, "%v is erased, and %s is still there", h.ref, msg.Subject)
	}
}

// checkKin compares a case with its children, its successors and its copies.
func (w *world) checkKin(h *history) {
	successors := 0
	for _, other := range w.cases {
		first := other.records[0]
		switch {
		case other == h:
		case h.ref.Namespace == ledger.Live && h.ref == ledger.Ref{Namespace: other.ref.Namespace, Playbook: h.ref.Playbook, ID: other.ref.ID}:
			if h.published && other.published && !h.is(ledger.Erased) && !other.is(ledger.Erased) {
				w.fail(errVerdicts, "copies that name no playbook are heard as both %v and %v", h.ref, other.ref)
			}
		case first.Ledger.Parent != nil && first.Ledger.Parent.Key == h.key:
			if h.is(ledger.Erased) && !other.is(ledger.Erased) || h.is(ledger.Cancelled) && unfinished(other.head().Record) {
				w.fail(errLeftOver, "%v is %s, and its child %v is %s", h.ref, h.head().Ledger.Status, other.ref, other.head().Ledger.Status)
			}
		case first.Ledger.Supersedes != "" && first.Superseded() == h.ref:
			// One that ended with no verdict makes way for another.
			if unfinished(other.head().Record) || slices.ContainsFunc(other.records, func(r bus.Entry) bool { return r.Ledger.Status == ledger.Decided }) {
				successors++
			}
		}
	}
	if successors > 1 {
		w.fail(errVerdicts, "%v has %d successors", h.ref, successors)
	}
}

// checkChange plays a payer, who adds up the change of a verdict and of each before it.
func (w *world) checkChange(h *history) {
	verdictOf := func(ref ledger.Ref) (verdict ledger.Record) {
		for _, record := range cmp.Or(w.historyOf(ref.Key()), &history{}).records {
			if record.Ledger.Status == ledger.Decided {
				verdict = record.Record
			}
		}
		return verdict
	}
	last := verdictOf(h.ref)
	if h.ref.Namespace != ledger.Live || last.Ledger.Verdict == nil {
		return
	}
	owed := ledger.AmountsIn(last.Ledger.Verdict.Outputs, w.plot.book.Amounts())
	for verdict := last; verdict.Ledger.Verdict != nil; verdict = verdictOf(verdict.Superseded()) {
		owed = owed.Minus(verdict.Ledger.Difference)
	}
	for name, rest := range owed {
		if w.seen["amount settled"]++; rest != "0" {
			w.fail(errVerdicts, "the changes up to %v leave %s of its %s", h.ref, rest, name)
		}
	}
}
