package letter_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/letter"
)

var names = letter.Names{
	Outcomes: []string{"refund", "deny"}, Outputs: []string{"amount", "note"}, Amounts: []string{"amount"},
	Facts: []string{"item", "buyer.name", "buyer.town"}, Masked: []string{"buyer.name"},
}

func Example() {
	template, err := letter.Compile("letter.md", `Dear {{or .metadata.name "customer"}},

{{if eq .outcome "refund"}}
We will refund {{.outputs.amount}}.
{{end}}
{{range .clauses}}
- {{.text}} ({{.number}})
{{end}}`, letter.Names{Outcomes: []string{"refund", "deny"}, Outputs: []string{"amount"}})
	if err != nil {
		panic(err)
	}
	fmt.Println(template.Write(letter.Content{
		Outcome: "refund", Outputs: map[string]string{"amount": "59.90"}, Clauses: []letter.Clause{{Number: "5.1", Text: "A lost parcel is refunded."}},
	}))
	// Output:
	// Dear customer,
	//
	// We will refund 59.90.
	// - A lost parcel is refunded. (5.1)
}

var faulty = map[string]string{
	"{{.reasons}}": "letter.md:1: a letter has no .reasons",
	"{{if .blocked}}\nx\n{{else}}\n{{.review.reason}}\n{{end}}": "letter.md:4: a letter has no .review.reason",
	"{{/* a note */}}\r\n{{.summary}}":                          "letter.md:2:",
	"{{.}}":                                                     "several parts",
	"{{.metadata}}":                                             "name what you want",
	"{{range .facts}}{{.}}{{end}}":                              "name what you want",
	"{{.facts.buyer.name}}":                                     "is masked",
	"{{.facts.buyer}}":                                          "is masked",
	"{{.facts.iten}}":                                           "the nearest is item",
	"{{.outputs.amout}}":                                        "the nearest is amount",
	"{{.change.note}}":                                          "of type money",
	`{{if eq .outcome "refnd"}}x{{end}}`:                        "the nearest is refund",
	`{{if eq .outcome 3}}x{{end}}`:                              "not possible",
	`{{if eq .blocked "yes"}}x{{end}}`:                          "compare texts",
	"{{.metadata.a}}{{.metadata.a.b}}":                          "both as a value",
	"{{.clauses}}":                                              "is a list",
	"{{.blocked}}":                                              "yes or no",
	"{{range .clauses}}{{.outcome}}{{end}}":                     "here it has .number, .text",
	"{{range .missing}}{{.name}}{{end}}":                        "is {{.}}",
	"{{range .id}}x{{end}}":                                     "is no list",
	"{{range 1000000000}}x{{end}}":                              "not possible",
	`{{printf "%v" .}}`:                                         "compare texts",
	`{{index . "id"}}`:                                          "compare texts",
	"{{$all := .}}x":                                            "not possible",
	"{{$.id}}":                                                  "not possible",
	"{{with .id}}x{{end}}":                                      "no other tags",
	`{{define "a"}}x{{end}}y`:                                   "one template",
	"{{outcome}}":                                               "written with a dot",
	"{{if .blocked}}":                                           "unexpected EOF",
	" \n":                                                       "is empty",
}

func TestEveryBranchIsCheckedAtOnce(t *testing.T) {
	for text, want := range faulty {
		if _, err := letter.Compile("letter.md", text, names); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzATemplateThatCompilesCanBeWritten(f *testing.F) {
	for text := range faulty {
		f.Add(text)
	}
	f.Add(`{{if and .appeal (not .rule)}}{{.metadata.a.b}}{{else if ne .id ""}}{{range .evidence}}{{.quote}}{{else}}{{.change.amount}}{{end}}{{end}}`)
	f.Fuzz(func(t *testing.T, text string) {
		template, err := letter.Compile("letter.md", text, names)
		if err != nil {
			return
		}
		for _, c := range []letter.Content{{}, {
			ID: "a", Blocked: true, Appeal: true, Outcome: "refund", Clauses: []letter.Clause{{}}, Evidence: []letter.Quote{{}}, Missing: []string{"m"}, Problems: []string{"p"},
			Metadata: map[string]string{"unasked\x00": "private\x00value"},
		}} {
			if written := template.Write(c); strings.Contains(written, "private\x00value") {
				t.Errorf("%q printed metadata that it does not name", text)
			}
		}
	})
}
