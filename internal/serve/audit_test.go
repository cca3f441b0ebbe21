package serve_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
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
	submitter := o.people["submitter-all"]
	submitter.expect("GET /v1/case?namespace=/sample&id="+others, "", 404)
	for _, side := range []string{ledger.Samples, ledger.Routes, ledger.LegalHolds} {
		submitter.expect("GET /v1/cases?namespace="+side, "", 422)
		submitter.expect("GET /v1/cases/export?namespace="+side, "", 422)
	}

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

func TestAnAuditorCannotLookTheirSampleUp(t *testing.T) {
	o := newOffice(t)
	o.Load("name: kettle\n"+teamed+"audit: {sample: 1}\n", nil)
	auditor, other := o.people["reviewer-all"], o.people["admin-all"]
	batch := bus.BatchID([]string{o.file(t, "own", 20)[2].Key()})
	var reply struct{ Next struct{ Sample string } }
	o.Until("the verdict is sampled", func() bool {
		return json.Unmarshal([]byte(auditor.expect("POST /v1/audit/next", "", 200).body), &reply) == nil && reply.Next.Sample != ""
	})
	other.expect("POST /v1/case/appeal?id=own-decided", `{"reason": "Unfair."}`, 200)

	// No route tells them of the case or of its appeal, other than to refuse.
	for _, r := range routes {
		for _, id := range []string{"own-decided", "own-decided~2"} {
			request, body := r.on(ledger.Ref{Namespace: ledger.Live, Playbook: "kettle", ID: id})
			if !strings.HasPrefix(request, "GET") {
				continue
			}
			if a := auditor.send(request, body); a.status == 200 && (strings.Contains(a.body, `"id":"own-decided`) || strings.Contains(a.body, "<bdi>own-decided") || strings.Contains(a.body, "\nown-decided")) {
				t.Errorf("%s gave %.1000s", request, a.body)
			}
		}
	}
	auditor.expect("GET /case?id=own-decided~2", "", 409, "answer that first")
	auditor.expect("POST /v1/case/correct?id=own-decided", `{"outcome": "deny", "reason": "A guess."}`, 409, "answer that first")
	auditor.expect("GET /v1/cases?fact=order_id=A-7&outcome=deny&count=true", "", 200, `"total":0`, `"auditing":true`)
	auditor.expect("GET /cases", "", 200, "2 cases", "left out until")
	auditor.expect("GET /v1/cases/export?outcome=replace", "", 409)
	auditor.expect("GET /v1/batch?id="+batch, "", 200, `"outcome":"deny","cases":1`)
	other.expect("GET /v1/cases?fact=order_id=A-7&outcome=deny&count=true", "", 200, `"total":1`)

	auditor.expect("POST /v1/audit/answer?sample="+reply.Next.Sample, `{"outcome": "deny"}`, 200)
	auditor.expect("GET /case?id=own-decided", "", 200)
	auditor.expect("GET /v1/cases/export", "", 200, "own-decided~2")
}
