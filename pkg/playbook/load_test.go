package playbook

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// load saves a playbook, and pairs of file name and content beside it.
func load(t testing.TB, yaml string, files ...string) (*Playbook, error) {
	t.Helper()
	dir := t.TempDir()
	for file := range slices.Chunk(append(files, "p.yaml", yaml), 2) {
		if err := os.WriteFile(filepath.Join(dir, file[0]), []byte(file[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(dir, "p.yaml"))
}

func mustLoad(t testing.TB, yaml string, files ...string) *Playbook {
	t.Helper()
	p, err := load(t, yaml, files...)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestANameAloneTakesTheDefaults(t *testing.T) {
	const want = `{"format":1,"playbook":{"context_tokens":12000,"debate":{"min_change":0.05,"quota":3,"rounds":3},"name":"general",` +
		`"prefilter":{"enabled":true,"low_route":"direct"},"protocol":"debate","release":{"min_facts":3,"score_shift":2,` +
		`"weights":{"evidence":1,"facts":1,"feasibility":1,"logic":1,"risk_coverage":1}}}}` + "\n"
	for _, yaml := range []string{
		"name: general",
		"%YAML 1.2\n---\n# A comment.\nname: 'general' # Another.\n...\n",
		"name: general\n---\n",
		`{"name": "general"}`,
		"name: general\ngate: {hard: {}, rules: []}\nprefilter:\ndebate: {rounds: 3}\nrelease: {weights: {facts: 1}}\nroles: {}",
	} {
		if got := string(mustLoad(t, yaml).Bundle()); got != want {
			t.Errorf("%q gives %s", yaml, got)
		}
	}
}

func TestScalarsAreReadAsTheirKeyRequires(t *testing.T) {
	p := mustLoad(t, `name: 007
outcomes: [yes, no, true, 1.10, 0x1F, "null"]
question: >
  One
  question?
prefilter: {enabled: no}
debate: {min_change: 0}
gate:
  soft:
    zip: &text {type: string, default: 01234}
    version: {<<: *text, default: 1.10}
    code: *text
    since: {type: date, default: 2026-03-04}
    gift: {type: bool, default: no}
    total: {type: money, default: 12345678901234567890.10}
`)
	if p.Name != "007" || p.Question != "One question?" || p.Prefilter.Enabled || p.Debate != (Debate{Rounds: 3, Quota: 3}) ||
		!slices.Equal(p.Outcomes, []string{"yes", "no", "true", "1.10", "0x1F", "null"}) {
		t.Errorf("got %s", p.Bundle())
	}
	want := map[string]any{
		"zip": "01234", "code": "01234", "version": "1.10", "since": "2026-03-04", "gift": false, "total": json.Number("12345678901234567890.1"),
	}
	if got := p.Checker().Check(ledger.Case{}, time.Time{}).Values; !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestFaultsGiveFileLineAndFix(t *testing.T) {
	const model = "url: 'http://127.0.0.1:8080/v1', model: m"
	for _, tc := range []struct {
		yaml  string
		line  int
		cause string
	}{
		{"outcome: [a, b]", 2, "outcome: unknown key; the nearest known key is outcomes"},
		{"gate:\n  hard:\n    a:\n      tpye: date", 5, "the nearest known key is type"},
		{"prefilter.shadow: 0.05", 2, "indent shadow under prefilter"},
		{"budget:\n  case: {call: 3}", 3, "the nearest known key is calls"},
		{"name: again", 2, "already defined"},
		{"---\nname: other", 3, "one playbook"},
		{"gate:\n\thard: {}", 3, "invalid YAML"},
		{"gate:\n\u00a0\u00a0hard: {}", 3, "ordinary spaces"},
		{"question: [a]", 2, "must be text"},
		{"outcomes: refund, deny", 2, "must be a list"},
		{"outcomes: [a, A]", 2, "listed twice"},
		{"outcomes: [a, null]", 2, "needs quotes"},
		{"outputs:\n  a: {type: cash}", 3, "outputs.a.type"},
		{"outputs:\n  a: money", 3, "{type: string}"},
		{"protocol: quarrel", 2, "debate, crossfire"},
		{"prefilter:\n  low_route: fast", 3, "not a protocol"},
		{"prefilter:\n  high:\n    - when: 'true'\n    - when: amount > 5", 5, "amount is not a declared fact"},
		{"debate:\n  rounds: 0", 3, "from 1 to 20"},
		{"debate: {rounds: 2.5}", 2, "whole number"},
		{"debate: {min_change: 5%}", 2, "a number"},
		{"debate: {min_change: nan}", 2, "a number"},
		{"release:\n  weights:\n    fact: 2", 4, "nearest known key is facts"},
		{"budget:\n  case:\n    time: 30", 4, "with its unit"},
		{"budget:\n  day: {calls: -1}", 3, "negative"},
		{"gate:\n  rules:\n    - check: 'true'\n    - message: m\n      check: a > 1", 6, "gate.rules.1.check"},
		{"gate:\n  rules:\n    - check: !has(facts.a)", 4, "quotes"},
		{"gate:\n  hard:\n    a:\n      type: bool\n      when: !a", 6, "quotes"},
		{"gate:\n  rules:\n    - check: \"vip\" in tags", 4, "quote"},
		{"gate:\n  derived:\n    a: true ? 1 : 2", 4, "quote"},
		{"gate:\n  hard:\n    a.b:\n      type: list\n      of: {type: x}", 6, "not a type"},
		{"gate:\n  derived:\n    a: b\n    b: a", 4, "a -> b -> a"},
		{"models:\n  a: {url: 'http://127.0.0.1:8080/v1'}", 3, "model is missing"},
		{"models:\n  main: {" + model + ", fallbacks: [mian]}", 3, "the nearest is main"},
		{"models:\n  a: {" + model + ", fallbacks: [b]}\n  b: {" + model + ", fallbacks: [a]}", 4, "a -> b -> a"},
		{"models:\n  a: {" + model + "}\nbudget: {day: {cost: 5}}", 3, "needs a price"},
		{"roles:\n  red: {model: large}", 3, "not a key of models"},
		{"roles:\n  converge: {temperature: 1}", 3, "only prefilter, blue, red, facts, judge"},
		{"roles:\n  red:\n    temperature: 3", 4, "from 0 to 2"},
		{"roles:\n  red:\n    prompt: Attack the plan.", 4, "text goes under instructions"},
		{"roles:\n  red:\n    prompt: blank.md", 4, "is empty"},
		{"policy:\n  - a.md\n  - lost.md", 4, "lost.md"},
		{"policy:\n  - a.md\n  - b.md", 4, "a.md and b.md both have the clause policy:1"},
		{"policy: blank.md", 2, "no text"},
		{"policy: gbk.md", 2, "UTF-8"},
		{"policy: .", 2, "not a regular file"},
		{"mask: [facts.phone]", 2, "write phone"},
		{"mask: [evidence]", 2, "evidence.ID"},
		{"mask: ['customer.*']", 2, "wildcards"},
		{"mask: [metadata.ticket]", 2, "never reaches a model"},
		{"gate: {soft: {phone: {type: string}}}\nmask:\n  - phone\n  - other\n  - phones", 6, "did you mean phone?"},
		{"goal: &a [*a]", 2, "no anchor"},
		{"roles: {red: {instructions: Look here, and there.}}", 2, "in quotes"},
		{"protocol: kommittee", 2, "the nearest is committee"},
		{"protocol: react", 1, "at least one tool"},
		{"protocol: ensemble\nensemble: {protocol: split}", 3, "cannot be nested"},
		{"protocol: vote\nvote: {size: 1}", 3, "from 2 to"},
		{"protocol: pipeline", 1, "needs stages"},
		{"stages:\n  a: {task: A, after: b}\n  b: {task: B, reads: a}", 3, "a -> b -> a"},
		{"stages:\n  first: {task: A}\n  b: {task: B, reads: frist.decision}", 4, "the nearest is first"},
		{"stages:\n  a: {task: A}\n  b: {task: B, reads: a.outcome}", 4, "it gives decision, summary"},
		{"stages:\n  a: {task: A, when: '\"x\" in tags'}\n  b: {task: B, reads: a}", 4, "may not have run"},
		{"stages:\n  a: {task: A, outcomes: [x]}\n  b: {task: B, after: a, when: a.outcome == 'x'}\n  c: {task: C, after: b}", 4, "list that under reads"},
		{"stages:\n  a: {task: A, outcomes: [x]}\n  b: {task: B, reads: a, when: a.outcome == 'y'}\n  c: {task: C, after: b}", 4, "not one of"},
		{"stages:\n  a: {task: A}\n  b: {task: B}", 2, "nothing follows a or b"},
		{"stages:\n  a: {task: A, protocol: debate}", 3, "exactly one"},
		{"stages:\n  a: {task: A, when: 'true'}", 3, "must always run"},
		{"stages:\n  a: {task: A, roles: {blue: {model: big}}}", 3, "stages.a.roles.blue.model"},
		{"stages:\n  a:\n    task: A\n    gate: {hard: {n: {type: x}}}", 5, "not a type"},
		{"gate: {soft: {a: {type: bool}}}\nstages: {a: {task: A}}", 2, "both a fact and a stage"},
		{"tools: {t: {args: {n: {type: string, from: lost}}, http: {url: 'http://127.0.0.1/{n}'}}}\nstages: {a: {tool: t}, b: {task: B, reads: a}}", 2, "lost is not declared"},
	} {
		_, err := load(t, "name: x\n"+tc.yaml, "a.md", "1. One.\n2. Two.", "b.md", "1. Uno.\n2. Dos.", "blank.md", " \n", "gbk.md", "\xcd\xcb\xbb\xf5")
		if err == nil || !strings.Contains(err.Error(), fmt.Sprintf("p.yaml:%d: ", tc.line)) ||
			!strings.Contains(err.Error(), tc.cause) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q: got %v; want one fault on line %d with %q", tc.yaml, err, tc.line, tc.cause)
		}
	}
}

func TestNames(t *testing.T) {
	for yaml, cause := range map[string]string{"": "needs a name", "# none": "needs a name", "name: _": "reserved", "name: My.Book": "a-z"} {
		if _, err := load(t, yaml); err == nil || !strings.Contains(err.Error(), "p.yaml:1: name: ") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v; want %q", yaml, err, cause)
		}
	}
}

func TestAllFaultsAreListedInOrder(t *testing.T) {
	_, err := load(t, "debate: {rounds: 99}\nprotocol: x\nname: X")
	if err == nil || !regexp.MustCompile(`^.*:1: debate.*\n.*:2: protocol.*\n.*:3: name.*$`).MatchString(err.Error()) {
		t.Errorf("got %v", err)
	}
}

func TestASecretIsRefusedAndNotRepeated(t *testing.T) {
	const secret = "sk-0123456789abcdefghij"
	for line, advice := range map[string]string{ //nolint:gosec // no real key
		"api_key: %s": "api_key_env", "apiKey: %s": "api_key_env", "api_key_env: %s": "environment variable", "api_key: [%s": "invalid YAML",
	} {
		_, err := load(t, "name: x\nmodels:\n  a:\n    provider: openai\n    model: m\n    "+fmt.Sprintf(line, secret))
		if err == nil || strings.Contains(err.Error(), secret) || !strings.Contains(err.Error(), advice) {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

func TestOversizedPlaybooksAreRefused(t *testing.T) {
	aliases, merges := "a0: &a0 [x, x]\n", "a0: &a0 {k: v}\n"
	for i := range 60 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	for yaml, cause := range map[string]string{
		aliases: "aliases expanded",
		merges:  "aliases expanded",
		"goal: &g " + strings.Repeat("x", 100_000) + "\ncriteria: [" + strings.Repeat("*g, ", 50) + "x]": "aliases expanded",
		"goal: " + strings.Repeat("[", 20_000):             "nested too deeply",
		strings.Repeat("- ", 20_000):                       "nested too deeply",
		"criteria: [" + strings.Repeat("x,", 20_000) + "]": "over 30000",
		"goal: " + strings.Repeat("x", maxPlaybookBytes):   "limit of 256 KiB",
	} {
		if _, err := load(t, yaml); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.30q: got %.200v; want %q", yaml, err, cause)
		}
	}
}

func TestDocumentedPlaybooksLoad(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(read(t, "../../docs/reference/playbooks.md"), -1)
	if len(blocks) == 0 {
		t.Fatal("the page has no examples")
	}
	for _, block := range blocks {
		yaml := block[1]
		if !strings.HasPrefix(yaml, "name:") {
			yaml = "name: example\n" + yaml
		}
		mustLoad(t, yaml, "policy.md", "1. A clause.", "judge.txt", "Rule.")
	}
}

// FuzzLoad checks that any text gives a playbook that reopens, or a fault that names the file.
func FuzzLoad(f *testing.F) {
	f.Add(read(f, "testdata/refunds/playbook.yaml"))
	f.Add("name: a\ngate: {soft: {a: &f {type: list, default: [1]}, b: {<<: *f}}}\n? goal\n: !!str |\n  text\n")
	f.Fuzz(func(t *testing.T, yaml string) {
		p, err := load(t, yaml)
		if err != nil {
			if !strings.Contains(err.Error(), "p.yaml") {
				t.Fatalf("the fault has no place: %v", err)
			}
			return
		}
		if again, err := Open(p.Bundle()); err != nil || again.Version() != p.Version() {
			t.Fatalf("the bundle does not reopen: %v", err)
		}
	})
}
