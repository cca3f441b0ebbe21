package roles

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/rules"
)

// askedClaims is how many claims the model is asked for. A reply with more than mostClaims is asked for again.
const (
	askedClaims = 5
	mostClaims  = 20
)

type claimReply struct {
	Claim     string          `json:"claim"`
	Citations []citationReply `json:"citations"`
	Finding   ledger.Finding  `json:"finding"`
}

// checkClaims takes the checkable claims out of the debate and sets them against
// the sources. A look-up does so again for those in dispute, with sources
// ranked by the claims alone.
func (s *sitting) checkClaims(ctx context.Context) error {
	var material any = statementsOf(s.Ledger, false)
	claim := text("one claim from the statements, in a short sentence", shortText)
	pending := s.Ledger.Disputed
	if s.Task.Step == ledger.StepLookup {
		material, claim = pending, idOf("one of the claims, word for word", pending)
	}
	schema := object(field{"claims", nonEmptyList(object(
		field{"claim", claim},
		field{"citations", s.citationsSchema(0, 2)},
		field{"finding", choice(string(ledger.Supported), string(ledger.Contradicted), string(ledger.Unchecked))},
	), max(askedClaims, len(pending)))})

	type reply struct {
		Claims []claimReply `json:"claims"`
	}
	err := ask(ctx, s, material, schema, func(found reply, r *reading) {
		s.turn.Checks = nil
		if s.Task.Step == ledger.StepCheck {
			s.turn.Checks = s.inventedClauses()
		}
		r.atMost(mostClaims, len(found.Claims), "claims")
		for _, c := range found.Claims {
			if check := s.readCheck(c, r); check.Claim != "" {
				s.turn.Checks = append(s.turn.Checks, check)
			}
		}
	})
	if err == nil {
		s.doubtClaims(ctx)
	}
	return err
}

// doubtClaims withdraws support from a claim that the reader is sure its quotes contradict.
func (s *sitting) doubtClaims(ctx context.Context) {
	for i, check := range s.turn.Checks {
		var quotes []string
		for _, citation := range check.Citations {
			// The reader is poor at applying a policy.
			if isEvidence(citation) && strings.HasPrefix(citation.Source, "evidence:") {
				quotes = append(quotes, citation.Quote)
			}
		}
		if check.Finding != ledger.Supported || len(quotes) == 0 || len(quotes) < len(check.Citations) {
			continue
		}
		if scores := s.entailment(ctx, strings.Join(quotes, " "), check.Claim); scores != nil && scores[0].Contradicts >= rules.Sure {
			s.turn.Checks[i].Finding, s.turn.Checks[i].Note = ledger.Unchecked, "the reader finds that its quote says otherwise"
		}
	}
}

// readCheck lets a model's finding stand only as far as code can follow it.
func (s *sitting) readCheck(c claimReply, r *reading) ledger.Check {
	check := ledger.Check{
		Claim: r.clean(c.Claim, shortText), Finding: c.Finding, Citations: s.resolve(c.Citations, r),
	}
	if missing := s.missingClauses(check.Claim); len(missing) > 0 && check.Finding == ledger.Supported {
		check.Finding, check.Note = ledger.Contradicted, missing[0]+" is not in the policy"
		return check
	}
	if check.Finding != ledger.Unchecked && !slices.ContainsFunc(check.Citations, isEvidence) {
		check.Finding, check.Note = ledger.Unchecked, "no verified citation backs the finding"
	}
	if figure := s.unsourcedFigure(check); figure != "" && check.Finding == ledger.Supported {
		check.Finding, check.Note = ledger.Unchecked, fmt.Sprintf("the figure %s is in no source", figure)
	}
	if down := s.toolDown(); down != "" && check.Finding == ledger.Supported && !slices.ContainsFunc(check.Citations, isIndependent) {
		check.Finding, check.Note = ledger.Unchecked, "only the case itself says so, and the tool "+down+" gave no answer"
	}
	return check
}

