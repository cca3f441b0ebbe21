package gate

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"golang.org/x/text/width"
	"pgregory.net/rapid"
)

// TestMain fixes the seed of the property tests. -rapid.seed overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

type n = json.Number

var (
	money   = Field{Type: "money"}
	date    = Field{Type: "date"}
	text    = Field{Type: "string"}
	yesNo   = Field{Type: "bool"}
	channel = Field{Type: "enum", Values: []string{"online", "in_store"}}
	texts   = Field{Type: "list"}
	prices  = Field{Type: "list", Of: &money}
	lines   = Field{Type: "list", Of: &Field{Type: "object", Fields: map[string]Field{
		"price": money, "count": {Type: "number", Default: 1},
	}}}
)

func TestValuesAsPeopleTypeThem(t *testing.T) {
	for _, tc := range []struct {
		field Field
		want  any
		typed []any
	}{
		{money, n("1299"), []any{
			"¥1,299.00", "1.299,00 €", "1 299,00", "1\u202f299,00\u00a0€", "CHF 1'299.00", "￥１，２９９．００", "$1,299", "1,299元",
			"USD 1299", "R$ 1.299,00", "+1299", "01299", " 1299\u200b", "1.299e3", "0.1299万元", n("1299.00"), n("1.299E3"), 1299, 1299.0,
		}},
		{money, n("59.9"), []any{"59,90", "59.9元", "５９．９", n("59.90"), 59.9, float32(59.9), "59.90 eur"}},
		{money, n("-59.9"), []any{"-$59.90", "$-59.90", "−59,9", "(59.90)", "59.90-", "€(59.90)", "(59,90) €", "(€59.90)", "59,90- EUR", "59,90 €-"}},
		{money, n("1299"), []any{"1299,-", "€ 1.299,–", "1'299.--", "Rs. 1,299", "Rs.1,299/-", "kr. 1299", "1 299 kr.", "Fr. 1299.-"}},
		{money, n("1.299"), []any{n("1.299"), "1.2990"}},
		{money, n("0.299"), []any{"0,299", ".299"}},
		{money, n("1234567"), []any{"1,234,567", "1.234.567", "12,34,567"}},
		{money, n("0"), []any{n("-0.0"), "0", 0}},
		{money, n("12345678901234567890.12"), []any{n("12345678901234567890.120")}},
		{date, "2026-03-04", []any{
			"2026-03-04", "2026/3/4", "2026.3.4", "2026年3月4日", "２０２６年０３月０４日 10:22", "4 March 2026", "March 4, 2026", "4th Mar 2026",
			"04-MAR-2026", "Wed, 04 Mar 2026 10:00:00 GMT", "2026-03-03T23:30:00-08:00", "2026-03-04T00:00:00.123Z", "2026/3/4 9:05 PM",
			n("20260304"), time.Date(2026, 3, 5, 1, 0, 0, 0, time.FixedZone("", 8*3600)),
		}},
		{date, "2026-03-14", []any{"14.03.2026", "3/14/2026", "14-3-2026 10:00"}},
		{date, "2026-03-03", []any{"03/03/2026"}},
		{yesNo, true, []any{"yes", "TRUE", "是", "Ｙ", n("1"), true}},
		{yesNo, false, []any{"No", "否", n("0"), false}},
		{channel, "in_store", []any{"IN_STORE", " In store "}},
		{text, "12345678901234567890123", []any{n("12345678901234567890123")}},
		{text, "1.10", []any{n("1.10")}},
		{text, "Ａ-7", []any{" Ａ-7 "}},
		{texts, []any{"a", "b, c"}, []any{"a; b, c", "a；b, c;", "a\r\nb, c", `["a","b, c"]`, []string{"a", "", "b, c"}}},
		{texts, []any{}, []any{[]any{}}},
		{prices, []any{n("1.5")}, []any{"1,50", n("1.50")}},
		{lines, []any{map[string]any{"price": n("2"), "count": n("1"), "note": "x"}}, []any{`[{"price": "2 €", "note": "x"}]`}},
	} {
		for _, typed := range tc.typed {
			if got, err := tc.field.Parse(typed); err != nil || !reflect.DeepEqual(got, tc.want) {
				t.Errorf("%s %#v = %#v, %v; want %#v", tc.field.Type, typed, got, err, tc.want)
			}
		}
	}
}

