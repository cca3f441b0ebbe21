package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel/gavel/internal/eval/report"
	"github.com/gavel/gavel/internal/eval/stats"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
)

// AsWritten is the arm that takes a playbook as it is, prefilter included.
const AsWritten = "playbook"

var methodNotes = []string{
	"A case with no released verdict counts as not right. Coverage is the share of cases with one.",
	"Intervals are 95%: Wilson's for shares, and a bootstrap over cases for the rest. The paired test is McNemar's exact one, with Holm's correction.",
}

// ArmOf returns the arm that a name stands for: AsWritten, a protocol, or vote:N. A protocol takes every case, with no prefilter.
func ArmOf(book *playbook.Playbook, name string, cases []Case) (arm Arm, err error) {
	arm = Arm{Name: name, Book: book, Cases: cases}
	protocol, size, sized := strings.Cut(name, ":")
	ballots, err := strconv.Atoi(size)
	switch {
	case name == AsWritten:
		return arm, nil
	case !slices.Contains(playbook.Protocols(), protocol) || sized && (protocol != "vote" || err != nil):
		return arm, fmt.Errorf("there is no arm %q: name %s, vote:SIZE or one of %s", name, AsWritten, strings.Join(playbook.Protocols(), ", "))
	}
	arm.Book, err = book.Varied(func(p *playbook.Playbook) {
		if p.Protocol, p.Prefilter.Enabled = protocol, false; sized {
			p.Vote.Size = ballots
		}
	})
	if err != nil {
		err = fmt.Errorf("the arm %s: %w", name, err)
	}
	return arm, err
}

// Arms compares arms that have the same cases. With equalTokens, the arm named vote is sized to use the tokens of the dearest other.
func (b Bench) Arms(ctx context.Context, arms []Arm, equalTokens bool) (report.Report, error) {
	r := report.Report{Study: "arms", Notes: slices.Clone(methodNotes)}
	if err := b.Before(ctx, arms...); err != nil {
		return r, err
	}
	if equalTokens {
		note, err := b.sizeVote(ctx, arms)
		if r.Notes = append(r.Notes, note); err != nil {
			return r, err
		}
		if _, err := b.graded(ctx, arms[slices.IndexFunc(arms, named("vote"))]); err != nil {
			return r, err
		}
		b.Done = func() {} // Every case has been counted, and is now only read.
	}
	all, err := b.graded(ctx, arms...)
	if err != nil {
		return r, err
	}
	r.Title = fmt.Sprintf("%s on %d cases, with %s", arms[0].Book.Name, len(arms[0].Cases), cmp.Or(modelsIn(all...), "no model"))
	figures := report.Table{Key: "arms", Title: "Arms", Across: true, Plots: []string{"accuracy", "coverage", "released_error", "findings_recall", "tokens"}}
	for i, arm := range arms {
		figures.Rows = append(figures.Rows, b.armRow(arm, all[i]))
	}
	between := report.Table{Key: "comparisons", Title: "Between arms", Across: len(arms) < 4}
	for _, c := range compareAll(arms, all) {
		between.Rows = append(between.Rows, c.row())
		c.conclude(&r)
	}
	r.Tables = slices.Concat([]report.Table{figures, between}, ruledTables(arms, all), []report.Table{caseRows(arms, all)})
	r.Notes = append(r.Notes, "Read a case with: gavel show ID --playbook "+arms[0].Book.Name+" --namespace NAMESPACE")
	return r, nil
}

// graded runs arms that have been announced.
func (b Bench) graded(ctx context.Context, arms ...Arm) ([][]graded, error) {
	hearings, err := b.runAnnounced(ctx, arms...)
	if err != nil {
		return nil, err
	}
	all := make([][]graded, len(arms))
	for i, arm := range arms {
		all[i] = grade(arm, hearings[i])
	}
	return all, nil
}

// CheckEqualTokens says why arms cannot be run with a vote of equal tokens.
func CheckEqualTokens(arms []Arm) error {
	if len(arms) < 3 || !slices.ContainsFunc(arms, named("vote")) || !slices.ContainsFunc(arms, named("direct")) {
		return errors.New("--equal-tokens needs the arms direct, which gives a ballot's size, vote, and one for it to match")
	}
	return nil
}

func named(name string) func(Arm) bool { return func(arm Arm) bool { return arm.Name == name } }

// GuessVote sizes the vote by what the other arms are likely to use, so that its cost can be stated before they have run.
func GuessVote(ctx context.Context, arms []Arm, defaultModel model.Config) error {
	others := slices.DeleteFunc(slices.Clone(arms), named("vote"))
	tokens := make([]float64, len(others))
	var call float64
	for i, arm := range others {
		likely, _, err := amounts(ctx, arm, defaultModel)
		if tokens[i] = likely.Tokens; err != nil {
			return err
		}
		if arm.Name == "direct" {
			call = likely.Tokens * float64(len(arm.Cases)) / max(1, likely.Calls)
		}
	}
	_, err := matchVote(arms, others, tokens, call, call)
	return err
}

// sizeVote runs the other arms, and sets the vote's size from what they used.
func (b Bench) sizeVote(ctx context.Context, arms []Arm) (note string, err error) {
	others := slices.DeleteFunc(slices.Clone(arms), named("vote"))
	direct := slices.IndexFunc(others, named("direct"))
	others[direct].KeepRecords = true
	all, err := b.graded(ctx, others...)
	if err != nil {
		return "", err
	}
	tokens := make([]float64, len(others))
	for i := range others {
		tokens[i] = stats.Mean(all[i], tokensOf).Value
	}
	inStep := func(step ledger.Step) float64 {
		return stats.Mean(all[direct], func(g graded) (sum float64) {
			for _, record := range g.Records {
				if record.Turn.Task.Step == step {
					sum += float64(record.Turn.Usage.InputTokens + record.Turn.Usage.OutputTokens)
				}
			}
			return sum
		}).Value
	}
	return matchVote(arms, others, tokens, inStep(ledger.StepDirect), inStep(ledger.StepAudit))
}

// matchVote takes the tokens of a ballot, and of the verdict check that follows a vote of any size.
func matchVote(arms, others []Arm, tokens []float64, ballot, check float64) (note string, err error) {
	dearest := slices.Max(tokens)
	size := 3
	if ballot > 0 {
		// The nearest odd size, since an even one ties more often.
		size = min(max(size, 2*int(math.Floor((dearest-check)/ballot/2))+1), playbook.MaxVotes)
	}
	vote := &arms[slices.IndexFunc(arms, named("vote"))]
	sized, err := ArmOf(vote.Book, fmt.Sprint("vote:", size), vote.Cases)
	vote.Book = sized.Book
	return fmt.Sprintf("The vote has %d ballots, to match the tokens of %s.", size, others[slices.Index(tokens, dearest)].Name), err
}
