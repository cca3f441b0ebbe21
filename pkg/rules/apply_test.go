package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/rules"
)

var report = []string{"inspection", "Some words."}

func TestOnlyWhatCanChangeTheVerdictIsAsked(t *testing.T) {
	p := load(t, shop)
	for name, c := range map[string]struct {
		facts    object
		exhibits []string
		want     string
	}{
		"a finding matters":                     {nil, report, "reader reads cause"},
		"a later rule denies it anyway":         {object{"claimed": "2026-04-04"}, report, "deny 0 by rule 2"},
		"no exhibit counts":                     {nil, []string{"Seller Note", "It was dropped."}, "replace 59.9 by rule 4"},
		"an exhibit with another id counts":     {nil, []string{"lab", "Some words."}, "reader reads cause"},
		"an absent fact does not fall through":  {object{"in_stock": nil}, nil, "lacks [in_stock]"},
		"an absent fact that cannot matter":     {object{"in_stock": nil, "claimed": "2026-04-04"}, nil, "deny 0 by rule 2"},
		"a submitter cannot supply the finding": {object{"cause": "nothing"}, report, "reader reads cause"},
		"code computes the amount in decimal":   {object{"in_stock": false, "amount": "0.3"}, nil, "refund 0.2 by rule 3"},
		"an amount is held to its bounds": {
			object{"in_stock": false, "amount": "0"}, nil, `held: rule 3 holds, but its amount cannot be computed: "-0.1" is under the minimum of 0`,
		},
	} {
		equal(t, name, gist(apply(claim(p, c.facts, c.exhibits...), nil)), c.want)
	}
}

func TestNothingUnknownIsFalse(t *testing.T) {
	const asked = frame + "findings:\n  paid: {ask: What was paid?, type: money%s}\n  wet: {ask: Was it wet?, type: bool%[1]s}\nrules:\n"
	const rest = "  - {outcome: replace, outputs: {amount: 1}}\n"
	for _, c := range []struct{ burden, rule, finding, answer, want string }{
		{"", `when: "!has(wet)", outputs: {amount: 0}`, "", "", "reading reads wet"},
		{"", `when: "!has(wet)", outputs: {amount: 0}`, "wet", "unproven", "deny 0 by rule 1"},
		{"", `when: "!has(paid)", outputs: {amount: 0}`, "", "", "reading reads paid"},
		{"", `when: "[wet].exists(w, w)", outputs: {amount: 0}`, "", "", "reading reads wet"},
		{"", `when: wet || amount > 1, outputs: {amount: 0}`, "", "", "deny 0 by rule 1"},
		{"", `when: wet || !wet, outputs: {amount: paid * 2}`, "paid", "1.299", "reading reads wet"},
		{"", `outputs: {amount: paid * 2}`, "", "", "reading reads paid"},
		{"", `outputs: {amount: paid * 2}`, "paid", "1.299", "deny 2.598 by rule 1"},
		{"", `when: wet, outputs: {amount: 0}`, "wet", "unproven", "held: the evidence does not settle wet"},
		{", from: [photo], unproven: ask", `when: wet, outputs: {amount: 0}`, "", "", "lacks [evidence.photo]"},
		{"", `when: amount / (age - 20) > 1, outputs: {amount: 0}`, "", "", "held: rule 1 cannot be applied: division by zero"},
		{"", `outputs: {amount: weight}`, "", "", "lacks [weight]"},
	} {
		k := claim(load(t, fmt.Sprintf(asked, c.burden)+"  - {outcome: deny, "+c.rule+"}\n"+rest), nil, report...)
		var found rules.Findings
		if c.finding != "" {
			found = answered(k, c.finding, c.answer)
			f := found[c.finding]
			f.Rung = ledger.ByReading
			found[c.finding] = f
		}
		equal(t, c.rule, gist(apply(k, found)), c.want)
	}
	equal(t, "no rule", gist(apply(claim(load(t, frame+"rules: [{when: age > 30, then: debate}]"), nil), nil)), "held: no rule holds")
	equal(t, "discretion", gist(apply(claim(load(t, frame+"rules: [{then: debate}]"), nil), nil)), "then debate")
}

