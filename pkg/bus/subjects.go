package bus

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

// A log subject is gavel.log.<partition>.<case key>.<n>.<next>.<reader>, and a
// seat's is gavel.seat.<partition>.<case key>.<n>-<serial>.<role>.none. They have
// the same shape, so that one filter gives a role both. A role and the outbox's token carry a priority's mark.

// partitions is fixed for ever: a case's partition follows from its key.
const partitions = 64

// What comes next, where it is not a role.
const (
	nextWait     = "wait"
	nextDone     = "done"
	nextArchived = "archived"
	nextErased   = "erased"
)

// Who else must read a record.
const (
	readByOutbox = "out" // and by the index
	readByIndex  = "index"
	readByNone   = "none"
)

const (
	submitSubject = "gavel.submit"
	// shutSubject is what the submit stream listens on while producers are turned away.
	shutSubject = "gavel.shut"
)

func partitionOf(key string) int {
	first, _ := strconv.ParseUint(key[:2], 16, 8) // Keys are hexadecimal.
	return int(first) % partitions
}

func casePrefix(key string) string {
	return "gavel.log." + strconv.Itoa(partitionOf(key)) + "." + key + "."
}

// caseFilter matches a case's whole log. On a cluster, compare-and-set holds only
// if every writer spells this alike, so it is built nowhere else.
func caseFilter(key string) string { return casePrefix(key) + ">" }

func recordFilter(key string, n int) string { return casePrefix(key) + strconv.Itoa(n) + ".>" }

func logSubject(key string, n int, next, reader string) string {
	return casePrefix(key) + strconv.Itoa(n) + "." + next + "." + reader
}

// recordSubject addresses a record to the first task that it queues. The outbox queues any others.
func recordSubject(key string, record ledger.Record) string {
	queued, status := record.Queued(), record.Ledger.Status
	next := nextWait
	switch {
	case len(queued) > 0:
		next = string(queued[0].Role) + mark(record.Ledger.Urgency())
	case status == ledger.Erased:
		next = nextErased
	case status.Final():
		next = nextDone
	}
	return logSubject(key, record.N, next, readerOf(record))
}

func readerOf(record ledger.Record) string {
	switch {
	case record.HasEffects():
		return readByOutbox + mark(record.Ledger.Urgency())
	case record.Turn.Task.Role == "":
		// Someone opened or reopened the case.
		return readByIndex
	case record.Turn.Gate != nil && len(record.Ledger.Extracts) > 0 && record.Ledger.Timing != ledger.Timing{}:
		// The extracted facts may have moved its deadline.
		return readByIndex
	}
	return readByNone
}

func seatPrefix(key string) string { return fmt.Sprintf("gavel.seat.%d.%s.", partitionOf(key), key) }

func seatSubject(key string, task ledger.Task, priority int) string {
	return seatPrefix(key) + fmt.Sprintf("%d-%d.%s%s.%s", task.Queued, task.Serial, task.Role, mark(priority), readByNone)
}

func nextFilter(next string) string     { return "gavel.*.*.*.*." + next + ".*" }
func readerFilter(reader string) string { return "gavel.log.*.*.*.*." + reader }

// indexFilters match what the index reads.
func indexFilters() []string {
	filters := []string{readerFilter(readByIndex)}
	for priority := ledger.MostUrgent; priority <= ledger.LeastUrgent; priority++ {
		filters = append(filters, outboxQueue.at(priority).Filter)
	}
	return filters
}

// address is a parsed log or seat subject.
type address struct {
	seat      bool
	key, next string
}

func parseAddress(subject string) (address, error) {
	tokens := strings.Split(subject, ".")
	if len(tokens) != 7 || len(tokens[3]) != len(ledger.Ref{}.Key()) {
		return address{}, fmt.Errorf("%q is not a subject of the log", subject)
	}
	return address{seat: tokens[1] == "seat", key: tokens[3], next: tokens[5]}, nil
}

// eventTail is what follows gavel.events. in an event's subject, and gavel.erased. in its tombstone's.
func eventTail(event ledger.EventType, playbook, key, last string) string {
	return string(event) + "." + playbook + "." + key + "." + last
}

func settledSubject(key string) string { return "gavel.settled." + key }
