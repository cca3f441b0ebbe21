package roles

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/gavel/gavel/pkg/ledger"
)

const (
	// artefactText is the longest artefact, in characters. Every later record carries it.
	artefactText = 16000
	askedChanges = 5
)

// produce makes the artefact, revises it, or after a rejection makes it afresh.
func (s *sitting) produce(ctx context.Context) error {
	if s.Ledger.Arbitration != nil && s.Ledger.Proposal == nil {
		s.step.temperature = 0.5 // A rejected artefact calls for a different one.
	}
	open := openIssues(s.Ledger)
	fields := append([]field{answersField(open)}, s.positionFields()...)
	schema := object(append(fields, field{"artefact", text("the finished work itself, whole", artefactText)})...)
	return ask(ctx, s, s.Ledger, schema, func(reply proposalReply, r *reading) {
		// It is never cut, and a clause number in it may be the work's own.
		artefact := strings.Trim(reply.Artefact, "\r\n")
		proposal := s.readGrounds(reply, "", r)
		switch proposal.Plan = []string{artefact}; {
		case strings.TrimSpace(artefact) == "":
			r.fault("the artefact is empty")
		case utf8.RuneCountInString(artefact) > artefactText:
			r.fault("the artefact is over %d characters", artefactText)
		}
		s.vet(proposal, r)
		proposal.Answers = s.readAnswers(open, reply.Answers, r)
		s.turn.Proposal = proposal
	})
}

func (s *sitting) arbitrate(ctx context.Context) error {
	fields := []field{
		{"reason", text("whether the work meets the request, and which objections are right", longText)},
		{"answer", choice(ledger.Accept, ledger.Revise, ledger.Reject)},
		{"changes", list(text("a change that a revision must make; none if you accept", shortText), askedChanges)},
	}
	if s.Book.Review.Score {
		fields = append(fields, field{"score", mark(1, 5)})
	}
	type reply struct {
		Reason  string   `json:"reason"`
		Answer  string   `json:"answer"`
		Changes []string `json:"changes"`
		Score   float64  `json:"score"`
	}
	return ask(ctx, s, s.Ledger, object(fields...), func(ruled reply, r *reading) {
		arbitration := &ledger.Arbitration{Answer: ruled.Answer, Reason: r.clean(ruled.Reason, longText), Score: int(ruled.Score)}
		if ruled.Answer == ledger.Revise {
			if arbitration.Changes = r.cleanList(ruled.Changes, shortText); len(arbitration.Changes) == 0 {
				r.slip("list the changes that a revision must make")
			}
		}
		if arbitration.Reason == "" && len(arbitration.Changes) == 0 {
			r.fault("give a reason")
		}
		s.turn.Arbitration = arbitration
	})
}