func TestRefusedValuesNameTheCause(t *testing.T) {
	for _, tc := range []struct {
		field Field
		cause string
		typed []any
	}{
		{money, "gate.decimal", []any{"1.299", "1,299", "1.299 €", "$1.299"}},
		{money, "not a number", []any{
			"abc", "5k", "5k$", "50¢", "15%", "10²", "1,2,3", "1.2.3", "12 34", "1,299.000.1", "1.234,567.8", "--5", "(-5)", "5-10", "NaN", "0x10", true,
		}},
		{money, "whose books", []any{"5.00 DR", "5.00CR", "Dr 5.00", "€5 cr."}},
		{money, "write 2500 or 2.5,", []any{"2,500", "2.500 €"}},
		{money, "write -12345 or -12.3450,", []any{"(12,345)"}},
		{money, "out of range", []any{n("1e999999999"), "1e-999", strings.Repeat("9", 5000)}},
		{money, "single money value", []any{[]any{"1"}}},
		{money, "missing", []any{nil, " "}},
		{Field{Type: "number", Min: new(1.0), Max: new(5.0)}, "minimum of 1", []any{"0"}},
		{Field{Type: "list", Max: new(1.0)}, "2 items, which is over the maximum of 1", []any{"a;b"}},
		{date, "gate.date_order", []any{"03/04/2026", "4.3.2026"}},
		{date, "not a day in the calendar", []any{"2026-02-29", "13/13/2026", "31 April 2026", "0000-01-01"}},
		{date, "not a date", []any{"4/3/26", n("46085"), "yesterday", "4 Marchy 2026", "2026-03", "2026-03-04T25:00:00Z"}},
		{yesNo, "neither yes nor no", []any{"maybe", n("2")}},
		{channel, "not one of online, in_store", []any{"phone"}},
		{prices, `item 2: "x" is not a number`, []any{"1; x"}},
		{lines, "item 1: price: a value is missing", []any{`[{"count": 2}]`}},
	} {
		for _, typed := range tc.typed {
			if got, err := tc.field.Parse(typed); err == nil || !strings.Contains(err.Error(), tc.cause) || len(err.Error()) > 300 {
				t.Errorf("%s %.40v = %v, %v; want a short error with %q", tc.field.Type, typed, got, err, tc.cause)
			}
		}
	}
}

func TestLocaleSettlesAmbiguity(t *testing.T) {
	for _, tc := range []struct {
		locale      locale
		field       Field
		typed, want any
	}{
		{locale{decimal: "point"}, money, "1,299", n("1299")},
		{locale{decimal: "point"}, money, "1.299", n("1.299")},
		{locale{decimal: "comma"}, money, "1,299", n("1.299")},
		{locale{decimal: "comma"}, money, "1.299", n("1299")},
		{locale{decimal: "comma"}, money, n("1.299"), n("1.299")},
		{locale{dateOrder: "dmy"}, date, "03/04/2026", "2026-04-03"},
		{locale{dateOrder: "mdy"}, date, "03/04/2026", "2026-03-04"},
		{locale{dateOrder: "dmy"}, date, "2026-03-04", "2026-03-04"},
		{locale{dateOrder: "dmy"}, date, "03/25/2026", nil},
	} {
		if got, _ := tc.locale.parse(tc.field, tc.typed); got != tc.want {
			t.Errorf("%+v reads %v as %v; want %v", tc.locale, tc.typed, got, tc.want)
		}
	}
}

func TestAnyAmountSurvivesFormatting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cents := rapid.Int64Range(0, 1e17).Draw(t, "cents")
		marks := rapid.SampledFrom([][2]string{{",", "."}, {".", ","}, {" ", ","}, {"'", "."}, {"", "."}, {"", ","}}).Draw(t, "marks")
		whole := fmt.Sprint(cents / 100)
		for i := len(whole) - 3; i > 0; i -= 3 {
			whole = whole[:i] + marks[0] + whole[i:]
		}
		layout := rapid.SampledFrom([]string{"%s", "$%s", "%s €", "%s元", "EUR %s"}).Draw(t, "layout")
		typed := fmt.Sprintf(layout, fmt.Sprintf("%s%s%02d", whole, marks[1], cents%100))
		if rapid.Bool().Draw(t, "wide") {
			typed = width.Widen.String(typed)
		}
		if got, err := money.Parse(typed); got != n(decimal.New(cents, -2).String()) {
			t.Fatalf("%q = %v, %v", typed, got, err)
		}
	})
}

func TestAnyDateSurvivesFormatting(t *testing.T) {
	layouts := [][2]string{
		{"2006/1/2"}, {"2006年1月2日"}, {"2 January 2006"}, {"Jan 2, 2006"}, {time.RFC3339}, {time.RFC1123Z}, {"Monday, January 2, 2006"},
		{"02.01.2006", "dmy"}, {"1/2/2006 3:04 PM", "mdy"},
	}
	rapid.Check(t, func(t *rapid.T) {
		at := time.Unix(rapid.Int64Range(-2e9, 5e9).Draw(t, "unix"), 0).In(time.FixedZone("", 3600*rapid.IntRange(-12, 14).Draw(t, "zone")))
		for _, layout := range layouts {
			if got, err := (locale{dateOrder: layout[1], zone: at.Location()}).parse(date, at.Format(layout[0])); got != at.Format(time.DateOnly) {
				t.Fatalf("%q = %v, %v", at.Format(layout[0]), got, err)
			}
		}
	})
}

// FuzzParse checks that whatever is accepted is valid JSON and already in normal form.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"¥1,299.00", "1e5", "2026年3月4日", "4 March 2026", "a; b", `[{"price":1}]`, "是", "(1.5万)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		for _, field := range []Field{money, date, text, yesNo, channel, texts, prices, lines} {
			value, err := field.Parse(typed)
			if err != nil {
				continue
			}
			if _, err := json.Marshal(value); err != nil {
				t.Fatalf("%s %q: %v", field.Type, typed, err)
			}
			if again, err := field.Parse(value); err != nil || !reflect.DeepEqual(again, value) {
				t.Fatalf("%s %q gives %#v, then %#v, %v", field.Type, typed, value, again, err)
			}
		}
	})
}
