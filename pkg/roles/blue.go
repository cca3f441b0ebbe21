package roles

import (
	"context"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

// A plan is asked to have at most askedSentences, and is refused beyond mostSentences.
const (
	askedSentences = 5
	mostSentences  = 40
)

type answerReply struct {
	Issue    string `json:"issue"`
	Reason   string `json:"reason"`
	Response string `json:"response"`
}

type proposalReply struct {
	speechReply
	Flaws     []string        `json:"flaws"`
	Artefact  string          `json:"artefact"`
	Standing  string          `json:"standing"`
	Answers   []answerReply   `json:"answers"`
	Citations []citationReply `json:"citations"`
	Summary   string          `json:"summary"`
	Outcome   string          `json:"outcome"`
	Outputs   map[string]any  `json:"outputs"`
	Plan      []string        `json:"plan"`
	Decision  string          `json:"decision"`
	WeakSpots string          `json:"weak_spots"`
	Confident bool            `json:"confident"`
}

// positionFields are what blue gives in every step, grounds first.
func (s *sitting) positionFields() []field {
	return []field{
		{"citations", s.citationsSchema(0, 4)},
		{"summary", text("what happened, and which rule applies", longText)},
		{"outcome", choice(s.outcomes()...)},
		{"outputs", s.outputsSchema()},
	}
}

func (s *sitting) readPosition(reply proposalReply, sentences []string, r *reading) *ledger.Proposal {
	plan := r.cleanList(sentences, decisionText)
	proposal := s.readGrounds(reply, strings.Join(plan, "\n"), r)
	if proposal.Plan = plan; len(plan) == 0 {
		r.fault("say what is to be done: it is empty")
	}
	if len(sentences) > mostSentences {
		r.fault("the plan has more than %d sentences", mostSentences)
	}
	s.vet(proposal, r)
	return proposal
}

func (s *sitting) vet(answer *ledger.Proposal, r *reading) {
	answer.Faults = s.faultsOf(ledger.Verdict{Outcome: answer.Outcome, Outputs: answer.Outputs, Decision: strings.Join(answer.Plan, " ")}, r)
}

// readGrounds reads positionFields, and checks what the summary and some other prose name.
func (s *sitting) readGrounds(reply proposalReply, prose string, r *reading) *ledger.Proposal {
	proposal := &ledger.Proposal{
		Outcome: reply.Outcome, Outputs: s.readOutputs(reply.Outputs, r), Summary: r.clean(reply.Summary, longText),
	}
	prose += "\n" + proposal.Summary
	s.refuseUnknownIssues(prose, r)
	proposal.Citations = s.ground(reply.Citations, prose, r)
	return proposal
}

func openIssues(l ledger.Ledger) []string {
	return issuesWhere(l, func(issue ledger.Issue) bool { return issue.Status == ledger.IssueOpen })
}

func answersField(open []string) field {
	return field{"answers", perIssue(open,
		field{"reason", text("what you change, or the source that shows the issue is wrong", shortText)},
		field{"response", choice("adopt", "reject")},
	)}
}

func (s *sitting) readAnswers(open []string, written []answerReply, r *reading) (answers []ledger.Answer) {
	oneEach(open, written, func(a answerReply) string { return a.Issue }, r, func(id string, a answerReply) {
		answer := ledger.Answer{Issue: id, Adopt: a.Response == "adopt", Reason: r.clean(a.Reason, shortText)}
		if !answer.Adopt && answer.Reason == "" {
			r.slip("give a reason for rejecting %s", id)
			return
		}
		s.refuseUnknownIssues(answer.Reason, r)
		answers = append(answers, answer)
	})
	return answers
}

// propose drafts a plan or, once there are open issues, answers them and revises it.
func (s *sitting) propose(ctx context.Context) error {
	open := openIssues(s.Ledger)
	fields := append(s.speechFields(), answersField(open))
	if s.Book.Debate.Notes && s.Task.Step == ledger.StepRevise {
		fields = append(fields, field{"weak_spots", text("a note to yourself on where the objections keep striking", shortText)})
	}
	fields = append(fields, s.positionFields()...)
	fields = append(fields, field{"plan", nonEmptyList(text("a sentence on who does what", shortText), askedSentences)})
	if s.inCrossfire() {
		fields = append(fields, field{"standing", choice(ledger.PlanDraft, ledger.PlanRevising, ledger.PlanFinal)})
	}

	return ask(ctx, s, s.Ledger, object(fields...), func(reply proposalReply, r *reading) {
		proposal := s.readPosition(reply, reply.Plan, r)
		proposal.Answers = s.readAnswers(open, reply.Answers, r)
		proposal.Notes, proposal.Standing = clean(reply.WeakSpots, shortText), reply.Standing
		s.turn.Proposal = proposal
		s.readSpeech(reply.speechReply, r)
	})
}
