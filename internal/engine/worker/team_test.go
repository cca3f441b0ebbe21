package worker_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/ledger"
)

const byPrice = `team: 'price > 500 ? "senior" : "desk"'` + "\n"

func TestACaseHasItsTeamFromItsFirstRecord(t *testing.T) {
	bed := start(t, `name: kettle
question: Must the shop replace the kettle?
outcomes: [deny, replace]
protocol: direct
prefilter: {enabled: false}
currency: EUR
gate:
  hard: {order_id: {type: string}, price: {type: money}}
`+byPrice, nil)
	for id, c := range map[string]struct {
		price any
		team  string
	}{"small": {"€12", "desk"}, "large": {"1,200.50", "senior"}, "absent": {nil, ""}, "malformed": {"a lot", ""}, "foreign": {"$12", ""}} {
		result := bed.Decide(ledger.Case{ID: id, Facts: map[string]any{"price": c.price}})
		wantStatus(t, result, ledger.NeedsInfo)
		equal(t, id+" at first", bed.Records(id)[0].Ledger.Team, c.team)
		equal(t, id+" when blocked", result.Team, c.team)
		equal(t, id+" is flagged", strings.Contains(strings.Join(result.Flags, ""), "no team"), c.team == "")
	}
	amended, err := bed.Client.Amend(bed.Ctx, "kettle", "small", ledger.Amendment{Facts: map[string]any{"price": "900", "order_id": "A-7"}}, ledger.Act{})
	equal(t, "the amendment's error", err, nil)
	equal(t, "team once amended", amended.Team, "senior")
	bed.Await("small")
	bed.Verify("small")
	var teams []string
	for _, event := range bed.Events() {
		var body ledger.Result
		if json.Unmarshal(event.Body, &body) == nil && body.ID == "small" {
			teams = append(teams, body.Team)
		}
	}
	equal(t, "teams in events", strings.Join(teams, " "), "desk senior")
}

func TestATeamWaitsForTheFactThatIsExtracted(t *testing.T) {
	book := strings.Replace(extracting, "hard: {price: {type: money}}", "soft: {price: {type: money, default: 0}}", 1) + byPrice
	bed := start(t, book, script{ledger.Prefilter: set(object{"fields": []any{price("evidence:email", "I paid $1,259.90", "$1,259.90")}})})
	equal(t, "team", bed.Decide(emailed("k")).Team, "senior")
	equal(t, "team before extraction", bed.Records("k")[0].Ledger.Team, "")
	bed.Verify("k")
}
