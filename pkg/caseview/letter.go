package caseview

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/letter"
)

// Letter writes to the customer of a case that was decided or blocked at a time. It is empty for any other, and without a template.
// Whatever comes from the case, a model or a person goes through tell. The rest is the playbook's own words.
func (d View) Letter(at time.Time) string {
	template, l := d.book.LetterTemplate(), d.ledger
	if template == nil || l.Parent != nil || l.Status != ledger.Decided && l.Status != ledger.NeedsInfo {
		return ""
	}
	zone, _ := time.LoadLocation(d.book.Timezone) // The playbook has been checked.
	c := letter.Content{
		ID: d.tell(d.Case.ID), Date: at.In(zone).Format(time.DateOnly), Blocked: l.Status == ledger.NeedsInfo, Currency: d.Currency(),
		Facts: map[string]string{}, Metadata: map[string]string{},
	}
	if earlier := l.Succession; earlier != nil {
		c.ID, c.Appeal, c.Correction = d.tell(earlier.First), earlier.Appeal != nil, earlier.Correction != nil
	}
	for _, path := range template.Facts() {
		field, _ := d.book.Checker().Field(path)
		c.Facts[path] = d.tellValue(d.Fact(path), field.Type == "money")
	}
	metadata := ledger.Case{Facts: d.Case.Metadata}.Leaves()
	for _, path := range template.Metadata() {
		c.Metadata[path] = d.tellValue(metadata[path], false)
	}
	if c.Blocked {
		d.tellLacks(&c)
	} else {
		d.tellVerdict(&c, *l.Verdict)
	}
	return template.Write(c)
}

// Currency is that of the case's amounts, or empty if it has none.
func (d View) Currency() string {
	return cmp.Or(cmp.Or(d.ledger.Gate, &ledger.GateReport{}).Currency, d.book.Currency)
}

func (d View) tellVerdict(c *letter.Content, v ledger.Verdict) {
	c.Outcome, c.Meaning, c.Decision = d.tell(v.Outcome), strings.TrimSuffix(d.book.Meanings[v.Outcome], "."), d.tell(v.Decision)
	if slices.Contains(d.book.Outcomes, v.Outcome) {
		c.Outcome = v.Outcome
	}
	if v.Rule != nil {
		c.Rule = strings.TrimSuffix(d.book.Rules[v.Rule.Index-1].Reason, ".")
	}
	c.Outputs, c.Change = map[string]string{}, map[string]string{}
	amounts := d.book.Amounts()
	for path, value := range (ledger.Case{Facts: v.Outputs}).Leaves() {
		c.Outputs[path] = d.tellValue(value, slices.Contains(amounts, path))
	}
	for path, amount := range d.ledger.Difference {
		c.Change[path] = d.tellValue(amount, true)
	}
	for _, cited := range v.Citations {
		switch kind, name, _ := strings.Cut(cited.Source, ":"); {
		case !cited.Verified:
		case kind == "policy":
			if clause := (letter.Clause{Number: name, Text: strings.TrimPrefix(oneLine(cited.Quote), name+" ")}); !slices.Contains(c.Clauses, clause) {
				c.Clauses = append(c.Clauses, clause)
			}
		case kind == "evidence":
			exhibit, _, _ := strings.Cut(name, "#")
			if quote := (letter.Quote{Name: d.tell(spelt(exhibit)), Text: d.tell(cited.Quote)}); !slices.Contains(c.Evidence, quote) {
				c.Evidence = append(c.Evidence, quote)
			}
		}
	}
}

// tellLacks leaves out the gate's own messages, which quote conditions and values.
func (d View) tellLacks(c *letter.Content) {
	for _, path := range d.ledger.Missing {
		field, _ := d.book.Checker().Field(path)
		id, isExhibit := strings.CutPrefix(path, "evidence.")
		if i := slices.IndexFunc(d.book.Gate.Evidence, func(need gate.Need) bool { return need.ID == id }); isExhibit && i >= 0 {
			field.Description = d.book.Gate.Evidence[i].Description
		}
		c.Missing = append(c.Missing, cmp.Or(oneLine(field.Description), d.tell(spelt(id))))
	}
	for _, rule := range d.book.Gate.Rules {
		if d.ledger.Gate != nil && slices.ContainsFunc(d.ledger.Gate.Problems, func(p ledger.Problem) bool { return p.Message == d.Mask(rule.Message) }) {
			c.Problems = append(c.Problems, oneLine(rule.Message))
		}
	}
}

// tell masks a text, and keeps it from adding a paragraph of its own to a letter.
func (d View) tell(text string) string { return d.Mask(oneLine(d.Mask(text))) }

// tellValue leaves out an object, whose members nobody has named.
func (d View) tellValue(value any, money bool) string {
	switch v := value.(type) {
	case nil, map[string]any:
		return ""
	case bool:
		return map[bool]string{true: "yes"}[v]
	case []any:
		var items []string
		for _, item := range v {
			if text := d.tellValue(item, false); text != "" {
				items = append(items, text)
			}
		}
		return strings.Join(items, ", ")
	}
	text := d.tell(Written(value))
	if whole, cents, _ := strings.Cut(text, "."); money && strings.Trim(text, "-.0123456789") == "" && len(cents) < 2 {
		return whole + "." + (cents + "00")[:2]
	}
	return text
}

// spelt turns a name such as delivery_date into words, and leaves a sentence as it is.
func spelt(name string) string {
	if strings.Contains(name, " ") {
		return name
	}
	return strings.NewReplacer("_", " ", ".", " ").Replace(name)
}

func oneLine(text string) string {
	const longest = 4000
	return words.Clip(strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " "), longest)
}
