package bus

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// A task that waits for a daily budget leaves its queue, where it would count against the consumer's limit on
// unacknowledged messages and in the end stop other playbooks. It waits in a line, which is a subject of the first
// log stream that no consumer takes: gavel.seat.0.waiting.<playbook>.<version>.<priority>.line.

const (
	linePrefix = "gavel.seat.0.waiting."
	// readByBackup marks the seat of a task that has left its line.
	readByBackup = "woken"
	wokenFilter  = "gavel.seat.*.*.*.*." + readByBackup
)

// Waiter is a task in a line. It holds no case text.
type Waiter struct {
	Format   int         `json:"format"`
	Key      string      `json:"key"`
	Task     ledger.Task `json:"task"`
	Priority int         `json:"priority"`
	// From is the sequence of the message that brought the task. It makes a repeat of this waiter wake only once.
	From uint64 `json:"from"`
	// Need is the most that the step can use, and Limit the ceiling that it did not fit.
	Need  ledger.Usage `json:"need"`
	Limit string       `json:"limit"`
}

// Line is the waiting tasks of one playbook version and priority.
type Line struct {
	Playbook, Version string
	Tasks             int
	subject           string
}

// Wait is what one playbook has waiting for its daily budget.
type Wait struct {
	Playbook string
	Tasks    int
	// Limit is the ceiling that the oldest task did not fit, such as "500 calls".
	Limit string
	Since time.Time
}

// SetAside puts a task in its line. The caller then acknowledges the delivery.
func (b *Bus) SetAside(ctx context.Context, d Delivery, need ledger.Usage, limit string) error {
	priority := d.From.Ledger.Urgency()
	body, err := json.Marshal(Waiter{ledger.Format, d.From.Key, d.Task, priority, d.seq, need, limit})
	if err == nil {
		subject := fmt.Sprintf("%s%s.%s.%d.line", linePrefix, d.From.Playbook, d.From.PlaybookVersion, priority)
		_, err = b.broker.Append(ctx, logStreamName(0), &Message{Subject: subject, Data: body}, "", 0)
	}
	return err
}

// Lines lists those that hold a task, the most urgent first.
func (b *Bus) Lines(ctx context.Context) ([]Line, error) {
	counts, err := b.broker.Count(ctx, logStreamName(0), linePrefix+"*.*.*.line")
	priorityOf := func(subject string) string { return strings.Split(subject, ".")[6] }
	var lines []Line
	for _, subject := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(priorityOf(a), priorityOf(b)), cmp.Compare(a, b))
	}) {
		tokens := strings.Split(subject, ".")
		lines = append(lines, Line{Playbook: tokens[4], Version: tokens[5], Tasks: counts[subject], subject: subject})
	}
	return lines, err
}

func (b *Bus) firstIn(ctx context.Context, line Line) (w Waiter, msg *Message, err error) {
	if msg, err = b.broker.Next(ctx, logStreamName(0), line.subject, 1); err == nil {
		err = json.Unmarshal(msg.Data, &w)
	}
	if err == nil && w.Format > ledger.Format {
		err = fmt.Errorf("the waiting task has format %d and this Gavel reads up to %d: upgrade Gavel", w.Format, ledger.Format)
	}
	return w, msg, err
}

// Wake queues a line's tasks again, in order, for as long as admit agrees. Several processes may do so at once.
func (b *Bus) Wake(ctx context.Context, line Line, admit func(Waiter) bool) error {
	for range line.Tasks {
		w, msg, err := b.firstIn(ctx, line)
		if errors.Is(err, ErrNotFound) || err == nil && !admit(w) {
			return nil
		}
		if err != nil {
			return err
		}
		seat := fmt.Sprintf("%s%d-%d-%d.%s%s.%s", seatPrefix(w.Key), w.Task.Queued, w.Task.Serial, w.From, w.Task.Role, mark(w.Priority), readByBackup)
		lane, err := b.broker.OpenLane(ctx, line.Playbook, w.Priority)
		if seat = inLane(seat, lane); err == nil {
			err = b.publishOnce(ctx, b.logOf(w.Key), &Message{Subject: seat, Data: msg.Data}, seat, 0)
		}
		if err != nil {
			return err
		}
		// A crash here leaves the task in line, and the seat's subject refuses a second copy.
		if err := b.broker.Remove(ctx, logStreamName(0), msg.Sequence, false); err != nil {
			return err
		}
	}
	return nil
}

// Waits reports on each playbook that has tasks waiting for its daily budget, in order of name.
func (b *Bus) Waits(ctx context.Context) ([]Wait, error) {
	lines, err := b.Lines(ctx)
	if err != nil {
		return nil, err
	}
	waits := map[string]Wait{}
	for _, line := range lines {
		first, msg, err := b.firstIn(ctx, line)
		if errors.Is(err, ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		wait := waits[line.Playbook]
		if wait.Tasks == 0 || msg.Time.Before(wait.Since) {
			wait.Playbook, wait.Limit, wait.Since = line.Playbook, first.Limit, msg.Time
		}
		wait.Tasks += line.Tasks
		waits[line.Playbook] = wait
	}
	return slices.SortedFunc(maps.Values(waits), func(a, b Wait) int { return cmp.Compare(a.Playbook, b.Playbook) }), nil
}

// String says why the tasks wait, and until when.
func (w Wait) String() string {
	return fmt.Sprintf("playbook %s has spent its daily budget of %s; steps waiting for 00:00 UTC or a higher budget.day: %d", w.Playbook, w.Limit, w.Tasks)
}

// restoreWoken stores a seat that was too late for the log's snapshot, while its waiter may have been removed
// from under it. One whose first delivery is later than the snapshot too is left to the record that queues it.
func (x *restoration) restoreWoken(ctx context.Context, c closing, last uint64) error {
	var w Waiter
	if err := json.Unmarshal(c.Data, &w); err != nil || c.Seq <= last || w.From > last {
		return err
	}
	_, err := x.js.Publish(ctx, c.Subject, c.Data)
	return classify(err)
}
