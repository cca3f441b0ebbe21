package roles

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gavel/gavel/pkg/ledger"
)

// statement is the proposal, an issue with its answer, a crossfire turn or a part's verdict, shown without a speaker.
type statement struct {
	Number   int
	Proposal *ledger.Proposal
	Issue    *ledger.Issue
	Speech   *ledger.Speech
	Part     *ledger.Child
}

func statementsOf(l ledger.Ledger, reversed bool) []statement {
	var statements []statement
	if l.Proposal != nil {
		statements = append(statements, statement{Proposal: l.Proposal})
	}
	for i := range l.Speeches {
		statements = append(statements, statement{Speech: &l.Speeches[i]})
	}
	for i := range l.Children {
		statements = append(statements, statement{Part: &l.Children[i]})
	}
	for i := range l.Issues {
		if l.Issues[i].Status != ledger.IssueRemoved {
			statements = append(statements, statement{Issue: &l.Issues[i]})
		}
	}
	if reversed {
		slices.Reverse(statements)
	}
	for i := range statements {
		statements[i].Number = i + 1
	}
	return statements
}

type scoresReply map[string]struct {
	Reason string `json:"reason"`
	// Score has passed the schema as a whole number, though perhaps written 4.0.
	Score float64 `json:"score"`
}

func (marks scoresReply) read() map[string]ledger.Score {
	scores := map[string]ledger.Score{}
	for criterion, mark := range marks {
		scores[criterion] = ledger.Score{Value: int(mark.Score), Reason: clean(mark.Reason, shortText)}
	}
	return scores
}

type rulingReply struct {
	Citations  []citationReply      `json:"citations"`
	Issues     []ledger.IssueRuling `json:"issues"`
	Turns      []string             `json:"turns"`
	Scores     scoresReply          `json:"scores"`
	Summary    string               `json:"summary"`
	Outcome    string               `json:"outcome"`
	Outputs    map[string]any       `json:"outputs"`
	Decision   string               `json:"decision"`
	Sufficient bool                 `json:"sufficient"`
	Missing    []string             `json:"missing"`
}

// rule has the judge rule once. Odd seats see the statements, and the outcomes, in reverse.
func (s *sitting) rule(ctx context.Context) error {
	if len(s.Ledger.Speeches) > 0 {
		s.step.temperature = 0.3 // As when it scored the rounds of the crossfire.
	}
	disputed := standingIssues(s.Ledger)
	schema := object(
		field{"citations", s.citationsSchema(0, 5)},
		field{"issues", perIssue(disputed,
			field{"reason", text("why, in one sentence", shortText)},
			field{"upheld", flag("if the objection is right")},
			field{"addressed", flag("if your decision will remove the flaw")},
		)},
		s.turnsField(),
		field{"scores", proposalScores},
		field{"summary", text("what happened, and which rule applies", longText)},
		field{"outcome", choice(s.outcomes()...)},
		field{"outputs", s.outputsSchema()},
		decisionField(),
		field{"sufficient", flag("if the sources are enough to choose an outcome")},
		field{"missing", list(text("what is needed; none if sufficient", shortText/2), 3)},
	)
	material := map[string]any{"Statements": statementsOf(s.Ledger, s.reversed()), "Checks": s.Ledger.Checks, "Disputed": disputed, "Parts": len(s.Ledger.Children)}

	return ask(ctx, s, material, schema, func(reply rulingReply, r *reading) {
		s.turn.Ruling = s.readRuling(reply, disputed, r)
	})
}

func mark(lowest, highest float64) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "integer", Description: fmt.Sprintf("a mark from %g to %g", lowest, highest), Minimum: &lowest, Maximum: &highest}
}

// measures define what a judge scores. They stand in the reply's shape, which a playbook's own prompt does not replace.
var measures = map[string]string{
	"logic":         "whether the outcome follows from the rule and the facts",
	"facts":         "whether the sources establish the facts that it needs",
	"risk_coverage": "whether exceptions and objections are met",
	"feasibility":   "whether it can be carried out as written",
	"evidence":      "how direct and independent the sources are",
	"argument":      "how well it answers the objections",
}

