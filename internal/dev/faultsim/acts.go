package faultsim

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// act is something that a person does. To simulate another, add it to acts.
type act struct {
	name string
	// fits says which cases it is tried on. They may have moved on by the time that it reads them.
	fits func(head ledger.Record) bool
	// weight is how often it is chosen, among those that fit.
	weight int
	// appends says that it stores one record in its case if it succeeds, and none if it is refused.
	appends bool
	do      func(ctx context.Context, p person) error
}

// person acts on one case.
type person struct {
	*client.Client
	ledger.Ref
	process *process
	// name is nobody else's.
	name string
}

func (p person) act() ledger.Act { return ledger.Act{By: p.name} }

func is(statuses ...ledger.Status) func(ledger.Record) bool {
	return func(head ledger.Record) bool { return slices.Contains(statuses, head.Ledger.Status) }
}

// topmost narrows a test to live cases that have no parent.
func topmost(fits func(ledger.Record) bool) func(ledger.Record) bool {
	return func(head ledger.Record) bool { return head.Namespace == ledger.Live && fits(head) }
}

func always(ledger.Record) bool { return true }

func unfinished(head ledger.Record) bool { return !head.Ledger.Status.Final() }

func errOf[T any](_ T, err error) error { return err }

// kettle is the case of every schedule. Unless it is whole, the gate blocks it.
func (p person) kettle(whole bool) ledger.Case {
	c := testbed.Kettle(p.ID)
	if c.Playbook = p.Playbook; !whole {
		delete(c.Facts, "order_id")
	}
	return c
}

// publish sends a case to the intake, naming no playbook.
func publish(ctx context.Context, p person) error {
	c := p.kettle(true)
	c.Playbook = ""
	data, _ := json.Marshal(c) // Text and numbers.
	return errOf(p.process.Append(ctx, "GAVEL_SUBMIT", &bus.Message{Subject: "gavel.submit", Data: data}, "", 0))
}

func review(resolution ledger.Resolution) func(context.Context, person) error {
	return func(ctx context.Context, p person) error {
		signed := resolution
		signed.By, signed.Reason = p.name, "Seen to from "+p.process.name
		return errOf(p.Review(ctx, p.Playbook, p.ID, signed))
	}
}

var publication = &act{name: "publish", do: publish}

// waking stands for the loop that every worker runs.
var waking = &act{name: "wake", do: func(ctx context.Context, p person) error { return worker.WakeOnce(ctx, p.process.bus) }}

// submissions begin a schedule.
var submissions = []*act{
	{name: "submit", do: func(ctx context.Context, p person) error { return errOf(p.Submit(ctx, p.kettle(true))) }},
	{name: "submit in part", do: func(ctx context.Context, p person) error { return errOf(p.Submit(ctx, p.kettle(false))) }},
	publication,
}

