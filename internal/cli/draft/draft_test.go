package draft

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

const everyClause = "1.1=term 1.2=rule 1.3=rule 1.4=discretion 1.5=unexpressed 1.6=background"

// wantClean holds the written file to what `playbook check` and `playbook test` do.
func (b *bench) wantClean(r Report) {
	b.Helper()
	book, err := playbook.Load(r.Playbook)
	if err != nil {
		b.Fatal(err, b.file(playbookFile))
	}
	trials, unreached := book.Program().Try()
	for _, trial := range trials {
		if !trial.Passed {
			b.Errorf("%+v", trial)
		}
	}
	if r.Unfinished() || !book.Draft || len(trials) != 4 || unreached != nil || became(r) != everyClause {
		b.Errorf("%s\n%s", r.Text(), b.file(playbookFile))
	}
}

func TestADraftAccountsForEveryClause(t *testing.T) {
	b := newBench(t)
	r := b.draft()
	b.wantClean(r)
	b.has(b.file(playbookFile), "age: 'days(delivered, claimed)'  # clause 1.1", "from: [[inspection], ['*']]", "then: review", "name: '1.2: day 30'")
	b.has(b.file(notesFile), "1.5: The annex is not given", "1.4: exceptions", "1.6: an address", "When a case leaves out loyal, is it false?")
	if r.Compared < 100 || len(r.Questions) != 2 || b.file("policy.md") != returns {
		t.Errorf("%+v", r)
	}
	if second := b.prompts[stepRules][1]; strings.Contains(second, "age <= 30") || strings.Contains(second, "day 31") {
		t.Errorf("the second draft saw the first:\n%s", second)
	}
}

func TestFaultsAreHandedBackUntilTheDraftIsClean(t *testing.T) {
	once := []int{1}
	for name, c := range map[string]struct {
		slips []slip
		// to is the step whose second prompt must tell the fault.
		to   step
		told string
	}{
		"a misspelt term":     {[]slip{{stepRules, once, `"when": "fell"`, `"when": "fel"`}}, stepRules, "fel "},
		"broken syntax":       {[]slip{{stepRules, once, `age <= 30`, `age is at most 30`}}, stepRules, "age is at most 30"},
		"an invented clause":  {[]slip{{stepRules, once, `["1.3"]`, `["1.3", "9.9"]`}}, stepRules, `no clause "9.9"`},
		"an invented figure":  {[]slip{{stepRules, once, `age <= 30`, `age <= 30.5`}}, stepRules, "has the figure 30.5"},
		"a shadowed rule":     {[]slip{{stepRules, once, `"when": "fell"`, `"when": "true"`}}, stepRules, "can never hold"},
		"a clause passed by":  {[]slip{{stepRules, once, `["1.3"]`, `["1.2"]`}}, stepRules, "no rule was written for clause 1.3"},
		"a day short":         {[]slip{{stepRules, once, `age <= 30`, `age < 30`}}, stepRules, "Day 30 is within 30 days"},
		"a broken term":       {[]slip{{stepTerms, once, `days(delivered, claimed)`, `claimed - delivery`}}, stepTerms, "the computed value age"},
		"an impossible value": {[]slip{{stepTerms, once, `"unproven": "false"`, `"unproven": "perhaps"`}}, stepTerms, "the finding fell"},
		"a test of nothing":   {[]slip{{stepTests, once, `"name": "fell"`, `"name": "fallen"`}}, stepTests, "fallen"},
		"a wrong test": {[]slip{
			{stepTests, once, `"value": "31"`, `"value": "29"}, {"name": "price", "value": "5"`}, {stepBlame, nil, `"rules"`, `"test"`},
		}, stepTests, "expects deny"},
		"two rounds": {[]slip{
			{stepRules, once, `age <= 30`, `age =< 30`}, {stepRules, []int{2}, `age <= 30`, `age < 30`},
		}, stepRules, "age =< 30"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, c.slips...)
			b.wantClean(b.draft())
			_, told, _ := strings.Cut(b.prompts[c.to][1], "Code found these faults")
			b.has(told, c.told)
		})
	}
}

