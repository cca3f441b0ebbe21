package serve_test

import (
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/dev/testbed"
)

const limited = `name: kettle
question: What does the customer get?
outcomes: [refund, deny]
outputs: {amount: {type: money}}
policy: [policy.md]
gate: {hard: {price: {type: money}}}
release: {hold_when: [{when: outputs.amount > 1000, reason: Over the limit, approvals: 2}]}
rules: [{clause: ["3.2"], outcome: refund, outputs: {amount: price}}]
`

func TestOnePersonIsOneApproverByEveryWayIn(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{Playbook: limited})
	tokens := "sam:reviewer:" + secretOf("sam") + ",ana:reviewer:" + secretOf("ana") + ",ana:admin:" + secretOf("laptop") + ",ben:reviewer:" + secretOf("ben")
	p := start(t, bed, auth.NewDoor(must(auth.Parse(tokens)), nil))
	sam, ana, laptop, ben := p.holder(t, "sam"), p.holder(t, "ana"), p.holder(t, "laptop"), p.holder(t, "ben")
	const uphold = `{"action": "uphold", "reason": "Right.", "by": "someone else"}`

	sam.expect("POST /v1/cases?by=nobody&wait=60", `{"id": "one", "facts": {"price": 2000}}`, 200)
	sam.expect("POST /v1/batch?wait=60", `{"id": "batch", "facts": {"price": 2000}}`, 200)
	sam.expect("POST /submit?playbook=kettle", "id=form&facts.price=2000", 303)
	for _, id := range []string{"one", "batch", "form"} {
		bed.Await(id)
		sam.expect("POST /v1/case/review?id="+id, uphold, 409, "sam submitted the case")
	}
	sam.expect("POST /v1/case/claim?id=one", "", 409, "sam submitted the case")

	ana.expect("POST /v1/case/claim?id=one", "", 200)
	ana.expect("POST /v1/case/review?id=one", uphold, 200, `"by":["ana"]`)
	laptop.expect("POST /v1/case/review?id=one", uphold, 409, "ana has already approved")
	laptop.expect("POST /case?id=one", "do=review&seen=3&action=uphold&reason=Still+right.&by=ben", 409, "has already approved", "Still right.")
	ben.expect("POST /case?id=one", "do=review&seen=3&action=uphold&reason=Right.", 303)
	ben.expect("GET /v1/case?id=one", "", 200, `"status":"decided"`, `"by":["ana","ben"]`, `"change":{"amount":2000}`)

	ben.expect("POST /v1/case/correct?id=one", `{"outcome": "refund", "outputs": {"amount": "ten"}, "reason": "Too much."}`, 422, "outputs.amount")
	ben.expect("POST /correct?id=one", "outcome=refund&outputs.amount=ten&reason=Far+too+much.", 422, "Far too much.", `value="ten"`)
	for range 2 {
		ben.expect("POST /correct?id=one", "against=one&outcome=deny&outputs.amount=0&reason=Paid+twice.", 303, "id=one~2")
	}
	sam.expect("POST /appeal?id=one", "against=one&reason=It+was+due.&exhibit-id=bank&exhibit-text=One+payment.", 409, "correction one~2", "It was due.", "One payment.")
	sam.expect("GET /v1/case?id=one", "", 200, `"in_force":{"id":"one~2","outcome":"deny"`)
	if page := ben.expect("GET /", "", 200, "<b>1</b> decided"); strings.Contains(page.body, "outcome=refund") {
		t.Error("the overview counts the verdict that was replaced")
	}
	sam.expect("POST /v1/case/appeal?id=one", `{"reason": "It was due."}`, 200, `"id":"one~3"`, `"appeal":{"by":"sam"`)
	ben.expect("GET /case?id=one~3", "", 200, "ben had a part in the verdict that was appealed")
	const withFile = "--part\r\nContent-Disposition: form-data; name=appeal\r\n\r\n" + `{"reason": "See the slip."}` +
		"\r\n--part\r\nContent-Disposition: form-data; name=file.slip; filename=slip.txt\r\n\r\nOne payment.\r\n--part--\r\n"
	sam.expect("POST /v1/case/cancel?id=one~3", "", 200)
	for range 2 {
		sam.expect("POST /v1/case/appeal?id=one", withFile, 200, `"id":"one~4"`)
	}
	ben.expect("GET /v1/case/file?id=one~4&exhibit=slip", "", 200, "One payment.")
	ben.expect("GET /v1/cases?in_force=true", "", 200, `"id":"one~2"`)
}
