package sampling_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/cases/sampling"
	"github.com/gavel/gavel/internal/cases/verify"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/internal/store/server"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/childcases"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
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

type desk struct {
	*testbed.Bed
	t *testing.T
}

func newDesk(t *testing.T, yaml string) desk {
	t.Parallel()
	return desk{testbed.New(t, testbed.Options{Playbook: yaml}), t}
}

// release returns once each case's sample is in the queue.
func (d desk) release(cases ...ledger.Case) {
	for _, c := range cases {
		d.Decide(c)
		d.Bus.AwaitOutbox(d.Ctx)
	}
}

func (d desk) next(by string) client.Sample { return must(d.Client.NextSample(d.Ctx, "", by)) }

func says(by, outcome, amount string) ledger.SampleAnswer {
	return ledger.SampleAnswer{By: by, Outcome: outcome, Outputs: map[string]any{"amount": amount}}
}

func (d desk) answer(answer ledger.SampleAnswer) ledger.Comparison {
	return must(d.Client.AnswerSample(d.Ctx, d.Book.Name, d.next(answer.By).ID, answer))
}

func (d desk) reader() sampling.Reader {
	x := must(index.Open(d.Ctx, "", d.Bus))
	d.t.Cleanup(func() { _ = x.Close() })
	must(0, x.Sync(d.Ctx))
	return sampling.Reader{Index: x, Client: d.Client, Playbooks: playbooks.New(d.Bus)}
}

func (d desk) rate() sampling.ErrorRate {
	return must(d.reader().ErrorRates(d.Ctx, []*playbook.Playbook{d.Book}))[0]
}

func (d desk) route() ledger.RouteState {
	return must(d.Client.Route(d.Ctx, d.Book.Name, d.Book.Version(), "rules"))
}

func (d desk) verifies(file verify.File) bool {
	var written bytes.Buffer
	must(0, file.Write(&written))
	report := verify.Verify(must(verify.Parse(written.Bytes())), verify.Trusted{})
	d.t.Log(report.Findings)
	return report.Verified && report.Replayed
}

func TestAnAuditorSeesNothingOfTheVerdict(t *testing.T) {
	d := newDesk(t, testbed.Playbook+"audit: {sample: 1}\nmask: [order_id]\n")
	c := testbed.Kettle("telltale-id")
	c.Metadata, c.Expected = map[string]any{"note": "telltale"}, map[string]any{"outcome": "telltale"}
	d.release(c)
	verdict, sample := d.Await(c.ID), d.next("ana")
	same(t, "the clauses", len(sample.Policy), 2)
	shown := string(must(json.Marshal(sample)))
	if !strings.Contains(shown, "no sign of a fall") {
		t.Errorf("the evidence is missing from %s", shown)
	}

	sample.Outcomes = nil
	seen := []any{sample, d.rate(), must(d.Client.In(ledger.Samples).Records(d.Ctx, "kettle", sample.ID)), must(d.Client.In(ledger.Samples).Get(d.Ctx, "kettle", sample.ID))}
	for row := range d.reader().Index.List(d.Ctx, index.Filter{Namespace: ledger.Samples}) {
		seen = append(seen, row)
	}
	_, refusal := d.Client.AnswerSample(d.Ctx, "kettle", sample.ID, ledger.SampleAnswer{By: "ana", Undecidable: true})
	all := string(must(json.Marshal(append(seen, refusal.Error()))))
	for _, secret := range []string{"telltale", "A-7", verdict.Outcome, verdict.Decision, verdict.Route, "citation"} {
		if strings.Contains(all, secret) {
			t.Errorf("an auditor can see %q in %s", secret, all)
		}
	}
}

