package caseview

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

// Faults lists what code alone can find wrong with a verdict, whoever gives it.
func (d View) Faults(v ledger.Verdict) []string {
	var faults []string
	if !strings.ContainsFunc(v.Decision, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }) {
		faults = append(faults, "the decision has no words")
	}
	return slices.Concat(faults, d.figureFaults(v), d.Breaches(v))
}

// Breaches lists the playbook's release checks that a verdict fails, or that cannot be evaluated.
func (d View) Breaches(v ledger.Verdict) []string {
	breaches := d.book.Release.Breaches(v, d.Case, d.ledger.AsOf())
	for i, breach := range breaches {
		breaches[i] = d.Mask(breach)
	}
	return breaches
}

// Reversal says how a stage that only words an earlier ruling departs from it, or is empty.
func (d View) Reversal(v ledger.Verdict) []string {
	if d.ledger.Parent == nil {
		return nil
	}
	var faults []string
	rulings := d.book.Rulings(d.ledger.Parent.Stage, d.Case)
	for _, stage := range slices.Sorted(maps.Keys(rulings)) {
		what, ruled, given := Difference(rulings[stage], v)
		if what == "" {
			return nil
		}
		faults = append(faults, fmt.Sprintf("the stage %s ruled that %s is %s, and a stage that only writes cannot make it %s", stage, what, ruled, given))
	}
	return faults
}

// Difference names the first of a's outcome and outputs that b gives otherwise, with both values. It is "" if there is none.
func Difference(a, b ledger.Verdict) (what, inA, inB string) {
	if a.Outcome != b.Outcome {
		return "the outcome", a.Outcome, b.Outcome
	}
	for _, name := range slices.Sorted(maps.Keys(a.Outputs)) {
		if inA, inB = Written(a.Outputs[name]), Written(b.Outputs[name]); inA != inB {
			return "outputs." + name, inA, inB
		}
	}
	return "", "", ""
}

// Written is an output's value as text.
func Written(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	encoded, _ := json.Marshal(value) // It was decoded from JSON.
	return string(encoded)
}

const (
	figure   = `\d(?:[\d.,'’]*\d|)(?:[ \x{a0}\x{202f}]\d{3}\b(?:[.,]\d+)?)*(?: ?(?:thousand|million|billion|万|亿))?`
	currency = `(?:\p{Sc}|\b(?:USD|EUR|GBP|CNY|RMB|JPY|INR|CHF|CAD|AUD)\b)`
)

var (
	// anyFigure takes in a currency on either side.
	anyFigure = regexp.MustCompile(`(` + currency + ` ?)?(` + figure + `)( ?(?:` + currency + `|元|円|(?i:euro|dollar|pound|yuan|yen|rupee)s?\b))?`)
	hasCents  = regexp.MustCompile(`^(?:\d+|\d{1,3}(?:\D\d{3})+)[.,]\d\d$`)
	grouped   = regexp.MustCompile(`[ .'’\x{a0}\x{202f}](\d{3})\b`)
)

// States reports whether a text has a number, however it groups the digits and whatever its sign.
func States(text string, number any) bool {
	wanted := words.Numbers(strings.TrimPrefix(Written(number), "-"))
	found := words.Numbers(text)
	for _, match := range anyFigure.FindAllStringSubmatch(text, -1) {
		found = slices.Concat(found, words.Numbers(match[2]), words.Numbers(grouped.ReplaceAllString(match[2], "$1")))
	}
	return len(wanted) == 1 && slices.Contains(found, wanted[0])
}

// figureFaults finds a text that gives an amount which is no output's, and leaves out one that is.
// A text may name other amounts, such as the price, and need not name a zero.
func (d View) figureFaults(v ledger.Verdict) (faults []string) {
	if len(v.Outputs) == 0 {
		return nil
	}
	var strays []string
	for _, match := range anyFigure.FindAllStringSubmatch(v.Decision, -1) {
		isAmount := match[1]+match[3] != "" || hasCents.MatchString(match[2]) && !slices.Contains(d.Sources(nil).ClausesNamed(v.Decision), "policy:"+match[2])
		if isAmount && !slices.ContainsFunc(slices.Collect(maps.Values(v.Outputs)), func(value any) bool { return States(match[2], value) }) {
			strays = append(strays, match[2])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(v.Outputs)) {
		kind, value := d.book.Outputs[name].Type, Written(v.Outputs[name])
		// A plain number need not be an amount, so only a slipped decimal point shows that the two are meant to be one.
		i := slices.IndexFunc(strays, func(stray string) bool {
			return kind == "money" || kind == "number" && digitsOf(stray) == digitsOf(value)
		})
		if i >= 0 && digitsOf(value) != "" && !States(v.Decision, value) {
			faults = append(faults, fmt.Sprintf("outputs.%s is %s, but the decision's text gives %s and not that", name, value, strays[i]))
		}
	}
	return faults
}

func digitsOf(number string) string {
	return strings.Trim(strings.Join(strings.FieldsFunc(number, func(r rune) bool { return !unicode.IsDigit(r) }), ""), "0")
}
