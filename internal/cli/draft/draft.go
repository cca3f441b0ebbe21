// Package draft has a chat model turn a policy into a playbook. The model answers narrow questions about a few
// clauses at a time. Code puts the answers together, checks them, hands back the faults and writes the YAML.
package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gavel/gavel/internal/cases/batch"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
)

// Options says what to draft, and what it may cost.
type Options struct {
	// Policy lists files, which are copied into Dir.
	Policy    []string
	Dir, Name string
	// Outcomes, if there are any, are taken in place of the model's.
	Outcomes []string
	// Cases show which facts and exhibits there are.
	Cases []ledger.Case
	Model model.Config
	// Repairs caps the rounds in which faults are handed back.
	Repairs int
	// MaxCalls and MaxOutputTokens cap this run. The second may be 0 for no cap.
	MaxCalls, MaxOutputTokens int
	// Patience is how long an outage may last.
	Patience time.Duration
	Say      func(format string, args ...any)
}

// How much one question is about.
const (
	sortedAtOnce, draftedAtOnce = 8, 4
	groupTokens                 = 700
	usualWindow                 = 16000
	mostOutcomes, mostOutputs   = 12, 4
)

type drafter struct {
	*asker
	policy  *evidence.Corpus
	clauses []*clause
	sample  sample
	outline outline
	// groups hold the clauses that bear on a case.
	groups [][]*clause
	// room is the tokens that each of a prompt's long parts may take.
	room int
	// listed keeps the last list of terms by their answers, since building one compiles them all.
	listed struct{ answers, text string }
}

// Write drafts a playbook. A cap ends the questions, and what there is by then is written. After an error the report says only what was spent.
func Write(ctx context.Context, opts Options) (Report, error) {
	for i, name := range opts.Outcomes {
		if name == "" || name == discretion || slices.Contains(opts.Outcomes[:i], name) || i == mostOutcomes {
			return Report{}, fmt.Errorf("name up to %d different outcomes, none of them empty or %q", mostOutcomes, discretion)
		}
	}
	policy, err := readPolicy(opts.Policy)
	if err != nil {
		return Report{}, err
	}
	f, err := openFolder(opts.Dir)
	if err != nil {
		return Report{}, err
	}
	defer f.close()
	if err := prepare(f, opts.Policy); err != nil {
		return Report{}, err
	}
	a := &asker{Options: opts, client: model.NewClient(model.Options{}), folder: f, patience: &batch.Patience{Limit: opts.Patience}}
	d := &drafter{asker: a, policy: policy, clauses: clausesOf(policy), sample: sampleOf(opts.Cases)}
	d.room = min(cmp.Or(a.client.Window(ctx, opts.Model), usualWindow), usualWindow) / 5
	report, err := d.write(ctx)
	report.Usage, report.Reused = a.spent, a.reused
	return report, err
}