func TestADoubtClimbsOneRungAtATime(t *testing.T) {
	c := claim(load(t, shop), nil, report...)
	doubt := func(rung ledger.Rung, between ...string) rules.Findings {
		return rules.Findings{"cause": {Answer: "fall", Rung: rung, Doubt: "unclear", Between: between, Odds: map[string]float64{"fall": 0.5, "liquid": 0.5}, Basis: c.Put("cause").Basis(rung)}}
	}
	equal(t, "after the reader", gist(apply(c, doubt(ledger.ByReader))), "reading reads cause")
	equal(t, "after a reading", gist(apply(c, doubt(ledger.ByReading))), "debate reads cause")
	equal(t, "with no reader", gist(apply(c, nil, ledger.ByReader)), "reading reads cause")
	equal(t, "a doubt that changes nothing", gist(apply(c, doubt(ledger.ByReader, "fall", "liquid"))), "deny 0 by rule 1")

	held := apply(c, doubt(ledger.ByDebate))
	equal(t, "after a debate", gist(held), "held: cause is in doubt: unclear")
	equal(t, "the leaning", held.Verdict.Outcome, "deny")
	equal(t, "the options", fmt.Sprint(held.Questions[0].Options),
		"[{fall They fell deny (amount 0)} {liquid Liquid got in deny (amount 0)} {nothing They failed by themselves replace (amount 59.9)}]")
}

func TestHighRiskTrustsNoSilenceAndDebatesWhatTheVerdictRestsOn(t *testing.T) {
	c := claim(load(t, shop), nil, report...)
	high := func(answer string, skipped ...ledger.Rung) string {
		return gist(c.Apply(ledger.Inquiry{Findings: c.Standing(answered(c, "cause", answer), true), Skipped: skipped}, true))
	}
	equal(t, "silence", high(ledger.Unproven), "reading reads cause")
	equal(t, "a sure answer", high("fall"), "debate reads cause")
	equal(t, "with no debate to be had", high("fall", ledger.ByDebate), "deny 0 by rule 1")
}

func TestFindingsStandUntilTheirExhibitsChange(t *testing.T) {
	p := load(t, shop)
	found := answered(claim(p, nil, report...), "cause", "fall")
	equal(t, "another fact", gist(apply(claim(p, object{"amount": 5}, report...), found)), "deny 0 by rule 1")
	equal(t, "an exhibit that does not count", gist(apply(claim(p, nil, append(report, "seller", "No.")...), found)), "deny 0 by rule 1")
	amended := claim(p, nil, append(report, "photo", "More words.")...)
	equal(t, "one that does", gist(apply(amended, found)), "reader reads cause")

	found["cause"], _ = claim(p, nil, report...).Reviewed("cause", "Fall", "ana")
	equal(t, "a person's answer", gist(apply(amended, found)), "held: cause is in doubt: the question or the evidence has changed since ana answered it")
}

func TestConfidenceIsThatOfTheVerdict(t *testing.T) {
	c := claim(load(t, shop), nil, report...)
	found := answered(c, "cause", "fall")
	f := found["cause"]
	f.Odds = map[string]float64{"fall": 0.91, "liquid": 0.05, ledger.Unproven: 0.04}
	found["cause"] = f
	equal(t, "answers that end alike add up", apply(c, found).Verdict.Confidence, 0.96)

	two := claim(load(t, frame+"findings: {a: {ask: A?, type: bool}, b: {ask: B?, type: bool}}\n"+
		"rules: [{when: a && b, outcome: deny, outputs: {amount: 0}}, {outcome: replace, outputs: {amount: 1}}]"), nil, report...)
	found = rules.Findings{}
	for name, confidence := range map[string]float64{"a": 0.95, "b": 0.92} {
		found[name] = ledger.Found{Answer: "true", Rung: ledger.ByReading, Confidence: confidence, Basis: two.Put(name).Basis(ledger.ByReading)}
	}
	equal(t, "errors compound, and the weakest climbs", gist(apply(two, found)), "debate reads b")
	equal(t, "their product", apply(two, found, ledger.ByDebate).Verdict.Confidence, 0.874)
}

