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