func TestSamplesAreAnsweredInOrderAndOnce(t *testing.T) {
	d := newDesk(t, testbed.Fees+"audit: {sample: 1}\n")
	d.release(testbed.Fee("first", 1), testbed.Fee("held", 200), testbed.Fee("second", 9), testbed.Fee("third", 9))
	must(d.Client.Review(d.Ctx, "fees", "held", ledger.Resolution{Action: ledger.Override, By: "ana", Reason: "Late.", Outcome: "keep", Outputs: map[string]any{"amount": "0"}}))

	first := d.next("ana")
	same(t, "asking again", d.next("Ana ").ID, first.ID)
	second, third := d.next("ben"), d.Records("third")
	samples, act := d.Client.In(ledger.Samples), ledger.Act{By: "ana", Reason: "Too hard."}
	for what, c := range map[string]struct {
		id     string
		answer ledger.SampleAnswer
		want   error
	}{
		"another's":        {second.ID, says("ana", "keep", "0"), client.ErrWrongStatus},
		"one out of turn":  {third[len(third)-1].Sampled, says("ana", "keep", "0"), client.ErrWrongStatus},
		"an unknown one":   {"s-0", says("ana", "keep", "0"), client.ErrNotFound},
		"a wrong outcome":  {first.ID, says("ana", "maybe", "0"), client.ErrRejected},
		"a foreign amount": {first.ID, says("ana", "waive", "$25"), client.ErrRejected},
		"no amount":        {first.ID, ledger.SampleAnswer{By: "ana", Outcome: "waive"}, client.ErrRejected},
		"no name":          {first.ID, says("", "waive", "25"), client.ErrRejected},
	} {
		if _, err := d.Client.AnswerSample(d.Ctx, "fees", c.id, c.answer); !errors.Is(err, c.want) {
			t.Errorf("answering %s: got %v", what, err)
		}
	}
	_, cancelled := samples.Cancel(d.Ctx, "fees", first.ID, act)
	same(t, "getting rid of a sample", []bool{errors.Is(cancelled, client.ErrRejected), errors.Is(samples.Erase(d.Ctx, "fees", first.ID), client.ErrRejected)}, "[true true]")
	same(t, "the records after all that", len(must(samples.Records(d.Ctx, "fees", first.ID))), 3)

	agreed := d.answer(says("ana", "WAIVE", "25.00"))
	same(t, "the first", []any{agreed.Released.ID, agreed.Wrong}, "[first false]")
	_, err := d.Client.AnswerSample(d.Ctx, "fees", first.ID, says("ana", "keep", "0"))
	same(t, "a second answer", errors.Is(err, client.ErrWrongStatus), true)
	same(t, "the next that is free", d.answer(says("ana", "waive", "10")).Released.ID, "third")
	_, err = d.Client.NextSample(d.Ctx, "", "ana")
	same(t, "then", err, client.ErrNoSample)

	rate := d.rate()
	same(t, "the report", []any{rate.Waiting, rate.Answered, rate.Wrong, rate.Money[0].Currency, rate.Money[0].Under, len(rate.Routes)}, "[1 2 1 EUR 10 0]")
	var groups []string
	for _, g := range rate.Groups {
		groups = append(groups, fmt.Sprintf("%s %s %d/%d", g.By, g.Name, g.Wrong, g.Answered))
	}
	same(t, "its groups", strings.Join(groups, ", "), "route rules 1/2, rule 1 0/1, rule 3 1/1")
	same(t, "undecidable", d.answer(ledger.SampleAnswer{By: "ben", Undecidable: true, Reason: "No bill."}).Wrong, true)
	var labels []string
	must(0, d.reader().Labels(d.Ctx, "", func(c ledger.Case) error { labels = append(labels, fmt.Sprint(c.ID, c.Expected)); return nil }))
	same(t, "the labels", labels, "[firstmap[outcome:waive outputs:map[amount:25]] thirdmap[outcome:waive outputs:map[amount:10]]]")

	file := must(verify.Export(d.Ctx, d.Bus, ledger.Ref{Namespace: ledger.Live, Playbook: "fees", ID: "third"}))
	records := file.Side[ledger.Samples].Records
	same(t, "the export", []any{len(records), d.verifies(file)}, "[3 true]")
	honest := records[2]
	for _, forgery := range [][2]string{{`"wrong":true`, `"wrong":false`}, {`"outcome":"keep"`, `"outcome":"none"`}} {
		records[2] = bytes.Replace(honest, []byte(forgery[0]), []byte(forgery[1]), 1)
		same(t, "with "+forgery[1], d.verifies(file), false)
	}

	must(0, d.Client.Erase(d.Ctx, "fees", "third"))
	same(t, "the answers once a case is erased", d.rate().Answered, 2)
}