func TestConfidenceOfManyFindingsTakesTheLikeliestWays(t *testing.T) {
	findings, terms := "findings:\n", []string{}
	for i := range 12 {
		findings, terms = findings+fmt.Sprintf("  f%d: {ask: Is it?, type: bool, unproven: false}\n", i), append(terms, fmt.Sprintf("(f%d ? 1 : 0)", i))
	}
	c, found := claim(load(t, frame+findings+"rules: [{outcome: refund, outputs: {amount: '"+strings.Join(terms, " + ")+"'}}]"), nil, report...), rules.Findings{}
	for _, name := range c.Findings() {
		found[name] = ledger.Found{
			Answer: "true", Rung: ledger.ByReading, Confidence: 0.998, Odds: map[string]float64{"false": 0.002, "true": 0.998}, Basis: c.Put(name).Basis(ledger.ByReading),
		}
	}
	equal(t, "confidence", apply(c, found).Verdict.Confidence, 0.976)
}

func TestWhatCountsForAFindingAndWhatIsAskedFor(t *testing.T) {
	for from, want := range map[string]string{
		"[evidence.manager]": "1 lacks [evidence.manager]", `["evidence:managers"]`: "1 lacks [evidence.managers]",
		`["receipt*"]`: "0 lacks [evidence.receipt]", `["fact:category"]`: "0 lacks [category]", `["*"]`: "1 lacks [evidence.agreed]",
	} {
		p := load(t, frame+"findings: {agreed: {ask: Agreed?, type: bool, from: "+from+", unproven: ask}}\nrules: [{when: agreed, then: review}, {then: debate}]")
		c := claim(p, nil, "manager", "Yes.")
		equal(t, from, fmt.Sprint(len(c.Put("agreed").Ranks), " ", gist(apply(c, answered(c, "agreed", ledger.Unproven), ledger.ByReading))), want)
	}
}

func TestARewordedClauseIsNewToAChatModelButNotToTheReader(t *testing.T) {
	yaml := strings.Replace(shop, "    except:", "    clause: '4.1'\n    except:", 1)
	before := claim(load(t, yaml), nil, report...).Put("cause")
	after := claim(load(t, yaml, "policy.md", policy+"Rain is no liquid.\n"), nil, report...).Put("cause")
	equal(t, "the reader's", before.Basis(ledger.ByReader), after.Basis(ledger.ByReader))
	equal(t, "a chat model's stands", before.Basis(ledger.ByReading) == after.Basis(ledger.ByReading), false)
}

func TestExplanationGivesTheWorkingAndTheNearestChange(t *testing.T) {
	c := claim(load(t, shop), object{"in_stock": false}, report...)
	found := c.Standing(answered(c, "cause", ledger.Unproven), false)
	verdict := apply(c, found).Verdict
	equal(t, "decision", verdict.Decision, "refund: The money goes back. The amount is 59.80.")
	equal(t, "summary", verdict.Summary, "By rule 3 (3.3): !in_stock. cause is unproven, and so nothing.")
	x := c.Explain(found, *verdict)
	equal(t, "working", fmt.Sprint(x.Working), "[amount = amount - 0.1 = 59.8 amount = 59.9]")
	equal(t, "changes", strings.Join(x.WouldChange, "\n"), `deny (amount 0), had cause been found to be fall or liquid
deny (amount 0), had claimed been 2026-04-04
deny (amount 0), had delivered been 2026-02-21
replace (amount 59.9), had in_stock been true`)
}