var acts = []*act{
	{name: "amend", fits: topmost(is(ledger.NeedsInfo)), weight: 12, appends: true, do: func(ctx context.Context, p person) error {
		return errOf(p.Amend(ctx, p.Playbook, p.ID, ledger.Amendment{Facts: map[string]any{"order_id": "A-7", "address": "1 Road"}}, p.act()))
	}},
	{name: "resubmit", fits: topmost(is(ledger.NeedsInfo)), weight: 6, do: func(ctx context.Context, p person) error {
		c := p.kettle(true)
		c.Facts["address"] = "2 Road"
		return errOf(p.Submit(ctx, c))
	}},
	{name: "uphold", fits: is(ledger.NeedsReview), weight: 4, appends: true, do: review(ledger.Resolution{Action: ledger.Uphold})},
	{name: "override", fits: is(ledger.NeedsReview), weight: 8, appends: true, do: review(ledger.Resolution{Action: ledger.Override, Outcome: "replace", Decision: "Replace it."})},
	{name: "approve", fits: func(head ledger.Record) bool { return head.Ledger.Approval != nil && unfinished(head) }, weight: 12, appends: true, do: func(ctx context.Context, p person) error {
		p.name = "ana" // She tries from many processes, and must count once.
		return review(ledger.Resolution{Action: ledger.Uphold})(ctx, p)
	}},
	{name: "appeal", fits: topmost(is(ledger.Decided)), weight: 1, do: func(ctx context.Context, p person) error {
		return errOf(p.Appeal(ctx, p.Playbook, p.ID, ledger.Appeal{Act: ledger.Act{By: p.name, Reason: "It never fell."}}))
	}},
	{name: "correct", fits: topmost(is(ledger.Decided)), weight: 2, do: func(ctx context.Context, p person) error {
		return errOf(p.Correct(ctx, p.Playbook, p.ID, ledger.Correction{Act: ledger.Act{By: p.name, Reason: "It never fell."}, Outcome: "replace", Decision: "Send another."}))
	}},
	{name: "correct the amount", fits: topmost(func(head ledger.Record) bool { return head.Ledger.Difference != nil }), weight: 10, do: func(ctx context.Context, p person) error {
		// Each person gives another amount, and names the first case whatever has superseded it.
		amount := map[string]any{"amount": fmt.Sprint("0.", crc32.ChecksumIEEE([]byte(p.name)))}
		return errOf(p.Correct(ctx, p.Playbook, firstID, ledger.Correction{Act: ledger.Act{By: p.name, Reason: "Too much."}, Outcome: "replace", Outputs: amount}))
	}},
	{name: "ask", fits: topmost(is(ledger.NeedsReview)), weight: 2, appends: true, do: review(ledger.Resolution{Action: ledger.Ask, Missing: []string{"address"}})},
	{name: "retry", fits: func(head ledger.Record) bool { return head.Ledger.Retryable() }, weight: 12, appends: true, do: func(ctx context.Context, p person) error {
		return errOf(p.Retry(ctx, p.Playbook, p.ID, p.act()))
	}},
	{name: "cancel", fits: unfinished, weight: 1, appends: true, do: func(ctx context.Context, p person) error {
		return errOf(p.Cancel(ctx, p.Playbook, p.ID, p.act()))
	}},
	{name: "erase", fits: topmost(always), weight: 1, do: func(ctx context.Context, p person) error { return p.Erase(ctx, p.Playbook, p.ID) }},
	{name: "publish again", fits: topmost(always), weight: 1, do: publish},
	{name: "submit again", fits: topmost(is(ledger.Decided, ledger.Cancelled)), weight: 2, do: func(ctx context.Context, p person) error {
		c := p.kettle(true)
		c.Facts["address"] = "2 Road"
		return errOf(p.Submit(ctx, c))
	}},
	{name: "supersede", fits: topmost(func(head ledger.Record) bool { return head.Ledger.Status == ledger.Decided && head.ID == firstID }), weight: 2, do: func(ctx context.Context, p person) error {
		c := p.kettle(true)
		c.ID, c.Supersedes = p.name, p.ID
		return errOf(p.Submit(ctx, c))
	}},
}

const (
	firstID = "k"
	// sureWeight is the weight of fitting acts from which one is certain to be tried.
	sureWeight = 20
)

// begin starts an act on a case or, given none, on the schedule's first.
func (w *world) begin(what *act, target *history) {
	p := person{process: w.newProcess("person"), Ref: ledger.Ref{Namespace: ledger.Live, Playbook: w.plot.book.Name, ID: firstID}}
	if target != nil {
		p.Ref = target.ref
	}
	p.name, p.Client = p.process.name, client.New(p.process.bus).In(p.Namespace)
	w.people = append(w.people, p.process)
	w.tell("%s will %s: %v", p.name, what.name, p.Ref)
	w.spawn(p.process.ctx, &actor{name: what.name, of: p.process, act: what, target: target}, func(ctx context.Context) error { return what.do(ctx, p) })
}

// someoneActs may start an act that fits some case, and often a rival's too. The more weight fits, the likelier it is.
func (w *world) someoneActs() {
	if w.actsLeft == 0 || len(w.cases) == 0 {
		return
	}
	target := pick(w, w.cases)
	var fitting []*act
	for _, a := range acts {
		// A case that was erased before it could be opened has no id.
		if target.ref.ID != "" && a.fits(target.head().Record) {
			fitting = append(fitting, slices.Repeat([]*act{a}, a.weight)...)
		}
	}
	if !w.chance(float64(len(fitting)) / sureWeight) {
		return
	}
	w.actsLeft--
	first := pick(w, fitting)
	w.begin(first, target)
	if w.chance(0.5) {
		w.begin(pick(w, []*act{first, pick(w, fitting)}), target)
	}
}
