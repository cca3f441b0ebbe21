//go:build linux

package main

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// wait is the time that one piece of work took: a submission to be stored, a step to be committed, an event to be published.
type wait struct {
	key, what string
	from      time.Time
	// by is the message that ended it. There is none while it lasts.
	by *message
}

// nextRecord is the name of the wait for a case's next record.
const nextRecord = "step"

// progress follows every wait, from what users and the witness tell it.
type progress struct {
	mu   sync.Mutex
	open map[string]map[string]wait
	over []wait
	// stored, finished and published keep a wait from opening after its end, as the two streams are read apart.
	stored, finished, published map[string]bool
}

func newProgress() *progress {
	return &progress{open: map[string]map[string]wait{}, stored: map[string]bool{}, finished: map[string]bool{}, published: map[string]bool{}}
}

func (p *progress) begin(key, name, what string, from time.Time) {
	if p.open[key] == nil {
		p.open[key] = map[string]wait{}
	}
	if _, begun := p.open[key][name]; !begun {
		p.open[key][name] = wait{key: key, what: what, from: from}
	}
}

func (p *progress) end(key, name string, by *message) {
	if w, waits := p.open[key][name]; waits {
		w.by = by
		p.over = append(p.over, w)
		if delete(p.open[key], name); len(p.open[key]) == 0 {
			delete(p.open, key)
		}
	}
}

func (p *progress) submitting(key string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.stored[key] {
		p.begin(key, nextRecord, "intake", time.Now())
	}
}

func (p *progress) saw(m message) {
	p.mu.Lock()
	defer p.mu.Unlock()
	at, record := parseSubject(m.subject), m.record
	if at.event != "" {
		p.published[at.key+at.event+at.n] = true
		p.end(at.key, at.event+at.n, &m)
	}
	if record == nil || p.finished[at.key] || record.Turn.Failure != nil && record.Turn.Failure.Kind == ledger.Deferred {
		return
	}
	// A server's clock may be ahead.
	from := m.at
	if from.After(m.read) {
		from = m.read
	}
	p.stored[at.key], p.finished[at.key] = true, record.Ledger.Status.Final()
	p.end(at.key, nextRecord, &m)
	if record.Ledger.Status == ledger.Running && len(record.Ledger.Pending) > 0 {
		p.begin(at.key, nextRecord, string(record.Ledger.Pending[0].Role), from)
	}
	for _, child := range record.Ledger.Kin {
		if !p.stored[child] {
			p.begin(child, nextRecord, "opening", from)
		}
	}
	for _, event := range record.Events {
		if name := string(event) + at.n; !p.published[at.key+name] {
			p.begin(at.key, name, "event", from)
		}
	}
}

// cases counts those that wait for anything.
func (p *progress) cases() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.open)
}

// waitingSince reports whether anything has been waiting since before a time.
func (p *progress) waitingSince(at time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, waits := range p.open {
		for _, w := range waits {
			if w.from.Before(at) {
				return true
			}
		}
	}
	return false
}

func (p *progress) waits() []wait {
	p.mu.Lock()
	defer p.mu.Unlock()
	all := slices.Clone(p.over)
	for _, waits := range p.open {
		for _, w := range waits {
			all = append(all, w)
		}
	}
	return all
}

// recovery is the time from a fault's end until all the work that was waiting then had moved on.
type recovery struct {
	took time.Duration
	// unhindered is the longest stretch of that in which no fault was in force.
	unhindered time.Duration
}

func (r *report) checkRecoveries(waits []wait, end time.Time) {
	ends := make([]time.Time, len(waits))
	for i, w := range waits {
		if ends[i] = end; w.by != nil {
			ends[i] = r.timeOf(*w.by)
		}
	}
	r.recoveries = map[*fault][]recovery{}
	for _, h := range r.harms {
		resumed, last := h.ended, wait{}
		for i, w := range waits {
			if w.from.Before(h.ended) && ends[i].After(resumed) {
				resumed, last = ends[i], w
			}
		}
		took := recovery{resumed.Sub(h.ended), r.unhindered(h.ended, resumed)}
		r.recoveries[h.fault] = append(r.recoveries[h.fault], took)
		if took.unhindered > r.resumeLimit {
			r.found.add(slowRecovery, fmt.Sprint(h.ended.Format(stamp), " ", h.name), "%s waited for %s from %s to %s, with no fault for %s",
				last.key, last.what, last.from.Format(stamp), resumed.Format(stamp), took.unhindered.Round(time.Millisecond))
		}
	}
}

// unhindered is the longest stretch between two times with no fault in force. A wrong clock is no excuse. The harms are in order.
func (r *report) unhindered(from, to time.Time) (longest time.Duration) {
	for _, h := range r.harms {
		if h.deck != clocks && h.ended.After(from) && h.began.Before(to) {
			longest, from = max(longest, h.began.Sub(from)), h.ended
		}
	}
	return max(longest, to.Sub(from))
}

// timeOf is when a message was stored. While a server's clock is wrong, it is when the witness read it, which is later.
func (r *report) timeOf(m message) time.Time {
	for _, h := range r.harms {
		if h.fault == serverSkew && m.at.After(h.began.Add(-mostServerSkew)) && m.at.Before(h.ended.Add(mostServerSkew)) {
			if latest := m.at.Add(mostServerSkew); latest.Before(m.read) {
				return latest
			}
			return m.read
		}
	}
	return m.at
}
