package rules_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/rules"
)

// literal finds a statement's last word in a passage: plainly, after "maybe" or after "never".
type literal struct{ read *[]string }

func (literal) Unreadable(passage string, _ []string) string {
	if strings.Contains(passage, "跌") {
		return "it is Chinese"
	}
	return ""
}

func (l literal) Scores(passages, statements []string) (scores [][]rules.Score, _ error) {
	for _, passage := range passages {
		*l.read = append(*l.read, passage)
		var row []rules.Score
		for _, statement := range statements {
			word := strings.TrimSuffix(statement[strings.LastIndex(statement, " ")+1:], ".")
			switch {
			case strings.Contains(passage, "never "+word):
				row = append(row, rules.Score{Contradicts: 0.99})
			case strings.Contains(passage, "maybe "+word):
				row = append(row, rules.Score{Entails: 0.4})
			case strings.Contains(passage, word):
				row = append(row, rules.Score{Entails: 0.98})
			default:
				row = append(row, rules.Score{Entails: 0.01})
			}
		}
		scores = append(scores, row)
	}
	return scores, nil
}

func TestReaderWeighsTheExhibits(t *testing.T) {
	p := load(t, shop)
	long := strings.Repeat("The parcel was packed as usual on a Monday. ", 80)
	for want, exhibits := range map[string][]string{
		"fall from evidence:inspection":                        {"inspection", "It was dropped.", "customer", "It has a defect."},
		"liquid from evidence:lab":                             {"inspection", "Nothing to add.", "lab", "It got wet."},
		"fall from evidence:inspection#4":                      {"inspection", long + "Then it was dropped."},
		"unproven":                                             {"customer", "It stopped.", "seller", "It was dropped."},
		"doubt: the evidence may show fall, but not clearly":   {"inspection", "It was maybe dropped."},
		"doubt: the evidence speaks for both fall and nothing": {"lab", "It was dropped.", "photo", "It has a defect."},
		"liquid from evidence:chat":                            {"inspection", "It was never dropped.", "chat", "It was dropped and got wet."},
		"doubt: evidence:chat speaks for liquid, and evidence:inspection against it": {"inspection", "It was never wet.", "chat", "It got wet."},
		"doubt: evidence:chat speaks for fall, and evidence:lab against it":          {"lab", "It was never dropped.", "chat", "It was dropped."},
		"doubt: the evidence speaks for both liquid and nothing":                     {"inspection", "It has a maybe defect.", "chat", "It got wet."},
		"doubt: the evidence speaks for both nothing and fall":                       {"inspection", "It has a defect, and is dented."},
		"doubt: the reader cannot read evidence:inspection: it is Chinese":           {"inspection", "跌落所致。", "customer", "It has a defect."},
	} {
		found, err := claim(p, nil, exhibits...).Put("cause").Scan(literal{new([]string)})
		if err != nil {
			t.Fatal(err)
		}
		got := strings.TrimSuffix(found.Answer+" from "+found.Source, " from ")
		if found.Doubt != "" {
			got = "doubt: " + found.Doubt
		} else if found.Source != "" && !strings.Contains(strings.Join(exhibits, " "), found.Quote) {
			t.Errorf("%s: the quote %q is not the exhibit's", want, found.Quote)
		}
		equal(t, "finding", got, want)
	}
}

func TestAWeakerExhibitIsNotReadOnceAStrongerSpeaks(t *testing.T) {
	var read []string
	found, _ := claim(load(t, shop), nil, "customer", "跌落", "inspection", "It got wet.").Put("cause").Scan(literal{&read})
	equal(t, "finding", found.Answer+found.Doubt+fmt.Sprint(read), "liquid[It got wet.]")
}

func TestAContradictionMakesABoolFalseOnlyWithANegatedCue(t *testing.T) {
	scan := func(keys string, exhibits ...string) string {
		p := load(t, frame+"findings: {wet: {ask: Wet?, type: bool, says: ['The {amount} one got wet.'], from: [inspection, customer], "+keys+"}}\nrules: [{when: wet, then: review}]")
		brief := claim(p, nil, exhibits...).Put("wet")
		equal(t, "the statement", brief.Says["true"][0], "The 59.90 one got wet.")
		found, _ := brief.Scan(literal{new([]string)})
		return cmp.Or(found.Doubt, found.Answer)
	}
	equal(t, "with a cue", scan("cues: [wet]", "inspection", "It was never wet."), "false")
	equal(t, "with none", scan("unproven: ask", "inspection", "It was never wet."), "the evidence may show false, but not clearly")
	equal(t, "where silence gives the same", scan("unproven: false", "inspection", "It was never wet."), "unproven")
	equal(t, "against an admission", scan("unproven: false", "inspection", "It was never wet.", "customer", "It got wet."), "the evidence speaks for both false and true")
}

func TestWindowsLeaveNoSentenceOut(t *testing.T) {
	var sentences []string
	for i := range 40 {
		sentences = append(sentences, fmt.Sprintf("Sentence %d is\nwrapped%s.", i, strings.Repeat(" again", i*i%70)))
	}
	windows := rules.Windows([]evidence.Source{{ID: "evidence:mail", Text: strings.Join(sentences, " ")}})
	for _, sentence := range sentences {
		if !slices.ContainsFunc(windows, func(w evidence.Source) bool { return strings.Contains(w.Text, sentence) }) {
			t.Errorf("no window holds %q whole", sentence)
		}
	}
}
