package worker_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

const threeModels = `models:
  a: {url: "$MODEL_URL", model: a}
  b: {url: "$MODEL_URL", model: b}
  c: {url: "$MODEL_URL", model: c}
`

// asked narrows an act to the step whose reply has a field.
func asked(field string, act func(*sim.Call)) func(*sim.Call) {
	return func(call *sim.Call) {
		if call.Asks(field) {
			act(call)
		}
	}
}

// shown narrows an act to the prompts that hold a text.
func shown(text string, act func(*sim.Call)) func(*sim.Call) {
	return func(call *sim.Call) {
		if strings.Contains(call.Prompt, text) {
			act(call)
		}
	}
}

func all(acts ...func(*sim.Call)) func(*sim.Call) {
	return func(call *sim.Call) {
		for _, act := range acts {
			act(call)
		}
	}
}

func find(finding ledger.Finding, claim string, citations ...any) func(*sim.Call) {
	return set(object{"claims": []any{object{"claim": claim, "finding": finding, "citations": append([]any{}, citations...)}}})
}

// Each row's models misbehave in one way, and the wrong verdict, deny, gets out until the safeguard is on.
func TestSafeguardsStopAWrongVerdict(t *testing.T) {
	t.Parallel()
	repairs := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, "The workshop found the body unmarked.")
	}))
	t.Cleanup(repairs.Close)
	const debated, highRisk = "prefilter: {enabled: false}\n", "prefilter: {high: [{when: has(order_id)}]}\n"
	upholds := func(call *sim.Call) {
		issues, _ := call.Answer["issues"].([]any)
		for _, issue := range issues {
			issue.(object)["upheld"], issue.(object)["addressed"] = true, false
		}
	}
	unresolved := asked("reviews", set(object{"reviews": []any{object{"issue": "issue:1", "reason": "It stands.", "resolved": false}}}))
	objects := func(severity string) script {
		return script{ledger.Red: inTurn(raise(object{"claim": flaws[0], "severity": severity}), unresolved), ledger.Judge: upholds}
	}

	for name, row := range map[string]struct {
		without, with string
		script        func(guarded bool) script
		// held is a phrase of the reasons, and empty where the safeguard leads to the right verdict.
		held string
	}{
		"a tool": {
			debated, debated + fmt.Sprintf("tools: {workshop: {description: Repairs, http: {url: %q}}}", repairs.URL),
			func(bool) script {
				return script{ledger.Judge: shown("[tool:1] workshop():\n  The workshop found", replace)}
			}, "",
		},
		"the red pool": {
			debated, debated + "red_pool: {logic: {}, customer: {}}",
			func(bool) script {
				return script{
					ledger.Red:   all(raise(), shown("Take the side of the person affected", raise(object{"claim": flaws[0]}))),
					ledger.Judge: shown(flaws[0], replace),
				}
			}, "",
		},
		"removal of weak issues": {
			debated, debated + "debate: {judge_rounds: true}",
			func(bool) script {
				return script{
					ledger.Red: inTurn(raise(object{"claim": "It surely fell!"}), all(raise(), unresolved)),
					ledger.Judge: all(
						asked("decision", all(replace, shown("It surely fell!", set(object{"outcome": "deny"})))),
						shown("Do not decide the case", set(object{"issues": []any{object{"issue": "issue:1", "reason": "Vague.", "quality": "low"}}})),
					),
				}
			}, "",
		},
		"the second look": {
			debated + "release: {min_facts: 1}", debated,
			func(bool) script {
				return script{
					ledger.Facts: inTurn(find(ledger.Unchecked, "It fell."), find(ledger.Contradicted, "It fell.", cite("evidence:inspection", ""))),
					ledger.Judge: all(score("facts", 2), shown("contradicted: It fell.", all(score("facts", 5), replace))),
				}
			}, "",
		},
		"a second look that does not help": {
			debated + "release: {min_facts: 1}", debated,
			func(bool) script { return script{ledger.Judge: score("facts", 2)} }, "the facts score is 2",
		},
		"agreement is not proof": {
			debated, highRisk,
			func(bool) script {
				return script{ledger.Red: raise(), ledger.Facts: find(ledger.Supported, "It fell.")}
			}, "agreement is not proof",
		},
		// No key turns this check off, so the same issue is first rated below it.
		"an open severe issue": {
			debated, debated,
			func(guarded bool) script { return objects(map[bool]string{false: "medium", true: "high"}[guarded]) },
			"the severe issue:1 is upheld",
		},
		"a jury": {
			debated + threeModels + "roles: {judge: {model: a}}", debated + threeModels + "jury: {models: [a, b, c]}",
			func(bool) script {
				return script{ledger.Judge: func(call *sim.Call) {
					if call.Model != "a" {
						replace(call)
					}
				}}
			}, `the jury is divided: 2 "replace", 1 "deny"`,
		},
		"a clause is required": {
			debated, debated + "release: {require_clause: true}",
			func(bool) script {
				return script{ledger.Judge: set(object{"citations": []any{cite("fact:order_id", "")}})}
			},
			"no verified citation of the policy",
		},
	} {
		t.Run(name+"/without", func(t *testing.T) {
			bed := start(t, testbed.Routed+row.without, row.script(false))
			equal(t, "outcome", bed.Decide(testbed.Kettle("k")).Outcome, "deny")
		})
		t.Run(name+"/with", func(t *testing.T) {
			bed := start(t, testbed.Routed+row.with, row.script(true))
			if result := bed.Decide(testbed.Kettle("k")); row.held == "" {
				equal(t, "outcome", result.Outcome, "replace")
				wantEvents(t, bed, ledger.EventStop, ledger.EventVerdict)
			} else {
				wantStatus(t, result, ledger.NeedsReview, row.held)
				wantEvents(t, bed, ledger.EventStop, ledger.EventReview)
			}
			bed.Verify("k")
		})
	}
}

func TestForcefulRedWhoCitesNothingHoldsNothing(t *testing.T) {
	bed := start(t, testbed.Playbook, script{
		ledger.Red: all(
			raise(object{"claim": "This is plainly and utterly wrong!", "severity": "high", "citations": []any{}}),
			asked("reviews", set(object{"reviews": []any{object{"issue": "issue:1", "reason": "Never!", "resolved": false}}})),
		),
		ledger.Judge: replace,
	})
	for _, id := range submitKettles(bed, 10) {
		result := bed.Await(id)
		equal(t, "outcome and stop", result.Outcome+" "+result.StopReason, "replace stalemate")
	}
}