// prepare finds any file in the way before anything is spent, and copies the policy.
func prepare(f *folder, policy []string) error {
	for _, name := range []string{playbookFile, notesFile} {
		if _, err := f.mayWrite(name, nil); err != nil {
			return err
		}
	}
	for _, file := range policy {
		content, err := os.ReadFile(file)
		if err == nil {
			err = f.write(filepath.Base(file), content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *drafter) write(ctx context.Context) (Report, error) {
	if err := d.askOutline(ctx); err != nil {
		return Report{}, err
	}
	if err := d.sortClauses(ctx); err != nil {
		return Report{}, err
	}
	first := &version{terms: map[int]termsReply{}, tests: map[int][]test{}}
	var order []int
	for group := range d.groups {
		order = append(order, group)
	}
	if err := d.compose(ctx, first, order, stepTerms, stepRules, stepTests); err != nil {
		return Report{}, err
	}
	first, err := d.repair(ctx, first)
	if err != nil {
		return Report{}, err
	}
	// The second shares the terms, without which no input would fit both. It sees none of the first's rules or tests.
	second := &version{second: true, terms: first.terms}
	kept := d.examine(first)
	if len(kept.rules) == 0 || d.capped {
		return d.finish(kept, d.examine(second))
	}
	d.Say("Drafting the rules a second time, to compare.")
	slices.Reverse(order)
	if err := d.compose(ctx, second, order, stepRules); err != nil {
		return Report{}, err
	}
	if second, err = d.repair(ctx, second); err != nil {
		return Report{}, err
	}
	return d.finish(kept, d.examine(second))
}

// goesOn is nil for the errors after which a draft is still written.
func goesOn(err error) error {
	if _, unusable := errors.AsType[unusableError](err); unusable || errors.Is(err, errCapped) {
		return nil
	}
	return err
}

func (d *drafter) worded() []*clause {
	return where(d.clauses, func(c *clause) bool { return !c.heading })
}

var notInName = regexp.MustCompile(`[^\p{L}\p{N}]+`)

func snake(name string) string {
	return strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "_"), "_")
}

func (d *drafter) askOutline(ctx context.Context) error {
	o := &d.outline
	for _, name := range d.Outcomes {
		o.Outcomes = append(o.Outcomes, named{Name: name})
	}
	var cause error
	for _, part := range inGroups(d.worded(), mostClauses, 2*d.room) {
		var known string
		if len(o.Outcomes) > 0 {
			known = "Known: " + compact(o)
		}
		reply, err := ask[outline](ctx, d.asker, question{
			step: stepOutline, blocks: []string{quoted("The policy:", part), known},
			shape: shape{among: map[string][]string{"type": {"money", "number"}}, most: map[string]int{"outputs": mostOutputs}},
		})
		if cause = err; goesOn(err) != nil {
			return err
		}
		o.Question = cmp.Or(o.Question, oneLine(reply.Question))
		for _, outcome := range reply.Outcomes {
			outcome.Name = snake(outcome.Name)
			if len(d.Outcomes) == 0 && len(o.Outcomes) < mostOutcomes && !slices.Contains(append(d.outcomes(), "", discretion), outcome.Name) {
				o.Outcomes = append(o.Outcomes, outcome)
			}
		}
		for _, out := range reply.Outputs {
			if out.Name = snake(out.Name); len(o.Outputs) < mostOutputs && out.Name != "" && !slices.Contains(d.outputs(), out.Name) {
				o.Outputs = append(o.Outputs, out)
			}
		}
	}
	if o.Question = cmp.Or(o.Question, "What follows under the policy?"); len(o.Outcomes) == 0 {
		return errors.Join(errors.New("the model named no outcome: give them with --outcomes"), cause)
	}
	return nil
}

func (d *drafter) outcomes() []string {
	return each(d.outline.Outcomes, func(o named) string { return o.Name })
}

func (d *drafter) outputs() []string {
	return each(d.outline.Outputs, func(o output) string { return o.Name })
}

// sortClauses takes a clause that the model fails to sort for a rule, so that it is still drafted.
func (d *drafter) sortClauses(ctx context.Context) error {
	d.Say("Sorting %d clauses.", len(d.worded()))
	for _, group := range inGroups(d.worded(), sortedAtOnce, 2*groupTokens) {
		reply, err := ask[map[string]sorted](ctx, d.asker, question{
			step: stepSort, blocks: []string{d.decision(), quoted("You are asked about:", group)},
			shape: shape{members: map[string][]string{"": ids(group)}, among: map[string][]string{"kind": {kindRule, kindTerm, discretion, background}}},
		})
		if err := goesOn(err); err != nil {
			return err
		}
		for _, c := range group {
			c.sorted = cmp.Or(reply[c.id], sorted{Kind: kindRule})
		}
	}
	// Some clause must decide, so a sorting in which none does is no guide.
	if !slices.ContainsFunc(d.clauses, (*clause).decides) {
		for _, c := range d.worded() {
			c.sorted = sorted{Kind: kindRule}
		}
	}
	d.groups = inGroups(where(d.worded(), func(c *clause) bool { return c.Kind != background }), draftedAtOnce, groupTokens)
	return nil
}

func (d *drafter) compose(ctx context.Context, v *version, groups []int, steps ...step) error {
	for _, step := range steps {
		if !v.second && !d.capped {
			d.Say("Drafting the %s.", step)
		}
		for _, group := range groups {
			if err := d.answer(ctx, v, part{step, group}, 0, nil); err != nil {
				return err
			}
		}
	}
	return nil
}
