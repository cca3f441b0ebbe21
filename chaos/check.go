//go:build linux

package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// breach is one way to break a promise. Its text is its row in the report.
type breach string

const (
	lost             breach = "cases lost"
	forked           breach = "cases forked"
	unreadable       breach = "cases with an unreadable record"
	twoVerdicts      breach = "cases with two verdicts"
	twoVerdictEvents breach = "cases with two verdict events"
	wrongEvents      breach = "cases with an event missing, repeated or unfounded"
	cancelledVerdict breach = "cancelled cases with a verdict"
	notErased        breach = "erased cases with anything left or revived"
	wrongEnd         breach = "cases that ended otherwise than planned"
	badArchive       breach = "archives missing, unfinished or unlike the log"
	vanished         breach = "messages changed or gone unasked"
	stuck            breach = "queues that never emptied"
	undrained        breach = "workers that SIGTERM did not drain"
	crashed          breach = "processes that ended by themselves"
	manyLateCalls    breach = "too many calls begun after their step was committed"
	heardAgain       breach = "finished cases heard again"
	missedEvents     breach = "events that a subscriber missed, or got changed or out of order"
	slowRecovery     breach = "slow recoveries"
	slowTakeover     breach = "slow takeovers"
)

// findings holds, for each breach, the first detail about each thing that shows it.
type findings map[breach]map[string]string

func (f findings) add(b breach, subject, format string, args ...any) {
	if f[b] == nil {
		f[b] = map[string]string{}
	}
	f[b][subject] = cmp.Or(f[b][subject], fmt.Sprintf(format, args...))
}

func (r *report) check(trials []*trial, seen observed) {
	slices.SortFunc(r.harms, func(a, b harm) int { return a.began.Compare(b.began) })
	all := histories(seen, r.found)
	r.checkRecoveries(seen.waits, time.Now())
	r.checkSubscribers(seen.subscribers, seen.written)
	r.checkStreams(seen)
	r.checkCalls(all, seen.calls)
	r.checkStrays(all, seen.calls)
	secrets := secretsIn(seen)
	r.oldEvents = len(seen.oldEvents)
	r.ends = map[ledger.Status]int{}
	for _, t := range trials {
		c := caseCheck{trial: t, history: cmp.Or(all[t.key], &history{}), found: r.found, database: seen.rows != nil}
		delete(all, t.key)
		if c.erase != never {
			delete(all, ledger.LegalHoldRef(t.kind.name, t.key, 0).Key()) // Its tombstone lets the case go.
		}
		if len(c.records) == 0 {
			c.fail(lost, "it has no record (submission acknowledged: %t)", t.acknowledged.submitted)
			continue
		}
		c.checkChain()
		c.checkEnd()
		c.checkVerdict()
		c.checkEvents()
		if c.count(ledger.Erased) > 0 {
			c.checkErasure(secrets[t.secret()])
		} else {
			c.checkArchive()
		}
		r.tally(c, seen)
		r.children += c.checkChildren(all)
	}
	for key := range all {
		r.found.add(wrongEnd, key, "no such case was submitted")
	}
}

// checkStreams compares what is left with what was written.
func (r *report) checkStreams(seen observed) {
	left := map[place]message{}
	for _, m := range seen.left {
		left[m.place()] = m
	}
	for _, m := range seen.written {
		now, there := left[m.place()]
		delete(left, m.place())
		switch {
		case there && (now.subject != m.subject || !bytes.Equal(now.data, m.data)):
			r.found.add(vanished, fmt.Sprint(m.place()), "%s became %s", m.subject, now.subject)
		case !there && !seen.removed(m):
			r.found.add(vanished, fmt.Sprint(m.place()), "nobody deleted %s", m.subject)
		}
	}
	for at, m := range left {
		switch at.stream {
		case logStream, eventsStream:
			r.found.add(vanished, fmt.Sprint(at), "%s was not there when its sequence was read", m.subject)
		case submitStream:
			r.found.add(stuck, submitStream, "submission %d is still there", at.seq)
		}
	}
	for _, purge := range seen.purges {
		r.found.add(vanished, purge, "a purge can remove messages that the checker has not read")
	}
}