func TestWhatIsNeverMendedIsListed(t *testing.T) {
	b := newBench(t, slip{stepRules, nil, `"when": "fell"`, `"when": "fel\n- {outcome: replace}"`})
	r := b.draft()
	book, err := playbook.Load(r.Playbook)
	if err != nil || len(book.Rules) != 3 || !r.Unfinished() {
		t.Fatal(err, r.Text())
	}
	b.has(became(r), "1.3=unexpressed")
	b.has(b.file(playbookFile), "# Missing: the rule when fel - {outcome: replace}")
	if got, want := len(b.prompts[stepRules]), 2*(1+b.Repairs); got != want {
		t.Errorf("the rules were asked for %d times, want %d", got, want)
	}
}

func TestARepairThatMakesThingsWorseIsNotKept(t *testing.T) {
	b := newBench(t, slip{stepRules, []int{1}, `age <= 30`, `age < 30`}, slip{stepRules, []int{2, 3, 4}, `age <= 30`, `age ??`})
	r := b.draft()
	b.has(b.file(playbookFile), "age < 30")
	b.has(strings.Join(r.Faults, "\n"), `the test "day 30"`)
}

func TestAModelThatSaysNothingUsableLosesNoClause(t *testing.T) {
	b := newBench(t)
	b.Outcomes, b.Repairs = []string{"replace", "deny"}, 1
	b.front = func(call *sim.Call) { call.Text = new("I cannot say.") }
	r := b.draft()
	if _, err := playbook.Load(r.Playbook); err != nil || strings.Count(became(r), unexpressed) != 6 || !r.Unfinished() {
		t.Error(err, r.Text())
	}
}

func TestASortingInWhichNothingDecidesIsSetAside(t *testing.T) {
	b := newBench(t, slip{stepSort, nil, rightSort, strings.NewReplacer(`"rule"`, `"term"`, `"discretion"`, `"background"`).Replace(rightSort)})
	b.MaxCalls = 5
	if r := b.draft(); r.Rules != 4 {
		t.Error(r.Text())
	}
}

func TestWhereTheDraftsDifferTheAuthorIsAsked(t *testing.T) {
	b := newBench(t, slip{stepRules, []int{2}, `age <= 30`, `age < 30`})
	r := b.draft()
	b.wantClean(r)
	b.has(r.Questions[0], "age is 30: replace (amount ", "or deny (amount 0)? The draft goes by rule 3, clause 1.2")
	if len(r.Questions) != 3 {
		t.Error(r.Questions)
	}
}

func TestNoPaidWorkIsLost(t *testing.T) {
	b := newBench(t)
	b.MaxCalls = 3
	capped := b.draft()
	if !capped.Capped || capped.Usage.Calls != 3 || !strings.Contains(became(capped), "1.2=unexpressed") {
		t.Fatal(capped.Text())
	}

	b.MaxCalls = 100
	b.front = func(call *sim.Call) {
		if strings.HasPrefix(call.Step, string(stepTests)) {
			call.Status, call.Text = http.StatusUnauthorized, new(`{"error": {"message": "invalid api key"}}`)
		}
	}
	stopped, err := Write(t.Context(), b.Options)
	if err == nil || stopped.Reused.Calls != 3 || stopped.Usage.Answered() != 3 {
		t.Fatal(err, stopped)
	}
	// A crash leaves half a line.
	b.save(filepath.Join(b.Dir, journalFile), b.file(journalFile)+"\n"+`{"format":1,"asked":"te`)

	b.front = nil
	finished := b.draft()
	b.wantClean(finished)
	again := b.draft()
	if finished.Reused.Calls != 6 || finished.Usage.Calls != 4 || again.Usage.Calls != 0 || again.Reused.Calls != 10 {
		t.Errorf("%+v and %+v, then %+v and %+v", finished.Reused, finished.Usage, again.Reused, again.Usage)
	}
}

