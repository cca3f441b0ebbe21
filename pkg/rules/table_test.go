package rules_test

import (
	"strings"
	"testing"
)

const fees = frame + `tables:
  fee: {file: fees.csv, keys: [category, kilos], bands: {kilos: up_to}}
let:
  rate: fee[category][weight].percent / 100
rules: [{outcome: refund, outputs: {amount: "round(amount * rate, 2)"}}]
`

func TestTableGivesOneResultHoweverItIsSaved(t *testing.T) {
	for name, file := range map[string]string{
		"plain":               "category,kilos,percent\nsmall goods,2,10\nsmall goods,,12.5\n",
		"by a spreadsheet":    "\ufeffFees 2026;;\r\n;;\r\nCategory;Kilos;Percent\r\nSmall Goods;2,0;10%\r\n;;\r\nSmall Goods;;12,5%\r\n",
		"with tabs, unsorted": "percent\tcategory\tkilos\n12.5\tsmall_goods\t\n10\t\"small goods\"\t2\n",
	} {
		p := load(t, fees, "fees.csv", file)
		for weight, want := range map[string]string{"0.5": "5.99", "2": "5.99", "2.01": "7.49"} {
			equal(t, name+" at "+weight, gist(apply(claim(p, object{"category": "small goods", "weight": weight}), nil)), "refund "+want+" by rule 1")
		}
	}
}

func TestMissingRowOrCellHoldsTheCase(t *testing.T) {
	p := load(t, strings.Replace(fees, "up_to", "from", 1), "fees.csv", "category,kilos,percent\ntoys,1,10\ntoys,5,\ntoys,9,Not accepted\n")
	for cause, facts := range map[string]object{
		"table fee has no row for category tools":                        {"category": "tools", "weight": 2},
		"table fee has no row for category toys, kilos 0.5":              {"category": "toys", "weight": 0.5},
		"table fee has no percent in the row for category toys, kilos 5": {"category": "toys", "weight": 5},
		"a value has the wrong type":                                     {"category": "toys", "weight": 9},
	} {
		if got := gist(apply(claim(p, facts), nil)); !strings.HasPrefix(got, "held: rule 1 holds, but its amount cannot be computed: "+cause) {
			t.Errorf("got %s, want a hold with %q", got, cause)
		}
	}
	equal(t, "an absent key", gist(apply(claim(p, object{"weight": 2}), nil)), "lacks [category]")
}

func TestKeysAndCellsAreReadAsTheyAreUsed(t *testing.T) {
	const table = `tables: {zone: {keys: [code], rows: [{code: "1.1", cap: 1, open: "no"}, {code: "1.10", cap: 2, open: "yes"}, {code: "7.0", cap: 3}]}}
let: {each: "amount / weight"}
`
	for _, try := range []struct {
		when  string
		facts object
		want  string
	}{
		{"zone[category].cap == 2", object{"category": "1.10"}, "deny 0 by rule 1"},
		{"zone[category].cap == 2", object{"category": "1.1"}, "refund 1 by rule 2"},
		{"zone[weight].cap == 3", object{"weight": 7}, "deny 0 by rule 1"},
		{"zone[weight].cap == 1", object{"weight": 1.1}, "held: rule 1 cannot be applied: several rows of table zone are for code 1.1"},
		{"zone[category].open == true", object{"category": "1.10"}, "deny 0 by rule 1"},
		{`zone[category].open == "yes"`, object{"category": "1.10"}, "deny 0 by rule 1"},
		{"has(zone[category].open)", object{"category": "7.0"}, "refund 1 by rule 2"},
		{"has(zone[category].cap)", object{"category": "9"}, "refund 1 by rule 2"},
		{"has(zone[category].cap)", nil, "lacks [category]"},
		{"has(each) && each > 5", nil, "refund 1 by rule 2"},
		{"has(each) && each > 5", object{"weight": 0}, "held: rule 1 cannot be applied"},
	} {
		p := load(t, frame+table+"rules: [{when: '"+try.when+"', outcome: deny, outputs: {amount: 0}}, {outcome: refund, outputs: {amount: 1}}]")
		if got := gist(apply(claim(p, try.facts), nil)); !strings.HasPrefix(got, try.want) {
			t.Errorf("%s on %v: got %s, want %s", try.when, try.facts, got, try.want)
		}
	}
}

func TestAnUnroundedQuotientIsNotPaid(t *testing.T) {
	got := gist(apply(claim(load(t, frame+"rules: [{outcome: refund, outputs: {amount: 100 / 3}}]"), nil), nil))
	equal(t, "held", strings.HasPrefix(got, "held: ") && strings.Contains(got, "round(x, 2)"), true)
}

func TestListFunctions(t *testing.T) {
	for expression, want := range map[string]string{
		"[3, 1, 2].sort()[0]": "1", "sum([3, 1, 2].sort().reverse().slice(0, 2))": "5", "sum([1].slice(0, 9))": "1",
		"sum(range(1, 5))": "10", "max([1, 7, 2]) + min([4, 3])": "10", "ceil(1.2) + floor(1.8)": "3",
		`[{"w": 9}, {"w": 4}].sortBy(b, b.w)[0].w`: "4",
	} {
		p := load(t, frame+"rules: [{outcome: refund, outputs: {amount: '"+expression+"'}}]")
		equal(t, expression, gist(apply(claim(p, nil), nil)), "refund "+want+" by rule 1")
	}
}