// These are shared, since they are the larger part of a schema that a waiting call holds.
var (
	proposalScores = scoresSchema(ledger.Criteria(), measures, 1, 5)
	speechScores   = scoresSchema([]string{"argument", "evidence", "logic"}, measures, 1, 5)
)

func scoresSchema(criteria []string, meanings map[string]string, lowest, highest float64) *jsonschema.Schema {
	var fields []field
	for _, criterion := range criteria {
		fields = append(fields, field{criterion, object(
			field{"reason", text("a few words on "+cmp.Or(meanings[criterion], "why"), shortText/2)},
			field{"score", mark(lowest, highest)},
		)})
	}
	return object(fields...)
}

func readIssueRulings(disputed []string, written []ledger.IssueRuling, r *reading) (rulings []ledger.IssueRuling) {
	oneEach(disputed, written, func(i ledger.IssueRuling) string { return i.Issue }, r, func(id string, i ledger.IssueRuling) {
		i.Issue, i.Reason = id, clean(i.Reason, shortText)
		rulings = append(rulings, i)
	})
	return rulings
}

func (s *sitting) readRuling(reply rulingReply, disputed []string, r *reading) *ledger.Ruling {
	ruling := &ledger.Ruling{
		Seat: s.Task.Seat, Juror: s.Task.As, Scores: reply.Scores.read(),
		Decision: r.clean(reply.Decision, decisionText), Summary: r.clean(reply.Summary, longText),
	}
	ruling.Issues = readIssueRulings(disputed, reply.Issues, r)

	if !reply.Sufficient {
		if ruling.Lacking = r.cleanList(reply.Missing, shortText); len(ruling.Lacking) == 0 {
			r.fault("either set sufficient to true, or name what is missing")
		}
		ruling.Citations = s.resolve(reply.Citations, r)
		return ruling
	}
	if ruling.Decision == "" {
		r.fault("the decision is empty")
	}
	ruling.Turns = s.readTurns(reply.Turns, r)
	ruling.Outcome, ruling.Outputs = reply.Outcome, s.readOutputs(reply.Outputs, r)
	ruling.Citations = s.ground(reply.Citations, ruling.Decision+"\n"+ruling.Summary, r)
	ruling.Faults = s.faultsOf(ledger.Verdict{Outcome: ruling.Outcome, Outputs: ruling.Outputs, Decision: ruling.Decision}, r)
	return ruling
}

type qualityReply struct {
	Issue   string       `json:"issue"`
	Quality ledger.Level `json:"quality"`
}

// scoreRound has the judge rate the proposal as it stands, and the quality of each standing issue.
func (s *sitting) scoreRound(ctx context.Context) error {
	standing, scores, round := standingIssues(s.Ledger), proposalScores, s.Ledger
	if s.Task.Step == ledger.StepAppraise {
		scores, round.Speeches = speechScores, latestSpeeches(round.Speeches)
	}
	schema := object(
		field{"issues", perIssue(standing,
			field{"reason", text("a few words on why", shortText/2)},
			field{"quality", choice(string(ledger.Low), string(ledger.High))},
		)},
		field{"scores", scores},
	)
	type reply struct {
		Issues []qualityReply `json:"issues"`
		Scores scoresReply    `json:"scores"`
	}
	material := map[string]any{"Statements": statementsOf(round, round.Round%2 == 0), "Disputed": standing}
	return ask(ctx, s, material, schema, func(rated reply, r *reading) {
		s.turn.Marks = &ledger.Marks{Scores: rated.Scores.read()}
		oneEach(standing, rated.Issues, func(q qualityReply) string { return q.Issue }, r, func(id string, q qualityReply) {
			if q.Quality == ledger.Low {
				s.turn.Marks.Weak = append(s.turn.Marks.Weak, id)
			}
		})
	})
}