var secretPattern = regexp.MustCompile(`secret-[0-9a-f]{16}`)

// secretsIn maps each case's secret to a subject that holds it.
func secretsIn(seen observed) map[string]string {
	holders := map[string]string{}
	search := func(holder string, data []byte) {
		for _, secret := range secretPattern.FindAll(data, -1) {
			holders[string(secret)] = holder
		}
	}
	for _, m := range slices.Concat(seen.left, seen.oldEvents) {
		search(m.subject, m.data)
	}
	for key, row := range seen.rows {
		records, _ := unpack(row) // Its case's check says if it cannot be read.
		search("the database's row "+key, bytes.Join(records, nil))
	}
	return holders
}

type caseCheck struct {
	*trial
	*history
	found findings
	// database is set if finished cases leave the log for one.
	database bool
}

func (c caseCheck) fail(b breach, format string, args ...any) {
	c.found.add(b, c.key, "(%s) %s", c.kind.name, fmt.Sprintf(format, args...))
}

func (c caseCheck) last() storedRecord { return c.records[len(c.records)-1] }

func (c caseCheck) checkChain() {
	var previous string
	for n, record := range c.records {
		switch {
		case record.N != n:
			c.fail(forked, "record %d stands where record %d should, at sequence %d", record.N, n, record.message.seq)
		case record.Prev != previous:
			c.fail(forked, "record %d does not follow from the one before", n)
		}
		previous = ledger.Hash(record.message.data)
	}
}

// checkEnd allows for an act that was stored although its user never heard so.
func (c caseCheck) checkEnd() {
	var amendments []string
	for _, record := range c.records {
		if record.Turn.Task.Step == ledger.StepAmend && record.Case != nil {
			amendments = append(amendments, fmt.Sprint(record.Case.Facts["order_id"]))
		}
	}
	for _, order := range c.acknowledged.amendments {
		if !slices.Contains(amendments, order) {
			c.fail(lost, "the acknowledged amendment %s is not in the log", order)
		}
	}
	want := c.kind.ends
	switch {
	case c.erase != never:
		want = ledger.Erased
	case c.cancel != never && c.count(ledger.Decided) == 0:
		want = ledger.Cancelled
	case c.kind.blocked && !c.amend:
		want = ledger.NeedsInfo
	}
	switch end := c.last().Ledger; {
	case end.Status == ledger.Running:
		c.fail(lost, "record %d still waits for %v", c.last().N, end.Pending)
	case end.Status != want:
		c.fail(wrongEnd, "it is %s, not %s: %v", end.Status, want, end.Reasons)
	case len(amendments) > 1:
		c.fail(wrongEnd, "one block was amended %d times", len(amendments))
	}
}

func (c caseCheck) checkVerdict() {
	verdicts, events := c.count(ledger.Decided), len(c.published(ledger.EventVerdict))
	if verdicts > 1 {
		c.fail(twoVerdicts, "%d records decide it", verdicts)
	}
	if events > 1 {
		c.fail(twoVerdictEvents, "%d were published", events)
	}
	if verdicts == 1 && events == 0 && c.count(ledger.Erased) == 0 {
		c.fail(wrongEvents, "it is decided and has no verdict event")
	}
	if (c.acknowledged.cancelled || c.count(ledger.Cancelled) > 0) && verdicts+events > 0 {
		c.fail(cancelledVerdict, "%d verdicts and %d verdict events", verdicts, events)
	}
}