func (s *sitting) toolDown() string {
	for _, lookup := range s.Ledger.Lookups {
		if lookup.Error != "" {
			return lookup.Tool
		}
	}
	return ""
}

// isIndependent reports a citation of something that no party wrote.
func isIndependent(c ledger.Citation) bool {
	return c.Verified && (strings.HasPrefix(c.Source, "policy:") || strings.HasPrefix(c.Source, "tool:"))
}

// unsourcedFigure returns a number of the claim that no source in the prompt has, and that does not follow from those that it names or cites.
func (s *sitting) unsourcedFigure(check ledger.Check) string {
	claimed := words.Numbers(check.Claim)
	if len(claimed) > 0 && s.figures == nil {
		s.figures = append([]string{}, words.Numbers(s.question)...)
		for _, source := range s.shown {
			s.figures = append(s.figures, words.Numbers(source.ID+" "+source.Text)...)
		}
	}
	unsourced := slices.DeleteFunc(claimed, func(figure string) bool { return slices.Contains(s.figures, figure) })
	working := check.Claim
	for _, citation := range check.Citations {
		if isEvidence(citation) {
			working += "\n" + citation.Quote
		}
	}
	return underived(unsourced, working)
}

// inventedClauses finds, with no model, each clause that the debate names and the policy lacks.
func (s *sitting) inventedClauses() []ledger.Check {
	var checks []ledger.Check
	for _, source := range caseview.Debate(s.Ledger) {
		for _, id := range s.missingClauses(source.Text) {
			checks = append(checks, ledger.Check{
				Claim: fmt.Sprintf("%s relies on %s", source.ID, id), Finding: ledger.Contradicted, Note: id + " is not in the policy",
			})
		}
	}
	return checks
}

func (s *sitting) missingClauses(prose string) []string {
	return slices.DeleteFunc(s.sources.ClausesNamed(prose), func(id string) bool {
		_, exists := s.sources.Find(id)
		return exists
	})
}

// mostOperands keeps the sums few enough that a wrong figure is unlikely to be among them.
const mostOperands = 8

var isoDate = regexp.MustCompile(`\d{4}-\d\d-\d\d`)

// underived returns the first of the figures that code cannot work out from the other numbers and dates in a text, or "".
func underived(figures []string, text string) string {
	if len(figures) == 0 {
		return ""
	}
	var operands, spans []float64
	for _, number := range words.Numbers(isoDate.ReplaceAllString(text, " ")) {
		if n, err := strconv.ParseFloat(number, 64); err == nil && !slices.Contains(figures, number) && !slices.Contains(operands, n) {
			operands = append(operands, n)
		}
	}
	dates := isoDate.FindAllString(text, -1)
	for i, from := range dates {
		for _, to := range dates[:i] {
			a, errA := time.Parse(time.DateOnly, from)
			if b, errB := time.Parse(time.DateOnly, to); errA == nil && errB == nil {
				spans = append(spans, a.Sub(b).Hours()/24)
			}
		}
	}
	operands = firstOf(operands, mostOperands)
	for _, figure := range figures {
		n, err := strconv.ParseFloat(figure, 64)
		if err != nil || !slices.ContainsFunc(append(results(operands), spans...), func(r float64) bool { return math.Abs(math.Abs(r)-math.Abs(n)) < 0.0051 }) {
			return figure
		}
		operands = append(operands, n) // One step may lead to the next.
	}
	return ""
}

// results lists what one step of arithmetic gives on two or three of the numbers, and the totals of the first few.
func results(numbers []float64) (all []float64) {
	total := 0.0
	for i, a := range numbers {
		total += a
		all = append(all, total)
		for j, b := range numbers[:i] {
			all = append(all, a+b, a-b, a*b, a/b, b/a, a*b/100)
			for _, c := range numbers[:j] {
				all = append(all, a+b+c, a+b-c, a-b+c, a-b-c)
			}
		}
	}
	return all
}
