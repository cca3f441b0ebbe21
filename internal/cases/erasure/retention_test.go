package erasure_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/cases/due"
	"github.com/gavel/gavel/internal/cases/erasure"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

const retained = testbed.Fees + "retention: {after: 1s}\naudit: {sample: 1}\n"

var counsel = ledger.Act{By: "ana", Reason: "Claim 26/114."}

type desk struct {
	*testbed.Bed
	t *testing.T
}

func newDesk(t *testing.T, yaml string) desk {
	t.Parallel()
	return desk{testbed.New(t, testbed.Options{Playbook: yaml}), t}
}

func successor(id, of string, daysLate int) ledger.Case {
	c := testbed.Fee(id, daysLate)
	c.Supersedes = of
	return c
}

func (d desk) index() *index.Index {
	x := must(index.Open(d.Ctx, "", d.Bus))
	d.t.Cleanup(func() { _ = x.Close() })
	must(0, x.Sync(d.Ctx))
	return x
}

func (d desk) awaitTime(id string) {
	d.Until("the time of "+id+" is up", func() bool { return must(d.Client.Keeping(d.Ctx, "fees", id)).Until.Before(time.Now()) })
}

func (d desk) sweep(dryRun bool) (erased []string) {
	must(erasure.Sweep(d.Ctx, d.Bus, d.index(), d.Book, dryRun, func(c erasure.Case) error {
		erased = append(erased, strings.TrimPrefix(c.Namespace+":"+c.ID, "live:"))
		return nil
	}))
	slices.Sort(erased)
	return erased
}

func (d desk) erased(id string) bool { return d.Ledger(id).Status == ledger.Erased }

func TestASweepErasesOnlyWhatIsFinishedOldAndNotHeld(t *testing.T) {
	d := newDesk(t, testbed.Fees+"audit: {sample: 1}\n")
	d.StartWorker(func(opts *worker.Options) { opts.ArchiveAfter = time.Nanosecond })
	for _, c := range []ledger.Case{
		testbed.Fee("plain", 1), testbed.Fee("open", 200), testbed.Fee("cancelled", 200), testbed.Fee("appealed", 9), successor("appeal", "appealed", 200),
		testbed.Fee("first", 9), successor("second", "first", 1), testbed.Fee("held-first", 9), successor("held-second", "held-first", 1), testbed.Fee("old", 9),
	} {
		d.Decide(c)
	}
	for _, id := range []string{"plain", "held-first"} {
		must(d.Client.In("trial").Submit(d.Ctx, testbed.Fee(id, 1)))
		must(d.Client.In("trial").Await(d.Ctx, "fees", id))
	}
	must(d.Client.Cancel(d.Ctx, "fees", "cancelled", counsel))
	must(d.Client.PlaceLegalHold(d.Ctx, "fees", "held-second", counsel))
	same(t, "without retention", d.sweep(false), "[]")

	// The active version's retention reaches the cases of earlier ones.
	d.Load(retained, nil)
	d.awaitTime("cancelled")
	const expired = "[cancelled first old plain second trial:plain]"
	same(t, "a dry run", d.sweep(true), expired)
	young := d.Decide(successor("young", "old", 1))
	same(t, "the time of a verdict that has a successor", must(d.Client.Keeping(d.Ctx, "fees", "old")).Until, young.At.Add(time.Second))
	must(d.Client.PlaceLegalHold(d.Ctx, "fees", "young", counsel))
	same(t, "the sweep", d.sweep(false), strings.Replace(expired, "old ", "", 1))
	same(t, "the next sweep", d.sweep(false), "[]")
	d.Verify("held-first")

	must(d.Client.LiftLegalHold(d.Ctx, "fees", "held-first", counsel))
	d.Verify("held-second")
	must(d.Client.Cancel(d.Ctx, "fees", "appeal", counsel))
	d.awaitTime("appeal")
	same(t, "once the hold and the appeal have ended", d.sweep(false), "[appeal appealed held-first held-second trial:held-first]")
	var left []string
	for row := range d.index().List(d.Ctx, index.Filter{}) {
		left = append(left, row.Namespace)
	}
	slices.Sort(left)
	same(t, "what is left beside open, old and young", left[3:], "[/legal-hold /sample /sample]")
}

