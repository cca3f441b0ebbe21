package playbook

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/gavel/gavel/pkg/ledger"
)

// TestMain fixes the seed of the property tests. -rapid.seed overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// The fixture stands for playbooks already stored. Never regenerate it.
func TestFormat1OpensWhole(t *testing.T) {
	fixture := read(t, "testdata/format1.json")
	p, err := Open([]byte(fixture))
	if err != nil {
		t.Fatal(err)
	}
	again, err := stored{Format: 1, Playbook: p, Clauses: p.Corpus().Clauses(), Prompts: p.prompts}.encode()
	if err != nil || string(again) != fixture || p.Version() != ledger.Hash([]byte(fixture)) {
		t.Errorf("the bundle changed on the way through: %v\n%s", err, again)
	}
	if p.Budget.Case.Time != 5*time.Minute || p.Budget.Case.Tokens != 100_000 || *p.Roles[ledger.Judge].Temperature != 0 ||
		p.Prompt(ledger.Judge) != "Rule on the claim, citing the policy first." || p.Prompt(ledger.Red) != "" {
		t.Errorf("got %+v", p)
	}
	c := ledger.Case{Facts: map[string]any{"order_id": "A-7", "price": "195,20", "purchase_date": "04/03/2026", "customer.email": "a@example.com"}}
	at := time.Date(2026, 3, 25, 0, 0, 0, 0, time.UTC)
	if report := p.Checker().Check(c, at); len(report.Problems) > 0 || fmt.Sprint(report.Values["age_days"]) != "21" {
		t.Errorf("got %+v", report)
	}
	if high, err := p.Checker().Holds(p.Prefilter.High[0].When, c, at); !high || err != nil {
		t.Errorf("got %v, %v", high, err)
	}
}

func TestOpenRefusesWhatItCannotHonour(t *testing.T) {
	fixture := read(t, "testdata/format1.json")
	for bundle, cause := range map[string]string{
		`{"format": 2, "playbook": []}`: "upgrade Gavel",
		`{"format": 1}`:                 "no playbook",
		`{}`:                            "no format",
		fixture[:100]:                   "unreadable",
		strings.Replace(fixture, `"name":`, `"jury":3,"name":`, 1): "upgrade Gavel",
		strings.Replace(fixture, `"rounds":2`, `"rounds":0`, 1):    "debate.rounds",
	} {
		if _, err := Open([]byte(bundle)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.40s: got %v; want %q", bundle, err, cause)
		}
	}
}

const (
	policy = "1. 退货 within 30 days.\n2. No falls.\n"
	prompt = "Rule.\nCite.\n"
)

var sections = []string{
	"name: x\n", "policy: policy.md\n", "outcomes: [yes, no]\n", "goal: |\n  One.\n  Two.\n", "roles:\n  judge:\n    prompt: judge.txt\n",
}

func TestVersionIgnoresHowTheFilesWereSaved(t *testing.T) {
	want := mustLoad(t, strings.Join(sections, ""), "policy.md", policy, "judge.txt", prompt).Version()
	rapid.Check(t, func(r *rapid.T) {
		save := func(text string) string {
			text = strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(r, "line end"))
			switch rapid.IntRange(0, 2).Draw(r, "encoding") {
			case 1:
				return "\ufeff" + text
			case 2:
				text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			}
			return text
		}
		yaml := strings.Join(rapid.Permutation(sections).Draw(r, "order"), rapid.SampledFrom([]string{"", "\n", "# A note.\n"}).Draw(r, "gap"))
		if p, err := load(t, save(yaml), "policy.md", save(policy), "judge.txt", save(prompt)); err != nil || p.Version() != want {
			r.Fatalf("%q has another version: %v", yaml, err)
		}
	})
}

func TestVersionFollowsContent(t *testing.T) {
	yaml, versions := strings.Join(sections, ""), map[string]bool{}
	for _, files := range [][3]string{
		{yaml, policy, prompt}, {yaml + "debate: {rounds: 4}", policy, prompt}, {yaml, policy + "3. More.", prompt}, {yaml, policy, "Decide."},
	} {
		versions[mustLoad(t, files[0], "policy.md", files[1], "judge.txt", files[2]).Version()] = true
	}
	if len(versions) != 4 {
		t.Errorf("four playbooks have %d versions", len(versions))
	}
}

func TestBundleHoldsNoAbsolutePath(t *testing.T) {
	path, err := filepath.Abs("testdata/refunds/policy.md")
	if err != nil {
		t.Fatal(err)
	}
	absolute := mustLoad(t, "name: x\npolicy: '"+path+"'")
	if relative := mustLoad(t, "name: x\npolicy: ./policy.md", "policy.md", read(t, path)); absolute.Version() != relative.Version() {
		t.Errorf("got %s", absolute.Bundle())
	}
}

func TestModelsForListsEachFallbackOnce(t *testing.T) {
	p := mustLoad(t, `name: x
models:
  a: &base {provider: openai, model: a, fallbacks: [b, c, d]}
  b: {<<: *base, model: b, fallbacks: d}
  c: {provider: openai, model: c}
  d: {provider: openai, model: d}`)
	var names []string
	for _, config := range p.ModelsFor("a") {
		names = append(names, config.Model)
	}
	if !reflect.DeepEqual(names, []string{"a", "b", "d", "c"}) || p.ModelsFor("") != nil {
		t.Errorf("got %v", names)
	}
}

func TestAdmit(t *testing.T) {
	open, fixed := mustLoad(t, "name: x"), mustLoad(t, "name: x\nquestion: Pay it?\noutcomes: [yes, no]")
	for _, tc := range []struct {
		book *Playbook
		c    ledger.Case
		want string
	}{
		{open, ledger.Case{Question: " "}, "no question"},
		{open, ledger.Case{Question: "Why?"}, "Why? []"},
		{open, ledger.Case{Question: "Which?", Outcomes: []string{"a", "b"}}, "Which? [a b]"},
		{fixed, ledger.Case{}, "Pay it? [yes no]"},
		{fixed, ledger.Case{Question: "Pay  it?\n", Outcomes: []string{"No", "yes"}}, "Pay it? [yes no]"},
		{fixed, ledger.Case{Question: "Why?"}, "leave question out"},
		{fixed, ledger.Case{Outcomes: []string{"yes"}}, "leave outcomes out"},
	} {
		got := fmt.Sprint(tc.book.QuestionFor(tc.c), " ", tc.book.OutcomesFor(tc.c))
		if err := tc.book.Admit(tc.c); err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, tc.want) {
			t.Errorf("%+v: got %q; want %q", tc.c, got, tc.want)
		}
	}
}
