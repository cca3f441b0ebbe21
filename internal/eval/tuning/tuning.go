// Package tuning turns the turns that proved right into chat-format examples for fine-tuning.
package tuning

import (
	"context"
	"slices"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/eval"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/roles"
)

// highGain is the rise in a round's total, out of 5, that makes a revision worth learning from.
const highGain = 0.5

// Example is one prompt with its reply.
type Example struct {
	Messages []sim.Message `json:"messages"`
}

// Examples returns a decided case's good rulings and high-gain revisions. A case that has no review and no expected gives none.
func Examples(ctx context.Context, book *playbook.Playbook, log eval.Log) (examples []Example, err error) {
	c, _ := log.Labelled()
	label, unlabelled := eval.LabelOf(book, c)
	if unlabelled != nil {
		return nil, ctx.Err()
	}
	// Turns before an amendment were about other facts.
	for _, record := range log[log.Head().Ledger.Body:] {
		turn, before := record.Turn, log[record.Turn.Task.Queued].Ledger
		var reply map[string]any
		switch {
		case slices.ContainsFunc(turn.Citations(), func(c ledger.Citation) bool { return !c.Verified }):
		case turn.Ruling != nil && len(turn.Ruling.Lacking) == 0 && label.Accepts(ledger.Verdict{Outcome: turn.Ruling.Outcome, Outputs: turn.Ruling.Outputs}):
			reply = rulingReply(*turn.Ruling, before)
		case turn.Proposal != nil && before.Proposal != nil && len(turn.Proposal.Answers) > 0 && gained(label, before, record, log):
			reply = revisionReply(turn)
		}
		if reply == nil {
			continue
		}
		if example, ok := replay(ctx, roles.Job{Book: book, Case: c, Ledger: before, Task: turn.Task}, reply); ok {
			examples = append(examples, example)
		}
	}
	return examples, ctx.Err()
}

// gained reports a right revision that put the answer right, settled a severe issue or raised the round's score.
func gained(label eval.Label, before ledger.Ledger, revision ledger.Record, log eval.Log) bool {
	right := func(p *ledger.Proposal) bool {
		return label.Accepts(ledger.Verdict{Outcome: p.Outcome, Outputs: p.Outputs})
	}
	judged := slices.IndexFunc(log[revision.N:], func(r ledger.Record) bool { return r.Turn.Task.Step == ledger.StepConverge })
	if !right(revision.Turn.Proposal) || judged < 0 {
		return false
	}
	after := log[revision.N+judged].Ledger
	settled := slices.ContainsFunc(after.Issues, func(issue ledger.Issue) bool {
		return issue.Severity == ledger.High && issue.Status == ledger.IssueResolved &&
			slices.ContainsFunc(revision.Turn.Proposal.Answers, func(a ledger.Answer) bool { return a.Adopt && a.Issue == issue.ID })
	})
	rounds := len(after.Totals)
	return !right(before.Proposal) || settled || rounds > 1 && after.Totals[rounds-1]-after.Totals[rounds-2] >= highGain
}

// replay builds the step's prompt again, and keeps the example only if the role's own checks pass the reply at once.
func replay(ctx context.Context, job roles.Job, reply map[string]any) (example Example, ok bool) {
	book := *job.Book
	book.Models, job.Book = nil, &book
	client := sim.InProcess(sim.Server{Script: func(call *sim.Call) {
		call.Text = new(string(inOrder(reply, call.Schema)))
		example.Messages = append(slices.Clone(call.Messages), sim.Message{Role: "assistant", Content: *call.Text})
	}})
	turn, err := roles.Runner{Client: client, Default: model.Config{Provider: "generic", URL: sim.Nowhere, Model: "sim"}}.Take(ctx, job)
	return example, err == nil && turn.Usage.Calls == 1
}