// checkEvents pairs the events with the records that call for them.
func (c caseCheck) checkEvents() {
	erased := c.count(ledger.Erased) > 0
	owed := map[string]storedRecord{}
	for _, record := range c.records {
		for _, event := range record.Events {
			owed[string(event)+" "+strconv.Itoa(record.N)] = record
		}
	}
	for _, m := range c.events {
		at := parseSubject(m.subject)
		if (erased || c.impostor) && at.event == string(ledger.EventRejected) {
			continue // A copy of the submission came after the erasure, or had other content.
		}
		name := at.event + " " + at.n
		record, founded := owed[name]
		delete(owed, name)
		var body struct {
			ID         string `json:"id"`
			RecordHash string `json:"record_hash"`
		}
		switch err := json.Unmarshal(m.data, &body); {
		case !founded:
			c.fail(wrongEvents, "event %s is repeated or has no record", name)
		case err != nil || body.ID != record.ID || at.event != string(ledger.EventStop) && body.RecordHash != record.Hash:
			c.fail(wrongEvents, "event %s does not match its record", name)
		}
	}
	if c.acknowledged.impostor && !erased && c.last().Ledger.Parent == nil && len(c.published(ledger.EventRejected)) == 0 {
		c.fail(wrongEvents, "other content under its id was never rejected")
	}
	for name := range owed {
		if !erased || strings.HasPrefix(name, string(ledger.EventErased)) {
			c.fail(wrongEvents, "event %s was never published", name)
		}
	}
	for _, m := range c.events {
		if !erased && !slices.ContainsFunc(c.left, func(left message) bool { return left.place() == m.place() && bytes.Equal(left.data, m.data) }) {
			c.fail(wrongEvents, "%s was deleted", m.subject)
		}
	}
}

// checkErasure is given the subject of a message that still holds the case's text, if there is one.
func (c caseCheck) checkErasure(holder string) {
	tombstone := c.last()
	if tombstone.Ledger.Status != ledger.Erased || c.count(ledger.Erased) > 1 {
		c.fail(notErased, "record %d follows the tombstone", tombstone.N)
	}
	if holder != "" {
		c.fail(notErased, "%s holds its text", holder)
	}
	kept := c.database && holds(c.row, []storedRecord{tombstone})
	for _, m := range c.left {
		switch at := parseSubject(m.subject); {
		case m.place() == tombstone.message.place() && !c.database:
			kept = true
		case at.family != "erased" && at.event != string(ledger.EventRejected) && at.event != string(ledger.EventErased):
			c.fail(notErased, "%s is left", m.subject)
		}
	}
	if !kept {
		c.fail(notErased, "its tombstone is gone, so its id is free")
	}
	for _, m := range c.events {
		at := parseSubject(m.subject)
		if slices.ContainsFunc(c.burials, func(burial message) bool {
			buried := parseSubject(burial.subject)
			return burial.seq < m.seq && buried.event == at.event && buried.n == at.n
		}) {
			c.fail(notErased, "%s was published after its erasure", m.subject)
		}
	}
}

func (c caseCheck) checkArchive() {
	var left []message
	for _, m := range c.left {
		if parseSubject(m.subject).family == "log" {
			left = append(left, m)
		}
	}
	if !c.last().Ledger.Status.Final() {
		written := slices.CompactFunc(slices.Clone(c.records), func(a, b storedRecord) bool { return a.message.seq == b.message.seq })
		if len(c.archives) > 0 || c.row != nil || len(left) != len(written) {
			c.fail(lost, "it is unfinished, with %d archives and %d of %d messages left", len(c.archives), len(left), len(written))
		}
		return
	}
	switch {
	case c.database && len(c.archives)+len(left) > 0:
		c.fail(badArchive, "%d of its messages are left in the log", len(left))
	case c.database && !holds(c.row, c.records):
		c.fail(badArchive, "its row of %d bytes is not the %d records that were written", len(c.row), len(c.records))
	case c.database:
	case len(c.archives) != 1 || len(left) != 2 || left[0].seq != c.records[0].message.seq || left[1].seq != c.archives[0].seq:
		c.fail(badArchive, "%d archives were written and %d messages are left", len(c.archives), len(left))
	case !holds(left[1].data, c.records):
		c.fail(badArchive, "it is not the %d records that were written", len(c.records))
	}
}

// holds reports whether an archive is those records, byte for byte.
func holds(archive []byte, records []storedRecord) bool {
	archived, err := unpack(archive)
	return err == nil && slices.EqualFunc(archived, records, func(data []byte, r storedRecord) bool { return bytes.Equal(data, r.message.data) })
}
