package caseview

import (
	"reflect"
	"testing"

	"github.com/gavel/gavel/pkg/ledger"
)

func TestAMemoFollowsWhatTheSourcesDependOn(t *testing.T) {
	d, report := admitted(t, "gate: {soft: {fee: {type: money}, days: {type: number}}}\n", `"facts": {"fee": "25 EUR"}`, ledger.Ledger{})
	extracts := []ledger.Extract{{Field: "days", Value: "3"}}
	var memo Memo
	var before any
	for i, l := range []ledger.Ledger{
		{}, {Gate: &report}, {Gate: &report, Extracts: extracts},
		{Gate: &report, Extracts: extracts, Replaced: []ledger.Replaced{{Part: "fact:fee", Was: "20 EUR"}}},
	} {
		want := Of(d.book, d.given, l).Own()
		for range 2 {
			got := memo.Of(d.book, d.given, l).Own()
			if !reflect.DeepEqual(got, want) || reflect.DeepEqual(got, before) {
				t.Fatalf("ledger %d: got %v, want %v, which should differ from %v", i, got, want, before)
			}
			clear(got) // A caller may change its copy.
		}
		before = want
	}
}
