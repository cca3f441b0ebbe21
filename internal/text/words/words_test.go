package words

import (
	"slices"
	"strings"
	"testing"
)

func check[T comparable](t *testing.T, f func(string) T, table map[string]T) {
	t.Helper()
	for text, want := range table {
		if got := f(text); got != want {
			t.Errorf("%q: got %#v, want %#v", text, got, want)
		}
	}
}

func joined(f func(string) []string) func(string) string {
	return func(text string) string { return strings.Join(f(text), "|") }
}

func TestSplit(t *testing.T) {
	check(t, joined(Split), map[string]string{
		"":                 "",
		"It isn't 3.2, no": "It| |isn't| |3.2|,| |no",
		"30天内换新。":          "30|天|内|换|新|。",
	})
}

func TestFold(t *testing.T) {
	check(t, Fold, map[string]string{
		"  Clause\u00a0３．２\r\n\tAPPLIES ": "clause 3.2 applies",
		"“Don’t” «x» 「y」":                 "'don't' 'x' 'y'",
		"签收 30 天\n内":                      "签收30天内",
		"cafe\u0301 re\u200bfund":         "café refund",
		"ｶﾞｽ":                             "ガス",
		"10² ½ 3-5":                       "10² ½ 3-5",
	})
}

func TestFoldTreatsASCIIAsItDoesOtherText(t *testing.T) {
	const noWidth = "\u200b"
	for a := range rune(128) {
		for b := range rune(128) {
			text := string([]rune{a, b, 'x', a, b})
			if got, want := Fold(text), Fold(text+noWidth); got != want {
				t.Fatalf("%q: got %q, want %q", text, got, want)
			}
		}
	}
}

func TestTerms(t *testing.T) {
	check(t, joined(Terms), map[string]string{
		"The kettles were replaced under clause 3.2.": "kettl|replac|claus|3.2",
		"The seller's order_id isn't water-damaged":   "seller|order|id|water|damag",
		"三十天内换新，好":                                    "三十|十天|天内|内换|换新|好",
		"收到kettle后30天":                                "收到|kettl|后|30|天",
	})
}

func TestNumbers(t *testing.T) {
	check(t, joined(Numbers), map[string]string{
		"$59.90, 1,299.00 and ０５９．９０":            "59.9|1299|59.9",
		"59,90 or 1.299,50 or 1,2,3":             "59.9|1299.5|1|2|3",
		"-5 from 3-5 on 2026-03-04, .5, 100":     "-5|3|5|2026|3|4|0.5|100",
		"A-7, 5kg, 3.2.1":                        "7|5|3.2.1",
		"12345678901234567890123":                "12345678901234567890123",
		"thirty days or twenty-five":             "30|25",
		"two thousand one hundred and five":      "2105",
		"a hundred and a kettle, 1.5 million":    "100|1500000",
		"two three, five and six":                "2|3|5|6",
		"a new one, no one, a one-year warranty": "1",
		"三十天，两件，第五条，一年，1.5万元":                    "30|2|5|1|15000",
		"一百五，一百零五，一万二千，百分之二十":                    "150|105|12000|20",
		"万一，一起，十分，千万，一一，一个":                      "",
		"订单3，30天，1，299元":                         "3|30|1299",
	})
}

func TestNegations(t *testing.T) {
	check(t, Negations, map[string]int{
		"It is covered, a notable knot":        0,
		"It is NOT covered and can’t be":       2,
		"Never without a receipt, unless none": 4,
		"Order No. 5 is non-refundable":        1,
		"不予退款，未发现跌落，没收到":                       3,
		"非常满意的不锈钢无线水壶是否换新":                     0,
	})
}

func TestTokens(t *testing.T) {
	check(t, Tokens, map[string]int{"": 0, "a": 1, "The kettle failed": 5, "水壶坏了": 4})
}

func TestClip(t *testing.T) {
	check(t, func(text string) string { return Clip(text, 3) }, map[string]string{"": "", "水壶坏": "水壶坏", "水壶坏了": "水壶…"})
	if got := Clip("kettle", 0); got != "" {
		t.Errorf("a limit of 0 left %q", got)
	}
}

func FuzzWords(f *testing.F) {
	for _, seed := range []string{"It isn't -3.20, 1,299万", "三十天 ｶﾞ\xff", "a hundred and one'"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := strings.Join(Split(text), ""); got != text {
			t.Errorf("Split lost text: %q", got)
		}
		if slices.Contains(slices.Concat(Atoms(text), Terms(text), Numbers(text)), "") {
			t.Error("an empty atom, term or number")
		}
		if Negations(text) > len(text) {
			t.Error("more negations than bytes")
		}
	})
}

func TestEveryKindOfHedgeIsFound(t *testing.T) {
	table := map[string]bool{"Ship a kettle by 3 May.": false, "You may not resell it.": false, "视情况而定。": true}
	for hedge := range strings.SplitSeq("may|MIGHT|could|Possibly|perhaps|potentially|depends on|depending on|subject to|no guarantees|"+
		"cannot rule|can't be sure|cannot be certain|not legal advice|consult your|case-by-case|for reference only|at its discretion|at your own risk", "|") {
		table["A refund "+hedge+" follow."] = true
	}
	check(t, Hedged, table)
}
