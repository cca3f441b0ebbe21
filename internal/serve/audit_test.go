package serve_test

import (
	"encoding/json"
	"strings"
	"testing"
)

// namesCase passes over the receipt, whose own text has the id.
func namesCase(text string) bool {
	return strings.Count(text, "-decided") > strings.Count(text, "Paid for ")
}

func TestATeamAuditsAndHoldsOnlyItsOwnCases(t *testing.T) {
	o := newOffice(t)
	o.Load("name: kettle\n"+teamed+`team: 'amount > 500 ? "senior" : "desk"'`+"\naudit: {sample: 1, pause_above: 0.5}\n", nil)
	desk, admin := o.people["reviewer-desk"], o.people["admin-all"]
	next := func(p person) string {
		var reply struct{ Next struct{ Sample string } }
		body := p.expect("POST /v1/audit/next", "", 200).body
		if err := json.Unmarshal([]byte(body), &reply); err != nil || namesCase(body) {
			t.Fatalf("the next sample is %s (%v)", body, err)
		}
		return reply.Next.Sample
	}
	for _, c := range []struct {
		prefix string
		amount int
	}{{"other", 900}, {"own", 20}} {
		o.file(t, c.prefix, c.amount)
		o.Bus.AwaitOutbox(o.Ctx)
	}
	own, others := next(desk), next(admin)
	desk.expect("POST /v1/audit/answer?sample="+others, `{"outcome": "deny"}`, 404)
	desk.expect("GET /sample?id="+others, "", 404)
	desk.expect("GET /v1/audit/file?exhibit=receipt&sample="+others, "", 404)
	admin.expect("GET /v1/audit/file?exhibit=receipt&sample="+own, "", 409)
	desk.expect("GET /v1/audit/file?exhibit=receipt&sample="+own, "", 200, "Paid for own")
	desk.expect("GET /sample?exhibit=receipt&id="+own, "", 200, "Paid for own")
	admin.expect("POST /v1/audit/answer?sample="+others, `{"outcome": "replace"}`, 200, `"id":"other-decided"`, `"wrong":true`)
	admin.expect("POST /v1/case/place-legal-hold?id=other-decided", `{"reason": "A claim."}`, 200, `"by":"admin-all"`)
	admin.expect("POST /v1/erase", `{"id": "other-decided"}`, 409, "A claim.")

	if page := desk.expect("GET /sample?id="+own, "", 200, "no sign of a fall").body; namesCase(page) || strings.Contains(page, "ensemble") {
		t.Error("the auditor's page leads to the verdict")
	}
	desk.expect("POST /sample?id="+own, "action=outcome:perhaps&reason=Typed+with+care", 422, "must be one of", "Typed with care")
	desk.expect("POST /v1/audit/answer?sample="+own, `{"outcome": "perhaps"}`, 422, `"location":"body.outcome"`)
	desk.expect("POST /sample?id="+own, "action=outcome:deny", 303)
	desk.expect("GET /sample?id="+own, "", 200, "agrees with the verdict", "own-decided")
	if sample := next(desk); sample != "" {
		t.Errorf("the desk was given %s too", sample)
	}
	desk.expect("GET /v1/audit", "", 200, `"answered":1,"wrong":0`, `"routes":[]`)
	for _, page := range []string{"/v1/audit", "/v1/audit/labels", "/v1/legal-holds", "/audit", "/labels", "/retention"} {
		admin.expect("GET "+page, "", 200, "other-decided")
		if strings.Contains(desk.expect("GET "+page, "", 200).body, "other-decided") {
			t.Errorf("%s shows the desk another team's case", page)
		}
	}
}
