package client_test

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// The methods are found by reflection, so that a new one cannot be forgotten.
func TestEveryMethodOnACaseAsksTheGuard(t *testing.T) {
	bed := start(t, payouts+"audit: {sample: 1, pause_above: 0.5}\n", nil)
	for _, id := range []string{"audited", "k"} {
		bed.Decide(priced(id, "5"))
		bed.Bus.AwaitOutbox(bed.Ctx)
	}
	answer := ledger.SampleAnswer{By: "ana", Outcome: "deny", Outputs: object{"amount": "0"}}
	must(bed.Client.AnswerSample(bed.Ctx, "kettle", must(bed.Client.NextSample(bed.Ctx, "", "ana")).ID, answer))
	sample := must(bed.Client.NextSample(bed.Ctx, "", "ana")).ID

	asked := false
	guarded := reflect.ValueOf(bed.Client.Guarded(func(context.Context, ledger.Ref, ledger.Record) (bool, error) { asked = true; return false, nil }))
	given := map[reflect.Type]any{}
	for _, value := range []any{ledger.Act{By: "ana", Reason: "Why."}, ledger.Amendment{Facts: object{"price": 1}}, uphold("ana"), appeal("ana"), correction("ana", "1"), answer} {
		given[reflect.TypeOf(value)] = value
	}
	tried, text := 0, reflect.TypeFor[string]()
	for i := range guarded.NumMethod() {
		name, method := guarded.Type().Method(i).Name, guarded.Method(i)
		kind := method.Type()
		if kind.NumIn() < 3 || kind.In(1) != text || kind.In(2) != text {
			continue
		}
		texts := []string{"kettle", "k", "note"}
		switch {
		case name == "NextSample":
			texts = []string{"kettle", "ana"}
		case strings.Contains(name, "Sample"):
			texts = []string{"kettle", sample, "ana", "note"}
		case strings.Contains(name, "Route"):
			texts = []string{"kettle", bed.Book.Version(), "rules"}
		}
		args := []reflect.Value{reflect.ValueOf(bed.Ctx)}
		for n := 1; n < kind.NumIn(); n++ {
			switch value, known := given[kind.In(n)]; {
			case known:
				args = append(args, reflect.ValueOf(value))
			case kind.In(n) == text:
				args = append(args, reflect.ValueOf(texts[n-1]))
			default:
				args = append(args, reflect.Zero(kind.In(n)))
			}
		}
		asked, tried = false, tried+1
		results := method.Call(args)
		err, _ := results[len(results)-1].Interface().(error)
		want := map[string]error{"NextSample": client.ErrNoSample, "ResumeRoute": client.ErrRejected}[name]
		if !asked || !errors.Is(err, client.ErrNotFound) && (want == nil || !errors.Is(err, want)) {
			t.Errorf("%s gave %v; it asked the guard: %t", name, err, asked)
		}
	}
	if tried < 20 {
		t.Errorf("only %d methods were found", tried)
	}
	_, err := guarded.Interface().(*client.Client).Submit(bed.Ctx, priced("new", "5"))
	wantRefusal(t, err, client.ErrNotFound, "")
}
