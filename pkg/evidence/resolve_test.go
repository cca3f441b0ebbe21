package evidence

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

func kettle() *Set {
	policy := NewCorpus([]Source{
		{ID: "policy:3.2", Text: "3.2 Goods that fail within 30 days are replaced."},
		{ID: "policy:4.1", Text: "4.1 Damage from a fall is “not covered”, and the seller's fee of 13.25 is non-refundable."},
		{ID: "policy:5", Text: "第五条 签收后三十天内出现故障的，免费换新，最多3，15天内寄出。"},
	})
	return NewSet(policy, CaseSources(ledger.Case{
		Facts: map[string]any{"amount": json.Number("59.9"), "note": "x", "buyer": map[string]any{"full_name": "Li Na"}},
		Evidence: []ledger.Evidence{
			{ID: "inspection", Text: "No sign of a fall. It can't heat at -5 degrees."},
			{ID: "note", Text: "Article 577 of the Civil Code and Article 5 of the Consumer Act apply. 另见《民法典》第五百条。"},
			{ID: "blank", Text: " "},
		},
	}, nil, nil)).With(Source{ID: "plan:1", Text: "Ship a new kettle."})
}

var citations = []struct{ source, quote, canonical, problem string }{
	{"policy:3.2", "fail within 30 days", "policy:3.2", ""},
	{"policy:３．２", "３．２  GOODS that fail\nwithin ３０days", "policy:3.2", ""},
	{"policy:3.2", "fail within 15 days", "policy:3.2", "not in policy:3.2: copy"},
	{"policy:4.1", "fail within 30 days", "policy:4.1", "those words are in policy:3.2"},
	{"policy:3.2", "within 30 days are replaced or refunded", "policy:3.2", "not in"},
	{"policy:32", "fail within 30 days", "policy:32", `no source "policy:32"; those words are in policy:3.2`},

	{"policy:3.2", "0 days", "policy:3.2", "not in"},
	{"policy:3.2", "fail within 3", "policy:3.2", "not in"},
	{"policy:3.2", "within 3 0 days", "policy:3.2", "not in"},
	{"policy:3.2", "placed", "policy:3.2", "not in"},
	{"policy:3.2", "Goods … are replaced", "policy:3.2", "not in"},
	{"policy:4.1", "3.2", "policy:4.1", "not in"},
	{"policy:4.1", "fee of 13", "policy:4.1", "not in"},
	{"policy:4.1", "refundable", "policy:4.1", "not in"},
	{"policy:4.1", `is "not covered", and the seller`, "policy:4.1", ""},
	{"policy:4.1", `“Damage from a fall.”`, "policy:4.1", ""},
	{"policy:4.1", `.”,`, "policy:4.1", "no words"},
	{"inspection", "It can", "evidence:inspection", "not in"},
	{"inspection", "5 degrees", "evidence:inspection", "not in"},
	{"第五条", "三十 天内 出现故障的, 免费换新", "policy:5", ""},
	{"第5条", "15天内寄出", "policy:5", ""},
	{"policy:5", "十天内", "policy:5", "not in"},

	{"[policy:3.2]", "", "policy:3.2", ""},
	{"Policy: 3.2", "", "policy:3.2", ""},
	{"clause 3.2.", "", "policy:3.2", ""},
	{"3.2", " ", "policy:3.2", ""},
	{"facts.amount", "", "fact:amount", ""},
	{"plan:1", "new kettle", "plan:1", ""},
	{"note", "", "note", "could mean fact:note or evidence:note"},
	{"fact:inspection", "", "fact:inspection", "though there is evidence:inspection"},
	{"evidence:blank", "", "evidence:blank", "is empty"},
	{"", "", "", "names no source"},

	{"fact:amount", "amount: 59.9", "fact:amount", ""},
	{"fact:amount", `"amount" = 59.9`, "fact:amount", ""},
	{"fact:buyer.full_name", `Full name: "Li Na"`, "fact:buyer.full_name", ""},
	{"fact:amount", "amount: 59", "fact:amount", "not in"},
	{"fact:amount", "amount:", "fact:amount", "not in"},
	{"fact:amount", "refund: 59.9", "fact:amount", "not in"},
}

func TestResolve(t *testing.T) {
	set := kettle()
	for _, c := range citations {
		got := set.Resolve(c.source, c.quote)
		if got.Source != c.canonical || got.Verified != (c.problem == "") || !strings.Contains(got.Problem, c.problem) {
			t.Errorf("%s %q: got %+v, want %s with problem %q", c.source, c.quote, got, c.canonical, c.problem)
		}
	}
}

