package evidence

import (
	"fmt"
	"strings"
	"testing"
)

func TestCompare(t *testing.T) {
	const fall, days = "Damage from a fall is excluded.", "What fails in the first 30 days is replaced."
	byPlace := NewCorpus([]Source{{ID: "policy:p-p1", Text: "# Fees\nPay first."}, {ID: "policy:p-p2", Text: "# Fees\nThen wait."}})
	for _, c := range []struct {
		earlier     *Corpus
		later, want string
	}{
		{stored(t, "# Shop\n1.1 Pay \"all\":\n(a) tax\n\n1.2 "+fall), "# Shop\n1.1 Pay\n“all”:\n\na. tax\n\n1.2 " + fall, ""},
		{stored(t, "1.1 Goods go back\nwithin 30 days."), "1.1 Goods go back\nwithin 60 days.", "changed 1.1>1.1"},
		{stored(t, "1.1 Fees:\n\n| A | B |\n|-|-|\n| x | -5 |"), "1.1 Fees:\n\n| A | B |\n|-|-|\n| x | 5 |", "changed 1.1>1.1"},
		{stored(t, "1.1 "+days+"\n1.2 "+fall), "1.1 Keep it.\n1.2 " + strings.Replace(days, "30", "60", 1) + "\n1.3 " + fall, "added >1.1, changed 1.1>1.2, moved 1.2>1.3"},
		{stored(t, "## Covered\n1.1 A fall."), "## Not covered\n1.1 A fall.", "changed 1.1>1.1"},
		{stored(t, "1.1 Pay.[^a]\n\n1.2 Go.\n\n[^a]: In cash."), "1.1 Pay.[^a]\n\n[^a]: By card.", "changed 1.1>1.1, removed 1.2>"},
		{byPlace, "## Fees\nPay first.\n\nThen go.", "changed p-p2>p-p2"},
	} {
		var got []string
		for _, d := range Compare(c.earlier, stored(t, c.later)) {
			got = append(got, strings.ReplaceAll(fmt.Sprintf("%s %s>%s", d.Change, d.Was.ID, d.Now.ID), policyKind, ""))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%q: got %q, want %q", c.later, got, c.want)
		}
	}
}

func TestAnItemIsCitedByItsOwnWords(t *testing.T) {
	set := NewSet(stored(t, "3.2 These are not covered:\n(a) a fall;\n(b) water.\n\nBut ask us."), nil)
	for citation, want := range map[[2]string]bool{
		{"policy:3.2", "water"}: true, {"policy:3.2(b)", "water"}: true, {"3.2(a)", "not covered: (a) a fall"}: true,
		{"policy:3.2(a)", "water"}: false, {"policy:3.2(a)", "are not covered"}: false, {"policy:3.2(b)", "ask us"}: false,
	} {
		if got := set.Resolve(citation[0], citation[1]); got.Verified != want {
			t.Errorf("%q: got %+v", citation, got)
		}
	}
	if shown, _ := set.All(1000); len(shown) != 1 || !set.Holds("policy:3.2", "policy:3.2(b)") || set.Holds("policy:3.2(a)", "policy:3.2") {
		t.Errorf("got %+v", shown)
	}
}

func TestEveryPartOfATableHasItsNotes(t *testing.T) {
	table := "## Fees\n| Route | Fee* |\n|-|-|\n" + strings.Repeat("| From the north to the south by sea | $5 |\n", 80) + "| Islands | $9[^far] |\n\n*Tax is extra.\n\n[^far]: Not in winter."
	parts := stored(t, table).Named("Fees")
	for _, part := range parts {
		if !strings.Contains(part.Text, "*Tax is extra.") || strings.Contains(part.Text, "Islands") != strings.Contains(part.Text, "[^1]: Not in winter.") {
			t.Errorf("got %q", part.Text)
		}
	}
	if len(parts) < 2 {
		t.Errorf("got %d parts", len(parts))
	}
}