func TestARouteThatErrsTooOftenHoldsItsCasesUntilItIsResumed(t *testing.T) {
	d := newDesk(t, testbed.Fees+"audit: {sample: 1, pause_above: 0.05}\n")
	d.StartWorker(func(opts *worker.Options) { opts.ArchiveAfter = time.Nanosecond })
	for i := range 8 {
		d.release(testbed.Fee(fmt.Sprint("early-", i), 9))
	}
	var auditors sync.WaitGroup
	for _, by := range []string{"ana", "ben", "cy"} {
		auditors.Go(func() { d.answer(says(by, "keep", "0")) })
	}
	auditors.Wait()
	d.answer(says("ana", "waive", "25"))
	// Every effect may come again, at any time.
	for i := range 4 {
		records := d.Records(fmt.Sprint("early-", i))
		head := must(d.Bus.Head(d.Ctx, records[len(records)-1].SampleRef().Key()))
		must(0, childcases.Effects{Bus: d.Bus, Playbooks: playbooks.New(d.Bus)}.Follow(d.Ctx, head))
	}
	same(t, "the test", []any{d.route().Answers, d.route().Wrong, d.route().Paused}, "[4 1 false]")
	_, err := d.Client.ResumeRoute(d.Ctx, "fees", d.Book.Version(), "rules", ledger.Act{By: "ana", Reason: "Why not."})
	same(t, "resuming too soon", errors.Is(err, client.ErrWrongStatus), true)

	for range 3 {
		d.answer(says("ana", "waive", "25"))
	}
	held := d.Decide(testbed.Fee("held", 9))
	same(t, "a case on the paused route", []any{d.route().Paused, held.Status, held.ReasonCodes, held.Proposed.Outcome}, "[true needs_review [route_paused] keep]")
	d.Verify("held")
	same(t, "upholding it", must(d.Client.Review(d.Ctx, "fees", "held", ledger.Resolution{Action: ledger.Uphold, By: "ana", Reason: "Right."})).Status, ledger.Decided)
	d.checkRestoredStoreIsPaused()

	_, err = d.Client.ResumeRoute(d.Ctx, "fees", d.Book.Version(), "rules", ledger.Act{By: "ana"})
	same(t, "resuming with no reason", errors.Is(err, client.ErrRejected), true)
	must(d.Client.ResumeRoute(d.Ctx, "fees", d.Book.Version()[:12], "rules", ledger.Act{By: "ana", Reason: "Fixed."}))
	d.release(testbed.Fee("late", 9))
	same(t, "a verdict from before", d.answer(says("ana", "waive", "25")).Released.ID, "early-7")
	same(t, "one from after", d.answer(says("ana", "keep", "0")).Released.ID, "late")
	same(t, "the fresh test", []any{d.route().Answers, d.route().Wrong, d.route().Paused}, "[1 0 false]")
	same(t, "the events", []int{len(d.Events(ledger.EventRoutePaused)), len(d.Events(ledger.EventRouteResumed))}, "[1 1]")
	same(t, "the route's log verifies", d.verifies(must(verify.Export(d.Ctx, d.Bus, ledger.RouteRef("fees", d.Book.Version(), "rules")))), true)
	d.Verify("early-0")
}

func (d desk) checkRestoredStoreIsPaused() {
	var backup bytes.Buffer
	must(d.Bus.Backup(d.Ctx, &backup))
	dir := must(server.OpenDir(d.t.TempDir(), zerolog.Nop()))
	defer dir.Close()
	must(dir.Restore(d.Ctx, bus.Options{}, &backup))
	restored := must(dir.Connect(d.Ctx, bus.Options{}))
	defer restored.Close()
	ctx, stop := context.WithCancel(d.Ctx)
	var serving sync.WaitGroup
	serving.Go(func() { worker.Run(ctx, restored, worker.Options{Roles: ledger.Roles(), Concurrency: 1}) })
	defer serving.Wait()
	defer stop()

	c := client.New(restored)
	must(c.Submit(d.Ctx, testbed.Fee("restored", 9)))
	same(d.t, "after a restore", must(c.Await(d.Ctx, "fees", "restored")).ReasonCodes, "[route_paused]")
	restored.AwaitOutbox(d.Ctx)
	sample := must(c.NextSample(d.Ctx, "fees", "ana"))
	same(d.t, "the sample that waits there", must(c.AnswerSample(d.Ctx, "fees", sample.ID, says("ana", "keep", "0"))).Released.ID, "early-7")
}

func TestTheRateIsGivenForEachAnswerToAFinding(t *testing.T) {
	d := newDesk(t, strings.Replace(testbed.Fees, "days_late <= 3", "days_late <= 3 || ill", 1)+
		"findings: {ill: {ask: 'Was the customer ill?', type: bool, unproven: false}}\naudit: {sample: 1}\n")
	d.release(testbed.Fee("a", 9))
	d.answer(says("ana", "waive", "25"))
	groups := d.rate().Groups
	last := groups[len(groups)-1]
	same(t, "the last group", []any{last.By, last.Name, last.Wrong, last.Money[0].Under}, "[finding ill=unproven 1 25]")
}

func TestAnAuditorGetsTheTagsThatARuleMayRead(t *testing.T) {
	d := newDesk(t, testbed.Fees+"audit: {sample: 1}\n")
	c := testbed.Fee("tagged", 1)
	c.Tags = []string{"safety", "vip"}
	d.release(c)
	sources := d.next("ana").Sources
	same(t, "the last source", sources[len(sources)-1], "{tags safety, vip}")
}