func TestExplanationHidesWhatWouldGiveAMaskedFactAway(t *testing.T) {
	c := claim(load(t, frame+`mask: [weight]
let: {grams: weight * 1000, heavy: grams > 5000}
rules:
  - {clause: "3.2", when: heavy, outcome: deny, outputs: {amount: 0}}
  - {clause: "3.2", outcome: replace, outputs: {amount: amount}}
`), object{"weight": "7.25"})
	x := c.Explain(nil, *apply(c, nil).Verdict)
	equal(t, "steps and changes", fmt.Sprint(x.When, x.WouldChange), "[heavy = true heavy = (masked)] []")
}

// The oracle tries every assignment of four findings, with no partial evaluation.
func TestExplorationAgreesWithBruteForce(t *testing.T) {
	names, dir := []string{"a", "b", "c", "d"}, t.TempDir()
	type term struct {
		text  string
		holds func(bits int) bool
	}
	var terms func(t *rapid.T, depth int) term
	terms = func(t *rapid.T, depth int) term {
		kind := rapid.IntRange(0, min(depth, 1)*3).Draw(t, "kind")
		if kind == 0 {
			i := rapid.IntRange(0, 3).Draw(t, "name")
			return term{names[i], func(bits int) bool { return bits>>i&1 == 1 }}
		}
		x, y := terms(t, depth-1), terms(t, depth-1)
		return []term{
			{"(" + x.text + " && !" + y.text + ")", func(bits int) bool { return x.holds(bits) && !y.holds(bits) }},
			{"(" + x.text + " || " + y.text + ")", func(bits int) bool { return x.holds(bits) || y.holds(bits) }},
			{"(" + x.text + " == " + y.text + ")", func(bits int) bool { return x.holds(bits) == y.holds(bits) }},
		}[kind-1]
	}
	rapid.Check(t, func(t *rapid.T) {
		yaml := frame + "findings:\n"
		for _, name := range names {
			yaml += "  " + name + ": {ask: Is it?, type: bool, unproven: false}\n"
		}
		yaml += "rules:\n"
		var conditions []term
		var outcomes []string
		for range rapid.IntRange(1, 4).Draw(t, "rules") {
			conditions, outcomes = append(conditions, terms(t, 2)), append(outcomes, rapid.SampledFrom([]string{"deny", "replace"}).Draw(t, "outcome"))
			yaml += fmt.Sprintf("  - {when: '%s', outcome: %s, outputs: {amount: 0}}\n", conditions[len(conditions)-1].text, outcomes[len(outcomes)-1])
		}
		book, err := tryLoad(dir, yaml+"  - {outcome: deny, outputs: {amount: 0}}\n")
		if err != nil {
			t.Fatal(err)
		}
		oracle := func(bits int) string {
			if i := slices.IndexFunc(conditions, func(c term) bool { return c.holds(bits) }); i >= 0 {
				return outcomes[i]
			}
			return "deny"
		}
		c, found := claim(book.Program(), nil, report...), rules.Findings{}
		truth, known := rapid.IntRange(0, 15).Draw(t, "truth"), rapid.IntRange(0, 15).Draw(t, "known")
		var matter []string
		for i, name := range names {
			if known>>i&1 == 1 {
				found[name] = answered(c, name, fmt.Sprint(truth>>i&1 == 1))[name]
				continue
			}
			for free := range 16 {
				if bits := truth&known | free&^known; oracle(bits) != oracle(bits^1<<i) && !slices.Contains(matter, name) {
					matter = append(matter, name)
				}
			}
		}
		a := apply(c, found)
		if slices.Sort(a.Needs); !slices.Equal(a.Needs, matter) || matter == nil && a.Verdict.Outcome != oracle(truth) {
			t.Fatalf("%s, where %v matter and the outcome is %s, under\n%s", gist(a), matter, oracle(truth), yaml)
		}
	})
}
