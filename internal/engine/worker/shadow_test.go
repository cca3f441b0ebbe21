package worker_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

func awaitShadow(t *testing.T, bed *testbed.Bed, id string) (result ledger.Result) {
	bed.Until("the shadow has been heard", func() bool {
		var err error
		result, err = bed.Client.In(ledger.Shadow).Await(bed.Ctx, bed.Book.Name, id)
		if err != nil && !errors.Is(err, client.ErrNotFound) {
			t.Fatal(err)
		}
		return err == nil
	})
	return result
}

func TestShadowShowsWhatTheShortcutMissedAndPublishesNothing(t *testing.T) {
	bed := start(t, testbed.Routed+"prefilter: {rules_only: true, shadow: 1}", script{ledger.Judge: replace})
	released := bed.Decide(testbed.Kettle("k"))
	equal(t, "released", released.Outcome+" "+released.Route, "deny direct")
	shadow := awaitShadow(t, bed, "k")
	wantStatus(t, shadow, ledger.Decided, `differs from the released verdict, "deny"`)
	equal(t, "shadow", shadow.Outcome+" "+shadow.Route, "replace debate")
	wantCalls(t, bed, directAnswer+" "+wholeDebate)
	wantEvents(t, bed, ledger.EventVerdict)
	bed.Verify("k")

	if err := bed.Client.Erase(bed.Ctx, bed.Book.Name, "k"); err != nil {
		t.Fatal(err)
	}
	equal(t, "shadow after the erasure", awaitShadow(t, bed, "k").Status, ledger.Erased)
}

func TestShadowTakesItsShareOfCases(t *testing.T) {
	bed := start(t, testbed.Routed+"prefilter: {rules_only: true, shadow: 0.25}", nil)
	drawn := 0
	for _, id := range submitKettles(bed, 80) {
		bed.Await(id)
		if slices.ContainsFunc(bed.Records(id), func(r ledger.Record) bool { return r.Shadowed }) {
			drawn++
		}
	}
	if drawn < 10 || drawn > 30 {
		t.Errorf("%d of 80 were drawn, want about 20", drawn)
	}
}
