//go:build linux

package main

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/gavel/gavel/pkg/ledger"
)

// observed is all that the checker goes by.
type observed struct {
	// written is every message that the log and the events ever held, in each stream's order.
	written []message
	// left is every message of every stream at the end.
	left    []message
	deleted map[place]time.Time
	purged  map[string]uint64
	purges  []string
	// rows and oldEvents are what the database holds. rows is nil if there is none.
	rows        map[string][]byte
	oldEvents   []message
	calls       []call
	waits       []wait
	subscribers []*subscriber
}

// removed reports whether anyone asked for a message to be removed.
func (o observed) removed(m message) bool {
	at, deleted := parseSubject(m.subject), !o.deleted[m.place()].IsZero()
	if m.stream == eventsStream {
		return deleted || m.seq <= o.purged[""]
	}
	return deleted || at.family == "log" && m.seq <= o.purged[at.key]
}

// address is what a subject says. The checker reads subjects by itself, so as not to share a mistake with Gavel.
type address struct {
	// family is log, seat, events or erased.
	family, key string
	// next is what follows a record, and event an event's type.
	next, event string
	n           string
}

func parseSubject(subject string) address {
	switch tokens := strings.Split(subject, "."); {
	case tokens[0] != "gavel":
	case len(tokens) == 7:
		return address{family: tokens[1], key: tokens[3], n: tokens[4], next: tokens[5]}
	case len(tokens) == 6:
		return address{family: tokens[1], event: tokens[2], key: tokens[4], n: tokens[5]}
	}
	return address{}
}

func (a address) isArchive() bool { return a.family == "log" && a.next == "archived" }
func (a address) isRecord() bool  { return a.family == "log" && !a.isArchive() }

type storedRecord struct {
	*ledger.Record
	message message
}

// history is all that was ever stored for one case, and what is left of it.
type history struct {
	records, strays  []storedRecord
	archives, events []message
	// burials are the markers of erased events.
	burials []message
	// left includes its events in the database, and row is its records there.
	left []message
	row  []byte
}

func histories(seen observed, found findings) map[string]*history {
	all := map[string]*history{}
	of := func(key string) *history {
		if all[key] == nil {
			all[key] = &history{}
		}
		return all[key]
	}
	for _, m := range seen.written {
		switch at := parseSubject(m.subject); {
		case at.isArchive():
			of(at.key).archives = append(of(at.key).archives, m)
		case at.isRecord():
			h := of(at.key)
			for _, m.data = range m.lines() {
				switch record, err := ledger.DecodeRecord(m.data); {
				case err != nil:
					found.add(unreadable, at.key, "sequence %d: %v", m.seq, err)
				case seen.rows != nil && h.isStray(&record, seen.removed):
					h.strays = append(h.strays, storedRecord{&record, m})
				default:
					h.records = append(h.records, storedRecord{&record, m})
				}
			}
		case at.family == "events":
			of(at.key).events = append(of(at.key).events, m)
		case at.family == "erased":
			of(at.key).burials = append(of(at.key).burials, m)
		}
	}
	for key, row := range seen.rows {
		of(key).row = row
	}
	for _, m := range slices.Concat(seen.left, seen.oldEvents) {
		if key := parseSubject(m.subject).key; key != "" {
			of(key).left = append(of(key).left, m)
		}
	}
	return all
}

// count is how many records leave the case in a status.
func (h *history) count(status ledger.Status) (times int) {
	for _, record := range h.records {
		if record.Ledger.Status == status {
			times++
		}
	}
	return times
}

func (h *history) published(event ledger.EventType) []message {
	var matching []message
	for _, m := range h.events {
		if parseSubject(m.subject).event == string(event) {
			matching = append(matching, m)
		}
	}
	return matching
}

var unpacker, _ = zstd.NewReader(nil) // It fails only for bad options.

// unpack returns the stored bytes of each record in an archive.
func unpack(archive []byte) ([][]byte, error) {
	if len(archive) == 0 || archive[0] != 1 {
		return nil, errors.New("unknown archive format")
	}
	lines, err := unpacker.DecodeAll(archive[1:], nil)
	return bytes.Split(lines, []byte("\n")), err
}
