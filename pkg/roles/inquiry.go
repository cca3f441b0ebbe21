package roles

import (
	"context"
	"fmt"
	"slices"

	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/rules"
)

// The debate on one finding, and the search for what a playbook's rules miss.

func (s *sitting) debated() rules.Brief { return s.view.Ruled().Put(s.Ledger.Debating) }

func (s *sitting) findingID() string { return "finding:" + s.Ledger.Debating }

func (s *sitting) shownExhibits() []evidence.Source {
	return slices.DeleteFunc(slices.Clone(s.shown), isClause)
}

type arguedReply struct {
	findingReply
	Answers []answerReply `json:"answers"`
	Reason  string        `json:"reason"`
}

// arguedFields puts a reason between the quotes and the answer.
func (s *sitting) arguedFields(p posed) []field {
	return slices.Insert(p.fields(s.shownExhibits()), 1, field{"reason", text("what the quotes show, in a sentence or two", longText)})
}

// state has blue give its reading of the finding or, once there are open issues, answer them and give it again.
func (s *sitting) state(ctx context.Context) error {
	p, open := pose(s.debated(), false), openIssues(s.Ledger)
	material := map[string]any{"Finding": p, "Ledger": s.Ledger}
	return ask(ctx, s, material, object(append([]field{answersField(open)}, s.arguedFields(p)...)...), func(reply arguedReply, r *reading) {
		t, reason := s.testify(p, s.shownExhibits(), reply.findingReply, r), clean(reply.Reason, longText)
		if s.refuseUnknownIssues(reason, r); reason == "" {
			r.fault("give a reason")
		}
		s.turn.Proposal = &ledger.Proposal{Outcome: t.answer, Plan: []string{reason}, Citations: t.quotes, Answers: s.readAnswers(open, reply.Answers, r)}
	})
}

// find has the judge rule on the finding once. Odd seats see the statements, and the choices, in reverse.
func (s *sitting) find(ctx context.Context) error {
	reversed := s.Task.Seat%2 == 1
	p := pose(s.debated(), reversed)
	schema := object(s.arguedFields(p)...)
	blocks, err := s.blocks(map[string]any{"Finding": p, "Statements": statementsOf(s.Ledger, reversed)}, schema)
	if err != nil {
		return err
	}
	var t testimony
	ruling := ledger.Ruling{Seat: s.Task.Seat, Juror: s.Task.As, Scores: map[string]ledger.Score{}}
	reply, err := put(ctx, s, model.Request{
		Step: s.StepID, System: systemPrompt, Blocks: blocks, Schema: schema, Reminder: s.languageRule(), MaxTokens: s.maxTokens(), Odds: p.Choices != nil,
	}, func(reply arguedReply, r *reading) {
		t, ruling.Decision = s.testify(p, s.shownExhibits(), reply.findingReply, r), clean(reply.Reason, longText)
	})
	if err != nil {
		return err
	}
	t.measure(p, reply)
	voices, err := s.voicesOf(ctx, p.Brief, s.shownExhibits(), []testimony{t})
	if err != nil {
		return err
	}
	if unseen := len(slices.Concat(p.Ranks...)) - len(s.shownExhibits()); unseen > 0 {
		voices = append(voices, rules.Voice{Odds: 1, Trouble: fmt.Sprintf("%d passages did not fit the judge's prompt", unseen)})
	}
	ruling.Citations, ruling.Found = t.quotes, new(p.Found(ledger.ByDebate, voices))
	s.turn.Ruling = &ruling
	return nil
}

// questionsAsked lists what the playbook's findings cover, for a search.
func (s *sitting) questionsAsked() (questions []string) {
	if s.Task.Step != ledger.StepSearch && s.Task.Step != ledger.StepWeigh {
		return nil
	}
	c := s.view.Ruled()
	for _, name := range c.Findings() {
		questions = append(questions, c.Put(name).Ask)
	}
	return questions
}

// weighGaps has the judge rule on what red thinks that the rules missed.
func (s *sitting) weighGaps(ctx context.Context) error {
	disputed := standingIssues(s.Ledger)
	schema := object(field{"issues", perIssue(disputed, field{"reason", text("why, in one sentence", shortText)}, field{"upheld", flag("if the objection is right")})})
	material := map[string]any{"Statements": statementsOf(s.Ledger, s.Task.Seat%2 == 1), "Disputed": disputed, "Asked": s.questionsAsked()}
	return ask(ctx, s, material, schema, func(reply rulingReply, r *reading) {
		s.turn.Ruling = &ledger.Ruling{Seat: s.Task.Seat, Juror: s.Task.As, Scores: map[string]ledger.Score{}}
		s.turn.Ruling.Issues = readIssueRulings(disputed, reply.Issues, r)
	})
}
