//go:build linux

package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

// A case that has moved to the database leaves its id free in the log. A submission or a late
// write can then store a first record again. That is a stray: it must go, and cause nothing.

// isStray reports whether a record comes after the case has left the log, and is not its erasure.
func (h *history) isStray(record *ledger.Record, removed func(message) bool) bool {
	if slices.ContainsFunc(h.strays, func(stray storedRecord) bool { return stray.Hash == record.Prev }) &&
		!slices.ContainsFunc(h.records, func(own storedRecord) bool { return own.Hash == record.Prev }) {
		return true
	}
	if len(h.records) == 0 {
		return false
	}
	last := h.records[len(h.records)-1]
	erasedAgain := last.Ledger.Status == ledger.Erased && record.Ledger.Status == ledger.Erased
	return last.Ledger.Status.Final() && removed(last.message) && (record.N == 0 || erasedAgain)
}

// checkStrays leaves events to checkEvents, for which no stray is a reason.
func (r *report) checkStrays(all map[string]*history, calls []call) {
	for key, h := range all {
		r.strays += len(h.strays)
		for _, stray := range h.strays {
			gated := stray.N == 1 && stray.Turn.Task.Role == ledger.Gate && len(stray.Events) == 0
			if stray.N > 0 && !gated && stray.Ledger.Status != ledger.Erased {
				r.found.add(heardAgain, key, "a resubmission got as far as record %d, at sequence %d", stray.N, stray.message.seq)
			}
		}
	}
	for _, c := range calls {
		key, serial, _ := strings.Cut(strings.Split(c.step, ".")[0], "-")
		h := all[key]
		if h == nil || len(h.strays) == 0 || c.began.Before(h.strays[0].message.at) {
			continue
		}
		// A worker that was away while the step was committed may still come back with its call.
		ended := h.records[len(h.records)-1]
		if i := slices.IndexFunc(h.records, func(own storedRecord) bool { return strconv.Itoa(own.Turn.Task.Serial) == serial }); i >= 0 {
			ended = h.records[i]
		}
		at := r.timeOf(ended.message)
		away := slices.ContainsFunc(r.harms, func(f harm) bool {
			return f.victim == c.worker && f.deck != clocks && f.began.Before(at) && f.ended.Add(absence).After(c.began)
		})
		if !away && c.began.After(r.timeOf(h.strays[0].message)) && c.began.After(at) {
			r.found.add(heardAgain, key, "%s called the model for step %s after the id was submitted again", c.worker, c.step)
		}
	}
}
