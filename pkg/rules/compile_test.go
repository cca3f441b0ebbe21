package rules_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnUnknownNameIsRefusedWithItsLineAndTheNearest(t *testing.T) {
	table := "tables: {fee: {keys: [category], rows: [{category: toys, percent: 5}]}}\n"
	rule := func(text string) string { return table + "rules:\n  - {" + text + "}" }
	when := func(condition string) string { return rule("when: '" + condition + "', then: review") }
	for yaml, want := range map[string]string{
		when("in_stok"):                                    "did you mean in_stock?",
		when(`caus == "fall"`):                             "did you mean cause?",
		when(`cause == "fell"`):                            "did you mean fall?",
		when(`facts.colour == "red"`):                      "colour is not a declared fact",
		when(`fee[category].percnt > 1`):                   "the nearest is percent",
		when(`fees[category].percent > 1`):                 "did you mean fee?",
		when(`fee.percent > 1`):                            "look it up as fee[category].percent",
		rule("outcome: denny, outputs: {amount: 0}"):       "the nearest is deny",
		rule("outcome: deny, outputs: {amont: 0}"):         "the nearest is amount",
		rule("outcome: deny, outputs: {amount: in_stock}"): "does not give a value of type money",
		rule("outcome: deny"):                              "give the output amount",
		rule("clause: 4.2, then: review"):                  `"4.2" is not a clause or a heading of the policy; the nearest is`,
		rule("then: debat"):                                "the nearest is debate",
		rule("then: review}\nlet: {a: b, b: a"):            "it depends on itself",
		rule("then: review}\nlet: {cause: 1"):              "choose another name",
		rule("then: review}\ntests:\n  - {findings: {caus: fall}, expected: {outcome: deny}"): "the nearest is cause",
		"rules: [{then: review}]\nprotocol: debate":                                           "a playbook with rules has the protocol rules",
	} {
		yaml = frame + cause + yaml
		line := fmt.Sprintf("playbook.yaml:%d: ", strings.Count(yaml, "\n")+1)
		if _, err := tryLoad(t.TempDir(), yaml); err == nil || !strings.Contains(err.Error(), line) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q with %q", err, line, want)
		}
	}
}

func TestAFaultyFindingOrTableIsRefused(t *testing.T) {
	for want, change := range map[string][2]string{
		`"fell" is not one of the values; the nearest is fall`: {"says: {fall:", "says: {fell:"},
		"the nearest is nothing":                               {"unproven: nothing", "unproven: nothin"},
		"the nearest is category":                              {`[inspection, "*"]`, `["fact:catgory"]`},
		"nearly the gate's exhibit inspections":                {"  derived:", "  evidence: [{id: inspections}]\n  derived:"},
		"the exhibit medical is masked":                        {"gate:", "mask: [evidence.medical]\ngate:"},
		"a finding has no default":                             {"unproven: nothing", "default: nothing"},
		"must be a fact that every case has":                   {"It got wet.", "'The {category} got wet.'"},
	} {
		if _, err := tryLoad(t.TempDir(), strings.Replace(shop, change[0], change[1], 1)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for want, file := range map[string]string{
		"an earlier row has the same category and kilos": "category,kilos,percent\ntoys,1,5\nToys,1.0,6\n",
		"is ambiguous":                     "category,kilos,percent\ntoys,1,\"1,299\"\n",
		"line 2 has a cell under no":       "category,kilos,percent\ntoys,1,12,5\n",
		"no line names the columns":        "kind,kilos,percent\ntoys,1,5\n",
		"kilos must be a number, or empty": "category,kilos,percent\ntoys,heavy,5\n",
	} {
		if _, err := tryLoad(t.TempDir(), fees, "fees.csv", file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLint(t *testing.T) {
	equal(t, "warnings", strings.Join(load(t, frame+cause+`rules:
  - {clause: "3.2", when: age > 45, outcome: deny, outputs: {amount: 0}}
  - {when: age > 60 && in_stock, outcome: refund, outputs: {amount: 0}}
  - {clause: "3.2", when: age <= 30 && in_stock, outcome: replace, outputs: {amount: amount}}
`).Lint(), "\n"), `rule 2 can never hold: its condition is false, or an earlier rule holds, on every value tried
no rule holds, and so the case is held, when age is 0, in_stock is false
rule 1 (3.2) has the figure 45, which its clause does not
no rule reads the finding cause
no rule or finding names these clauses: 3.3, 4.1`)
	equal(t, "of a sound playbook", len(load(t, strings.Replace(shop, " - 0.1", "", 1)).Lint()), 0)
}

func TestAPlaybooksOwnTests(t *testing.T) {
	trials, unreached := load(t, shop+`tests:
  - {facts: {age: 31}, expected: {outcome: deny}}
  - {name: wrong, facts: {age: 3, in_stock: true, amount: 5}, expected: {outcome: replace, outputs: {amount: 6}}}
  - {facts: {age: 3}, findings: {cause: nothing}, expected: {status: needs_info}}
`).Try()
	equal(t, "trials", fmt.Sprint(trials),
		"[{test 1 true deny (amount 0) deny 2} {wrong false replace (amount 5) replace (amount 6) 4} {test 3 true needs_info: in_stock needs_info 0}]")
	equal(t, "unreached", fmt.Sprint(unreached), "[rule 1 (4.1) rule 3 (3.3)]")
}

func TestATestsDerivedValueReachesThoseDerivedFromIt(t *testing.T) {
	trials, _ := load(t, frame+`    late: age > 30
rules: [{when: late, then: review}, {then: debate}]
tests: [{facts: {age: 30}, expected: {then: debate}}, {facts: {age: 31, delivered: 2026-03-04, claimed: 2026-03-05}, expected: {status: needs_review}}]
`).Try()
	equal(t, "passed", trials[0].Passed && trials[1].Passed, true)
}

func TestLintKnowsThatAFindingCanBeAbsent(t *testing.T) {
	p := load(t, frame+"findings: {total: {ask: Total?, type: money}}\nrules: [{when: has(total), then: review}, {then: debate}]")
	equal(t, "a false warning", strings.Contains(fmt.Sprint(p.Lint()), "can never hold"), false)
}
