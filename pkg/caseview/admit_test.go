package caseview

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// admitted returns a case's view once the gate has reported.
func admitted(t *testing.T, yaml, body string, l ledger.Ledger) (View, ledger.GateReport) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "p.yaml")
	if err := os.WriteFile(path, []byte("name: p\nquestion: Pay?\n"+yaml), 0o600); err != nil {
		t.Fatal(err)
	}
	book, err := playbook.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	c, err := ledger.ParseCase([]byte(`{"id": "a", ` + body + "}"))
	if err != nil {
		t.Fatal(err)
	}
	report, err := Of(book, c, l).Admit()
	if err != nil {
		t.Fatal(err)
	}
	l.Gate = &report
	return Of(book, c, l), report
}

func TestAnUnknownConditionRoutesUp(t *testing.T) {
	const yaml = `gate: {soft: {prior: {type: number}}}
prefilter: {high: [{when: prior > 3}]}
jury: {when: prior > 9, models: [a, b, c]}
models: {a: {provider: ollama, model: a, url: &url "http://127.0.0.1:1/v1"}, b: {provider: ollama, model: b, url: *url}, c: {provider: ollama, model: c, url: *url}}`
	for facts, up := range map[string]bool{`{}`: true, `{"Prior": 1}`: false} {
		if d, report := admitted(t, yaml, `"facts": `+facts, ledger.Ledger{}); report.Jury != up || (d.Risk().Level == ledger.High) != up {
			t.Errorf("%s: jury %v, risk %v", facts, report.Jury, d.Risk())
		}
	}
}

func TestAStageThatCannotBeToldAsks(t *testing.T) {
	const yaml = `protocol: pipeline
currency: EUR
gate: {soft: {fee: {type: money}}}
stages: {funding: {when: fee > 5, task: Fund it.}, last: {after: [funding], task: Decide.}}`
	if d, _ := admitted(t, yaml, `"facts": {}`, ledger.Ledger{Route: "pipeline"}); !d.Cues()[0].Run {
		t.Error("the stage is skipped")
	}
	for facts, want := range map[string]string{`{}`: "cannot be told without fee", `{"fee": "$9"}`: "currency is EUR"} {
		_, report := admitted(t, yaml, `"facts": `+facts, ledger.Ledger{Parent: &ledger.Parent{Stage: "funding"}})
		if !strings.Contains(fmt.Sprint(report.Problems), want) || !strings.Contains(string(report.Form), `"fee"`) {
			t.Errorf("%s: got %v", facts, report.Problems)
		}
	}
}

func TestWhatRolesSee(t *testing.T) {
	const yaml = `mask: [born, customer_phone]
show: [adult]
gate:
  soft: {born: {type: date}, unit_price: {type: money}}
  evidence: [{id: lab_report}]
  derived: {days_old: 'days(born, "2026-01-01")', adult: days_old > 6574}`
	d, _ := admitted(t, yaml, `"facts": {"talk": {"t1": "a", "t2": "b", "t10": "c", "end": "d"}, "unitPrice": "¥600", "Born": "4 March 1990", "customer_phon": "555 0134"},
		"evidence": [{"id": "Lab Report", "text": "Born 1990-03-04."}, {"id": "photo", "text": " "}]`, ledger.Ledger{})
	const want = "[{fact:talk.t1 a} {fact:talk.t2 b} {fact:talk.t10 c} {fact:talk.end d} {fact:unit_price 600} {fact:adult true} {fact:currency ¥} {evidence:lab_report Born [masked].}]"
	var own []string
	for _, source := range d.Own() {
		own = append(own, "{"+source.ID+" "+source.Text+"}")
	}
	if got := fmt.Sprint(own); got != want || !d.book.Masks("days_old") || d.book.Masks("adult") {
		t.Errorf("got %s", got)
	}
	_, report := admitted(t, yaml, `"facts": {"customer_phone": "555 0134", "unit_price": "ring 555-0134"}`, ledger.Ledger{})
	if got := fmt.Sprint(report.Problems); !strings.Contains(got, "ring [masked]") {
		t.Errorf("got %s", got)
	}
}
