package roles

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
)

// The verdict check sees the facts of up to briefFact tokens, as far as briefFacts allows. A rule means nothing without them.
const (
	briefFact  = 100
	briefFacts = 800
)

type auditReply struct {
	Grounds struct {
		Reason  string `json:"reason"`
		Outcome string `json:"outcome"`
		Enough  bool   `json:"enough"`
	} `json:"grounds"`
	Reason   string            `json:"reason"`
	Outcome  string            `json:"outcome"`
	Figures  map[string]string `json:"figures"`
	Definite *bool             `json:"definite"`
}

// audit reads a verdict's quotes, and then its text. It is shown neither the outcome, the outputs
// nor the rest of the sources, so that it can only say what those words come to.
func (s *sitting) audit(ctx context.Context) error {
	if err := s.seat(); err != nil {
		return err
	}
	verdict, outcomes := s.Ledger.Verdict, s.Book.OutcomesFor(s.Case)
	s.question, s.shown = s.view.Question(), s.briefFacts()
	var quotes []evidence.Source
	for _, citation := range verdict.Citations {
		// A verdict that needs what was seen in a picture is for a person to release.
		if !citation.Seen {
			quotes = append(quotes, evidence.Source{ID: citation.Source, Text: citation.Quote})
		}
	}
	enough, definite := "if the quotes are enough to give that outcome", flag("if it orders one clear course")
	if len(outcomes) == 0 {
		enough = "if the quotes bear out the decision's main point"
		if s.Ledger.Route == "task" || s.Ledger.Route == "review" {
			definite = nil // A piece of work need order nothing.
		}
	}
	schema := object(
		field{"grounds", object(field{"reason", text("what the quotes show, in one sentence", shortText)}, field{"outcome", choice(outcomes...)}, field{"enough", flag(enough)})},
		field{"reason", text("what the decision orders, in one sentence", shortText)},
		field{"outcome", choice(outcomes...)},
		s.figuresField(),
		field{"definite", definite},
	)
	return ask(ctx, s, map[string]any{"Quotes": quotes, "Decision": verdict.Decision}, schema, func(reply auditReply, _ *reading) {
		// Only a figure that the text has can disagree with an output.
		stated := words.Numbers(verdict.Decision)
		maps.DeleteFunc(reply.Figures, func(_, figure string) bool {
			return !slices.ContainsFunc(words.Numbers(figure), func(number string) bool { return slices.Contains(stated, number) })
		})
		s.turn.Audit = &ledger.Audit{
			Grounds: clean(reply.Grounds.Reason, shortText), Quoted: reply.Grounds.Outcome, Unsettled: !reply.Grounds.Enough,
			Reason: clean(reply.Reason, shortText), Outcome: reply.Outcome, Definite: reply.Definite == nil || *reply.Definite,
		}
		if len(reply.Figures) > 0 {
			s.turn.Audit.Figures = reply.Figures
		}
	})
}

func (s *sitting) figuresField() field {
	var figures []field
	for _, name := range sortedKeys(s.Book.Outputs) {
		if kind := s.Book.Outputs[name].Type; kind == "money" || kind == "number" {
			figures = append(figures, field{name, text("the figure that the decision orders as this, copied; empty if none", shortText/5)})
		}
	}
	if figures == nil {
		return field{}
	}
	return field{"figures", object(figures...)}
}

func (s *sitting) briefFacts() (facts []evidence.Source) {
	left := briefFacts
	for _, source := range s.view.Own() {
		if !strings.HasPrefix(source.ID, "fact:") {
			continue
		}
		if size := words.Tokens(source.ID + source.Text); size <= min(briefFact, left) {
			facts, left = append(facts, source), left-size
		}
	}
	return facts
}

// confirm decides the case again, with its exhibits, speeches and outcomes in reverse. It never sees the first answer.
func (s *sitting) confirm(ctx context.Context) error {
	outputs := s.Book.Comparable()
	schema := object(
		field{"reason", text("what happened, and which rule applies", longText)},
		field{"outcome", choice(s.outcomes()...)},
		field{"outputs", fieldsSchema(outputs)},
	)
	speeches := statementsOf(ledger.Ledger{Hearing: ledger.Hearing{Speeches: s.Ledger.Speeches}}, true)
	return ask(ctx, s, speeches, schema, func(reply ledger.Second, r *reading) {
		s.turn.Second = &ledger.Second{Reason: clean(reply.Reason, longText), Outcome: reply.Outcome, Outputs: parseOutputs(outputs, reply.Outputs, r)}
	})
}

// reversed reports whether the step takes things in the opposite order to another.
func (s *sitting) reversed() bool {
	return s.Task.Step == ledger.StepConfirm || s.Task.Seat%2 == 1 && s.Task.Step.Decides()
}

func (s *sitting) outcomes() []string {
	outcomes := slices.Clone(s.Book.OutcomesFor(s.Case))
	if s.reversed() {
		slices.Reverse(outcomes)
	}
	return outcomes
}

// faultsOf asks once more for an answer that code would not release, and returns what is wrong with it.
func (s *sitting) faultsOf(verdict ledger.Verdict, r *reading) []string {
	if !s.Task.Step.Decides() || len(r.faults) > 0 {
		return nil
	}
	faults := append(s.view.Faults(verdict), s.view.Reversal(verdict)...)
	r.slips = append(r.slips, faults...)
	return faults
}