func TestBareIDTakesWordsThatResolve(t *testing.T) {
	for pad := range 12 {
		set := NewSet(nil, []Source{{ID: "tool:1", Text: strings.Repeat("x", pad) + strings.Repeat(" pay 1,299.50", 60)}})
		bare := set.Resolve("tool:1", "")
		if len([]rune(bare.Quote)) > bareQuoteRunes || !strings.HasSuffix(bare.Quote, "…") || !set.Resolve("tool:1", bare.Quote).Verified {
			t.Errorf("got %+v", bare)
		}
	}
}

func TestWithReplacesAndLeavesTheSetAlone(t *testing.T) {
	before := kettle()
	after := before.With(Source{ID: "plan:1", Text: "Deny."}, Source{ID: "fact:note", Text: "y"})
	old, _ := before.Find("plan:1")
	current, _ := after.Find("Plan 1")
	shown, _ := after.Select("", 10_000, nil)
	if old.Text != "Ship a new kettle." || current.Text != "Deny." || strings.Count(ids(shown), "fact:note") != 1 {
		t.Errorf("got %+v, then %+v among %s", old, current, ids(shown))
	}
}

func TestIsEvidence(t *testing.T) {
	for id, want := range map[string]bool{
		"policy:3.2": true, "evidence:a": true, "fact:a": true, "tool:1": true,
		"plan:1": false, "issue:1": false, "check:1": false, "policy": false, "policy:": false,
	} {
		if IsEvidence(id) != want {
			t.Errorf("%s: want %v", id, want)
		}
	}
}

func TestClausesNamed(t *testing.T) {
	set := kettle()
	for prose, want := range map[string]string{
		"Under Clause 3.2, and again clause 3.2.":              "3.2",
		"Clauses 3.2, 3.9 and 4.1, 59.90 is due":               "3.2 3.9 4.1",
		"clause 3.2 and 9.9":                                   "3.2 9.9",
		"clause 3.2(a) or 4.1":                                 "3.2 4.1",
		"See section 5, §3.2, [policy:4.1] and clause 32":      "5 3.2 4.1 32",
		"By clause 3.2, 59.90 is due":                          "3.2",
		"clause 3.2 and 30 days; clauses 4.1 and 2.5 kg":       "3.2 4.1",
		"Pay 3.2 on 2026-03-04. Our policy: 30 days":           "",
		"The article 2 days later; the policy 59.90 refund":    "",
		"依据第3.2条和第五条，以及条款４．１":                                  "3.2 5 4.1",
		"依据第3.2、4.1条，退款59.9，第九条不适用":                            "3.2 4.1 9",
		"提出三条理由，第一条消息":                                         "",
		"Article 577 of the Civil Code, or Article 577":        "",
		"Article 5 of the Consumer Act, 《民法典》第五百条":             "",
		"Article 9 of the Civil Code; section 5 of the policy": "9 5",
	} {
		if got := strings.ReplaceAll(strings.Join(set.ClausesNamed(prose), " "), policyKind, ""); got != want {
			t.Errorf("%q: got %q, want %q", prose, got, want)
		}
	}
	if got := NewSet(stored(t, shopPolicy), nil).ClausesNamed("Sections 1, 2 and 4; clause 4.1"); strings.Join(got, " ") != "policy:2 policy:4.1" {
		t.Errorf("a section has no words to cite: got %q", got)
	}
	if got := NewSet(nil, nil).ClausesNamed("clause 3.2"); got != nil {
		t.Errorf("with no policy: got %q", got)
	}
}

func FuzzResolve(f *testing.F) {
	for _, c := range citations {
		f.Add(c.source, c.quote)
	}
	set := kettle()
	squeezed := func(text string) string {
		return strings.Join(strings.FieldsFunc(words.Fold(text), func(r rune) bool { return !wordCharacter(r) }), "")
	}
	f.Fuzz(func(t *testing.T, id, quote string) {
		got := set.Resolve(id, quote)
		if got.Verified == (got.Problem != "") {
			t.Fatalf("verified and problem disagree: %+v", got)
		}
		if got.Verified && !set.Contains(got.Source, got.Quote) {
			t.Errorf("verified and not contained: %+v", got)
		}
		source, _ := set.Find(got.Source)
		if got.Verified && !strings.HasPrefix(got.Source, factKind) && !strings.Contains(squeezed(source.Text), squeezed(got.Quote)) {
			t.Errorf("verified words that the source lacks: %+v", got)
		}
		own := set.With(Source{ID: "tool:1", Text: quote})
		if strings.ContainsFunc(quote, wordCharacter) && !own.Resolve("tool:1", quote).Verified {
			t.Errorf("%q is not a quote of itself", quote)
		}
		for _, named := range set.ClausesNamed(quote) {
			if !IsEvidence(named) {
				t.Errorf("named %q", named)
			}
		}
	})
}
