package evidence

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gavel/gavel/pkg/ledger"
)

func TestSelectShowsAllThatFits(t *testing.T) {
	shown, complete := kettle().With(Source{ID: "tool:1", Text: "In stock."}).Select("fall", 10_000, nil)
	want := "policy:3.2 policy:4.1 policy:5 fact:amount fact:buyer.full_name fact:note evidence:inspection evidence:note evidence:blank tool:1"
	if !complete || ids(shown) != want {
		t.Errorf("got %s, complete %v", ids(shown), complete)
	}
}

func TestSelectRanksWithinTheBudget(t *testing.T) {
	clauses, err := SplitPolicy("p.md", longPolicy(2000))
	if err != nil {
		t.Fatal(err)
	}
	set := NewSet(NewCorpus(clauses), CaseSources(ledger.Case{
		Facts:    map[string]any{"amount": 5, "story": diary(150) + "Then the thermostat melted. " + diary(150)},
		Evidence: []ledger.Evidence{{ID: "log", Text: diary(100)}},
	}, nil, nil))

	results := make([][]Source, 4)
	var group sync.WaitGroup
	for i := range results {
		group.Go(func() {
			results[i], _ = set.Select("c1234 thermostats", 600, []string{"policy:20.1", "policy:404"})
		})
	}
	group.Wait()
	for _, other := range results[1:] {
		if !slices.Equal(results[0], other) {
			t.Error("equal inputs gave different results")
		}
	}
	shown := NewSet(nil, results[0])
	for id, quote := range map[string]string{"policy:20.1": "c1900", "policy:13.35": "c1234", "fact:amount": "5", "fact:story": "thermostat melted"} {
		if !shown.Resolve(id, quote).Verified {
			t.Errorf("%q of %s is not shown among %s", quote, id, ids(results[0]))
		}
	}
	if got := ids(results[0]); strings.Index(got, "policy:13.35") > strings.Index(got, "policy:20.1") {
		t.Errorf("out of order: %s", got)
	}

	for _, budget := range []int{0, 10, 60, 400, 3000} {
		sources, complete := set.Select("kettle", budget, []string{"fact:story", "evidence:log"})
		used := 0
		for _, source := range sources {
			used += cost(source)
		}
		if complete || used > budget || used < budget/2-10 {
			t.Errorf("budget %d: used %d, complete %v", budget, used, complete)
		}
	}
}

func TestSearch(t *testing.T) {
	set := kettle()
	for query, want := range map[string]string{
		"replacing something failing": "policy:3.2",
		"故障可以换吗":                      "policy:5",
		"the amount":                  "fact:amount",
		"ship":                        "",
		"of the":                      "",
	} {
		if got := ids(set.Search(query, 1)); got != want {
			t.Errorf("%q: got %q, want %q", query, got, want)
		}
	}
	if got := set.Search("fall", -1); got != nil {
		t.Errorf("got %+v for a negative count", got)
	}
}

func TestSearchFindsTheItemAfterItsIntroduction(t *testing.T) {
	set := NewSet(nil, []Source{{ID: "evidence:1", Text: "Postage is free."}, {ID: "evidence:2", Text: "Ask us."}, {ID: "evidence:3", Text: "Exclusions are:"}, {ID: "evidence:4", Text: "(a) falls."}})
	if got := ids(set.Search("exclusion", 5)); got != "evidence:3 evidence:2 evidence:4" {
		t.Errorf("got %s", got)
	}
}
