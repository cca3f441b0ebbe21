package protocol

import (
	"slices"

	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

func (s *state) afterGate() {
	s.askUnclear()
	switch {
	case s.needsEyes():
		s.settle(ledger.NeedsReview)
	case len(s.Gate.Problems) > 0:
		var reasons []reason
		for _, problem := range s.Gate.Problems {
			s.Missing = appendNew(s.Missing, problem.Fields...)
			reasons = append(reasons, reason{ledger.ReasonIncomplete, problem.Message})
		}
		s.settle(ledger.NeedsInfo, reasons...)
	// A case that calls for a jury takes no shortcut, and a shadow is there to see what the shortcut missed.
	case prefilters(s.book) && !s.Gate.Jury && s.Shadows == nil:
		s.ask(ledger.Prefilter, ledger.StepRisk)
	default:
		s.take(s.book.Protocol)
	}
}

func (s *state) route() {
	if s.Risk.Level == ledger.Low {
		s.take(s.book.Prefilter.LowRoute)
	} else {
		s.take(s.book.Protocol)
	}
}

func (s *state) take(route string) {
	if s.Route = route; route != routePipeline {
		s.Children = nil // Only a pipeline has a use for those that an amendment kept.
	}
	if route != playbook.ByRules && s.lacksExhibit() {
		s.settle(ledger.NeedsReview) // A rule has left the case to a hearing.
		return
	}
	flowNamed(route).start(s)
}

// onShortcut reports whether a more careful route is left. One direct answer is never that,
// and nor are the rules that left the case to this route.
func (s *state) onShortcut() bool {
	return s.Route != "" && s.Route != s.book.Protocol && s.book.Protocol != routeDirect && s.book.Protocol != playbook.ByRules
}

// routesAround takes a fault in the risk rating as a reason for more care, does
// without a restatement, and reports whether it did either.
func (s *state) routesAround(turn ledger.Turn) bool {
	switch {
	case turn.Failure.Kind == ledger.OverBudget:
		return false
	case turn.Failure.Kind == ledger.Unserved && s.Route == playbook.ByRules:
		s.skip(turn.Task.Step)
	case turn.Failure.Kind == ledger.Unserved && turn.Task.Step == ledger.StepExtract:
		// The gate asks for what was not extracted.
	case turn.Task.Step == ledger.StepRisk:
		s.Risk = &ledger.Risk{Level: ledger.High, Reason: "the prefilter failed: " + turn.Failure.Cause}
	case turn.Task.Step == ledger.StepRestate:
		s.Flags = append(s.Flags, "the question could not be restated")
	default:
		return false
	}
	return true
}

// escalate leaves the low-risk route for the playbook's protocol, which starts unprejudiced.
func (s *state) escalate(why string) {
	s.Escalation = why
	s.dismissChildren()
	s.Stalled, s.Hearing, s.Verdict = nil, ledger.Hearing{}, nil
	s.take(s.book.Protocol)
}

// askUnclear keeps a default from standing in for a fact that the text gives in two ways.
func (s *state) askUnclear() {
	for _, path := range s.Unclear {
		if slices.ContainsFunc(s.Gate.Problems, func(p ledger.Problem) bool { return slices.Contains(p.Fields, path) }) {
			continue
		}
		report := *s.Gate
		report.Problems = append(slices.Clone(report.Problems), ledger.Problem{Fields: []string{path}, Message: path + " can be read from the text in more than one way: give it"})
		report.Form = gate.JoinForms(report.Form, s.book.Checker().Language().Form(path))
		s.Gate = &report
	}
}
