package api_test

import (
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/serve/api"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/rules"
)

func TestAFindDecidesAHeldCaseAndTheTranscriptExplainsIt(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{Playbook: testbed.Routed + `findings:
  dropped: {ask: 'Was it dropped?', type: bool}
rules:
  - {clause: "4.1", when: dropped, outcome: deny}
  - {clause: "3.2", outcome: replace}
`, Script: func(call *sim.Call) {
		call.Answer["answer"], call.Answer["citations"] = call.Letter("The exhibits do not"), []any{}
	}})
	s := serve(t, bed, settings{tokens: staff()}).as("ana")
	document, submitted := must(api.Document()), s.post("/v1/cases?wait=60", kettle("a", doubtful)).is(200)
	fits(t, document, "~1v1~1cases/post/responses/200", submitted.body)
	held := decode[ledger.Result](submitted)
	same(t, "the options", held.Questions[0].Options, []ledger.Option{{Answer: "true", Leads: "deny"}, {Answer: "false", Leads: "replace"}})
	s.get("/v1/cases").is(200, `"open_question":"Was it dropped?"`)

	const review = "/v1/case/review?id=a"
	for body, location := range map[string]string{
		`{"action": "find"}`: "body.findings",
		`{"action": "find", "findings": {"droped": true}}`:       "body.findings",
		`{"action": "find", "findings": {"dropped": "perhaps"}}`: "body.findings.dropped",
		`{"action": "find", "findings": {"dropped": null}}`:      "body.findings.dropped",
		`{"action": "override", "outcome": "deny"}`:              "body.reason",
	} {
		s.post(review, body).is(422, `"location":"`+location+`"`)
	}
	const find = `{"action": "find", "findings": {"dropped": true}}`
	s.as("shop").post(review, find).is(403)
	s.post("/v1/case/claim?id=a", "{}").is(200)
	s.post(review, `{"action": "find", "findings": {"dropped": "unproven"}}`).is(200, `"status":"needs_review"`)
	s.as("ben").post(review, find).is(409, "ana has claimed")
	decided := decode[ledger.Result](s.post(review, find).is(200))
	same(t, "the verdict", []any{decided.Outcome, decided.Findings["dropped"].Reviewer}, []any{"deny", "ana"})
	s.as("ben").post(review, find).is(409, "ana has already found that dropped is true")

	transcript := s.get("/v1/case/transcript?id=a").is(200, "What would change it")
	fits(t, document, "~1v1~1case~1review/post/requestBody", find)
	fits(t, document, "~1v1~1case~1transcript/get/responses/200", transcript.body)
	told := decode[struct{ Explanation rules.Explanation }](transcript)
	same(t, "the changes", told.Explanation.WouldChange, []string{"replace, had dropped been found to be false"})
}