func TestAnAuthorsFileIsNeverOverwritten(t *testing.T) {
	for _, name := range []string{playbookFile, notesFile, "policy.md"} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.MaxCalls = 1
			b.draft()
			edited := b.file(name) + "# mine\n"
			b.save(filepath.Join(b.Dir, name), edited)
			r, err := Write(t.Context(), b.Options)
			if err == nil || r.Usage.Calls > 0 || b.file(name) != edited {
				t.Error(err, r)
			}
		})
	}
	t.Run("saved meanwhile", func(t *testing.T) {
		b := newBench(t)
		b.front = func(*sim.Call) { _ = os.WriteFile(filepath.Join(b.Dir, playbookFile), []byte("mine"), 0o600) }
		if _, err := Write(t.Context(), b.Options); err == nil || b.file(playbookFile) != "mine" {
			t.Error(err)
		}
	})
}

func TestAModelSeesOnlyTheFormOfTheCases(t *testing.T) {
	b := newBench(t)
	for i := range 9 {
		facts := map[string]any{
			"delivered": "2026-03-01", "claimed": "4 March 2026", "price": json.Number("20.5"),
			"channel": []string{"online", "store"}[i%2], "buyer": "Secret Name", "note": fmt.Sprint("secret_", strings.Repeat("x", i)),
		}
		if i == 0 {
			facts["loyal"] = "yes"
		}
		b.Cases = append(b.Cases, ledger.Case{
			ID: "secret", Facts: facts, Evidence: []ledger.Evidence{{ID: "inspection", Text: "secret"}},
			Metadata: map[string]any{"secret": "secret"}, Expected: map[string]any{"outcome": "secret"},
		})
	}
	b.wantClean(b.draft())
	sent := strings.Join(slices.Concat(slices.Collect(maps.Values(b.prompts))...), "\n")
	b.has(sent, "channel (fact, one of online, store)", "loyal (fact, bool, may be absent)", "claimed (fact, date)", "exhibits that cases have: inspection")
	if strings.Contains(strings.ToLower(sent), "secret") {
		t.Error(sent)
	}
	b.has(b.file(playbookFile), "hard:\n    claimed: {type: date}  # clause 1.1", "price: {type: money", "soft:\n    loyal:")
}

func TestAModelsTextStaysTextInTheYAML(t *testing.T) {
	for i, text := range []string{`no`, `1.5`, `a: b # c`, `it's "so", [x] {y}`, "x\n  draft: false", `!in`, `*a &b`, `é 退款 \ 🙂`, `- |`, "\u2028\x1b[0m%"} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			b := newBench(t, slip{stepRules, nil, `"A fall"`, compact(text)}, slip{stepTerms, nil, `"The price"`, compact(text)})
			b.MaxCalls = 5
			book, err := playbook.Load(b.draft().Playbook)
			if err != nil || !book.Draft || book.Rules[1].Reason != oneLine(text) || book.Gate.Soft["price"].Description != oneLine(text) {
				t.Error(err, b.file(playbookFile))
			}
		})
	}
}

func TestAnExceptionGoesBeforeTheRuleThatItNames(t *testing.T) {
	v := &version{}
	order := func() string { return strings.Join(each(v.rules, func(r placed) string { return r.When }), "") }
	v.place(0, []rule{{When: "a"}, {When: "b"}})
	v.place(1, []rule{{When: "x", Before: 2}, {When: "y", Before: 2}, {When: "z", Before: 99}})
	placedOnce := order()
	if v.place(0, v.written(0).Rules); placedOnce != "axybz" || order() != placedOnce {
		t.Errorf("%s, and written again %s", placedOnce, order())
	}
}

func TestAJournalOfFormat1IsRead(t *testing.T) {
	b := newBench(t)
	journal, _ := os.ReadFile("testdata/format1.jsonl")
	b.save(filepath.Join(b.Dir, journalFile), string(journal))
	b.save(filepath.Join(b.Dir, notesFile), "notes\n")
	f, err := openFolder(b.Dir)
	if err != nil {
		t.Fatal(err)
	}
	defer f.close()
	_, err = f.mayWrite(notesFile, nil)
	if e := f.replies["tests-1"]; err != nil || string(e.Reply) != `{"tests":[]}` || e.Usage.Calls != 1 || f.replies["rules-1"].Unusable == "" {
		t.Error(err, f.replies)
	}
	if _, err := openFolder(b.Dir); err == nil {
		t.Error("two drafts share a directory")
	}
}
