package protocol

import (
	"fmt"
	"testing"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

func TestTheDrawTakesItsShareWhateverTheID(t *testing.T) {
	t.Parallel()
	const draws = 20_000
	book := &playbook.Playbook{Audit: playbook.Sampling{Sample: 0.05}}
	share := func(change func(i int, record *ledger.Record)) int {
		drawn := 0
		for i := range draws {
			record := ledger.Record{
				Ref: ledger.Ref{Namespace: ledger.Live, ID: "chosen"}, At: time.Unix(1e9, int64(i)*1000),
				Ledger: ledger.Ledger{Status: ledger.Decided, Verdict: &ledger.Verdict{Outcome: "pay"}},
			}
			change(i, &record)
			if (&state{Ledger: &record.Ledger, book: book, record: &record}).drawSample(); record.Sampled != "" {
				drawn++
			}
		}
		return drawn
	}
	oneID := share(func(int, *ledger.Record) {})
	if anyID := share(func(i int, r *ledger.Record) { r.ID = fmt.Sprint(i) }); oneID != anyID || oneID < 900 || oneID > 1100 {
		t.Errorf("of %d verdicts, %d were drawn under one id and %d under many", draws, oneID, anyID)
	}
	for name, change := range map[string]func(int, *ledger.Record){
		"reviewed":            func(_ int, r *ledger.Record) { r.Ledger.Resolution = &ledger.Resolution{Action: ledger.Find} },
		"held":                func(_ int, r *ledger.Record) { r.Ledger.Status = ledger.NeedsReview },
		"of an evaluation":    func(_ int, r *ledger.Record) { r.Namespace = "eval" },
		"given only in words": func(_ int, r *ledger.Record) { r.Ledger.Verdict = &ledger.Verdict{Decision: "Pay."} },
	} {
		if drawn := share(change); drawn > 0 {
			t.Errorf("%d verdicts that were %s were drawn", drawn, name)
		}
	}
}

func TestASampleGoesToAnotherAuditorOnlyWhenItsLeaseIsOver(t *testing.T) {
	t.Parallel()
	start := time.Unix(1e9, 0)
	taken, err := TakeSample(OpenSample(ledger.Record{Sampled: "s-1"}, ledger.Case{}, start), "ana", start)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := TakeSample(taken, "ben", start.Add(SampleLease-time.Second)); err == nil {
		t.Error("ben took ana's sample")
	}
	passed, err := TakeSample(taken, "ben", start.Add(SampleLease))
	if err != nil || CheckAuditor(passed, "ana") == nil || CheckAuditor(passed, " Ben") != nil {
		t.Errorf("after the lease the sample is %+v (%v)", passed.Ledger.Sample, err)
	}
}