func TestAnErasureSaysWhoAndWhyAndALegalHoldRefusesIt(t *testing.T) {
	d := newDesk(t, testbed.Fees)
	c := testbed.Fee("jo@example.com", 1)
	c.Metadata = map[string]any{"customer": "C-88"}
	other := c
	other.ID = "other"
	verdict := d.Decide(c)
	d.Decide(other)
	earlier := d.Events(ledger.EventVerdict)[0]

	for _, act := range []ledger.Act{{By: "ana"}, {Reason: "Why."}} {
		_, err := d.Client.PlaceLegalHold(d.Ctx, "fees", c.ID, act)
		same(t, "an unsigned hold", errors.Is(err, client.ErrRejected), true)
	}
	must(d.Client.PlaceLegalHold(d.Ctx, "fees", c.ID, counsel))
	must(d.Client.PlaceLegalHold(d.Ctx, "fees", c.ID, counsel))
	_, second := d.Client.PlaceLegalHold(d.Ctx, "fees", c.ID, ledger.Act{By: "ben", Reason: "Another matter."})
	_, byID := erasure.Run(d.Ctx, d.Bus, d.index(), erasure.Request{ID: c.ID}, func(erasure.Case) error { return nil })
	for _, err := range []error{second, byID, d.Client.Erase(d.Ctx, "fees", c.ID)} {
		if held, ok := errors.AsType[client.HeldError](err); !ok || held.Act != counsel {
			t.Errorf("under a hold, got %v", err)
		}
	}
	request := erasure.Request{Metadata: map[string]string{"customer": "C-88"}, Act: ledger.Act{By: "dpo", Reason: "Request 7."}}
	totals := must(erasure.Run(d.Ctx, d.Bus, d.index(), request, func(erasure.Case) error { return nil }))
	same(t, "by metadata", []any{totals.Cases, totals.Kept[0].ID, d.erased("other"), d.erased(c.ID)}, "[1 jo@example.com true false]")
	same(t, "the holds", len(must(erasure.LegalHolds(d.Ctx, d.Client, d.index(), ""))), 1)

	must(d.Client.LiftLegalHold(d.Ctx, "fees", c.ID, counsel))
	for range 2 {
		must(0, d.Client.EraseAs(d.Ctx, "fees", c.ID, request.Act))
	}
	_, err := d.Client.PlaceLegalHold(d.Ctx, "fees", c.ID, counsel)
	same(t, "a hold that comes too late", errors.Is(err, client.ErrWrongStatus), true)
	events := d.Events()
	last := events[len(events)-1]
	told := *testbed.Body[ledger.Result](d.Bed, last).Erasure
	same(t, "the events", []any{len(events), last.Type, told.Act, told.LastHash, strings.Contains(earlier.ID, told.Key)}, []any{2, "erased", request.Act, verdict.RecordHash, true})
	same(t, "the tombstone", *must(d.Client.Get(d.Ctx, "fees", c.ID)).Erasure, told)
	if body := string(last.Body); strings.Contains(body, "example.com") || strings.Contains(body, "C-88") || strings.Contains(body, "waive") {
		t.Errorf("the event keeps part of the case: %s", body)
	}
}

func TestOfASweepAndAHoldOrAnAppealOnlyOneSucceeds(t *testing.T) {
	d := newDesk(t, retained)
	const cases = 16
	for i := range cases {
		d.Decide(testbed.Fee(fmt.Sprint(i), 1))
	}
	d.awaitTime(fmt.Sprint(cases - 1))
	sweepers, kept := []*client.Client{client.New(d.Connect()), client.New(d.Connect())}, 0
	for i := range cases {
		id := fmt.Sprint(i)
		var race sync.WaitGroup
		for _, sweeper := range sweepers {
			race.Go(func() { must(sweeper.Expire(d.Ctx, "fees", id)) })
		}
		// Reads put the rival a little further behind each time.
		for range i / 2 {
			d.Ledger(id)
		}
		var err error
		if i%2 == 0 {
			_, err = d.Client.PlaceLegalHold(d.Ctx, "fees", id, counsel)
		} else {
			_, err = d.Client.Submit(d.Ctx, successor("appeal-"+id, id, 200))
		}
		race.Wait()
		if d.Bus.AwaitOutbox(d.Ctx); (err == nil) == d.erased(id) {
			t.Errorf("case %s: the rival got %v, and the case is %s", id, err, d.Ledger(id).Status)
		}
		if err == nil {
			kept++
		}
	}
	t.Logf("%d of %d were kept", kept, cases)
	same(t, "the events", len(d.Events(ledger.EventErased)), cases-kept)
}

func TestASweepThatDiesPartWayLeavesNothingStuck(t *testing.T) {
	d := newDesk(t, retained)
	head := func(id string) bus.Entry {
		d.Decide(testbed.Fee(id, 1))
		return must(d.Bus.Head(d.Ctx, ledger.Ref{Namespace: ledger.Live, Playbook: "fees", ID: id}.Key()))
	}
	closed, condemned := head("closed"), head("condemned")

	holds, _, _ := d.Bus.LegalHolds(d.Ctx, condemned)
	must(d.Bus.Append(d.Ctx, holds.Key, 0, must(protocol.Condemn(holds.Record, []string{condemned.Key}, counsel, time.Now()))))
	d.Until("the outbox has finished the erasure", func() bool { return d.erased("condemned") })
	same(t, "its events", len(d.Events(ledger.EventErased)), 1)

	must(0, d.Bus.CloseSuccession(d.Ctx, closed))
	must(d.Client.PlaceLegalHold(d.Ctx, "fees", "closed", counsel))
	d.awaitTime("closed")
	same(t, "the next sweep", d.sweep(false), "[]")
	same(t, "an appeal of the held case", d.Decide(successor("appeal", "closed", 200)).Status, ledger.NeedsReview)
}

func TestServingProcessesSweepByThemselves(t *testing.T) {
	d := newDesk(t, retained)
	ctx, stop := context.WithCancel(d.Ctx)
	var processes sync.WaitGroup
	defer processes.Wait()
	defer stop()
	for range 2 {
		b := d.Connect()
		processes.Go(func() { due.Run(ctx, b, "", zerolog.Nop(), erasure.Retention(b)) })
	}
	decided := d.Decide(testbed.Fee("a", 1))
	must(0, d.Bus.Reject(d.Ctx, ledger.Result{ID: "b", Playbook: "fees", Status: ledger.Rejected, At: time.Now()}, "b"))
	d.Until("the case and the rejection are erased", func() bool { return d.erased("a") && len(d.Events(ledger.EventRejected)) == 0 })
	tombstone := must(d.Client.Get(d.Ctx, "fees", "a"))
	same(t, "the tombstone", []any{tombstone.Erasure.Act, tombstone.At.Sub(decided.At) >= time.Second}, "[{retention its time of 1s is up} true]")
}
