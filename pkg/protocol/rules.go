package protocol

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/rules"
)

// rulesFlow has code apply the rules, and again after each rung has read the findings that they ask for.
func rulesFlow() flow {
	return flow{start: (*state).apply, next: nextUnderRules, steps: rulesSteps, chart: rulesChart}
}

func (s *state) apply() { s.ask(ledger.Converge, ledger.StepApply) }

func nextUnderRules(s *state, finished ledger.Step) {
	switch {
	case finished == ledger.StepApply:
		s.followRules(*s.record.Turn.Application)
	case finished == ledger.StepScan || finished == ledger.StepRead || slices.Contains(s.Skipped, ledger.ByDebate):
		s.apply()
	case finished == ledger.StepState:
		s.queue(redSteps(ledger.StepAttack, s.Gate.Personas))
	case finished == ledger.StepAttack:
		s.mergeAttacks()
		s.ask(ledger.Converge, ledger.StepConverge)
	case finished == ledger.StepConverge:
		s.convergeOr(findingRound(s.Gate.Personas))
	case finished == ledger.StepFind:
		var rulings []ledger.Found
		for _, ruling := range s.Rulings {
			rulings = append(rulings, *ruling.Found)
		}
		s.setFinding(s.Debating, rules.Ruled(s.Findings[s.Debating], rulings))
		s.apply()
	default:
		s.nextInSearch(finished)
	}
}

func (s *state) followRules(a ledger.Application) {
	s.Asking, s.Questions, s.Verdict = nil, a.Questions, nil
	switch {
	case a.Climb == ledger.ByDebate:
		s.Hearing = ledger.Hearing{Debating: a.Needs[0], Flags: s.Flags}
		s.ask(ledger.Blue, ledger.StepState)
	case a.Climb != "":
		s.Asking = a.Needs
		s.ask(ledger.Facts, map[ledger.Rung]ledger.Step{ledger.ByReader: ledger.StepScan, ledger.ByReading: ledger.StepRead}[a.Climb])
	case a.Missing != nil:
		report := *s.Gate
		report.Problems, report.Form = a.Missing, a.Form
		s.Gate = &report
		s.afterGate()
	case a.Hold != nil:
		s.Verdict = a.Verdict
		s.withhold(each(holdCode(a), a.Hold)...)
	case a.Then != "":
		s.Hearing, s.Skipped = ledger.Hearing{Flags: s.Flags}, nil
		s.take(a.Then)
	case s.Risk.Level == ledger.High && !s.Searched && !slices.Contains(s.Skipped, ledger.ByDebate):
		s.Hearing = ledger.Hearing{Flags: s.Flags, Stop: s.Stop, Proposal: &ledger.Proposal{
			Outcome: a.Verdict.Outcome, Outputs: a.Verdict.Outputs, Plan: []string{a.Verdict.Decision}, Summary: a.Verdict.Summary, Citations: a.Verdict.Citations,
		}}
		s.queue(redSteps(ledger.StepSearch, s.Gate.Personas))
	default:
		if s.Risk.Level == ledger.High && !s.Searched && s.Resolution == nil {
			s.Flags = appendNew(slices.Clip(s.Flags), "the case is high-risk, but there was no chat model that could debate it")
		}
		s.release(*a.Verdict, each(ledger.ReasonGap, s.Gaps))
	}
}

func holdCode(a ledger.Application) ledger.ReasonCode {
	switch {
	case len(a.Questions) > 0:
		return ledger.ReasonOpenFinding
	case a.Verdict != nil:
		return ledger.ReasonReleaseCheck
	}
	return ledger.ReasonRules
}

// nextInSearch has the judge rule on whatever red thinks that the rules missed. One ruling is enough to uphold it.
func (s *state) nextInSearch(finished ledger.Step) {
	if finished == ledger.StepSearch {
		if s.mergeAttacks(); len(s.Issues) > 0 {
			s.queue(benchSteps(s.book, s.Gate.Jury, ledger.StepWeigh))
			return
		}
	}
	s.Searched, s.Gaps = true, nil
	for _, issue := range s.Issues {
		dismissed := ledger.IssueRuling{Issue: issue.ID}
		if slices.ContainsFunc(s.Rulings, func(ruling ledger.Ruling) bool {
			return !slices.ContainsFunc(ruling.Issues, func(r ledger.IssueRuling) bool { r.Reason = ""; return r == dismissed })
		}) {
			s.Gaps = append(s.Gaps, fmt.Sprintf("a gap in the playbook, at %s: %s", issue.Target, issue.Claim))
		}
	}
	s.apply()
}

func (s *state) addFindings(turn ledger.Turn) {
	for name, found := range turn.Findings {
		s.setFinding(name, found)
	}
	if turn.Task.Step == ledger.StepScan {
		s.adoptModels(ledger.Child{Models: map[string]string{string(ledger.ByReader): turn.Model}})
	}
}

func (s *state) setFinding(name string, found ledger.Found) {
	if s.Findings == nil {
		s.Findings = map[string]ledger.Found{}
	}
	s.Findings[name] = found
}

// skip notes that a step's rung is not to be had.
func (s *state) skip(step ledger.Step) {
	rung := ledger.ByDebate
	switch step {
	case ledger.StepScan:
		rung = ledger.ByReader
	case ledger.StepRead:
		rung = ledger.ByReading
	}
	s.Skipped = appendNew(s.Skipped, rung)
}

// find takes a reviewer's answers, and applies the rules at once.
func (s *state) find(r ledger.Resolution, body ledger.Case) error {
	if s.Route != playbook.ByRules {
		return ledger.Invalid("action", "the case is not held under rules, so it has no findings: uphold it, override it or ask")
	}
	c := caseview.Of(s.book, body, *s.Ledger).Ruled()
	for _, name := range slices.Sorted(maps.Keys(r.Findings)) {
		found, err := c.Reviewed(name, r.Findings[name], r.By)
		if _, declared := s.book.Findings[name]; err != nil && declared {
			return ledger.Invalid("findings."+name, "%w", err)
		} else if err != nil {
			return ledger.Invalid("findings", "%w", err)
		}
		if earlier := s.Findings[name]; earlier.Rung == ledger.ByReview && earlier.Doubt == "" && !ledger.SamePerson(earlier.Reviewer, r.By) {
			return statusError{fmt.Sprintf("%s has already found that %s is %s: override the case if that is wrong", earlier.Reviewer, name, earlier.Answer)}
		}
		s.setFinding(name, found)
	}
	applied := caseview.Of(s.book, body, *s.Ledger).Apply()
	s.stand(ledger.Running)
	s.Spent = ledger.Spend{}
	s.Risk, s.Findings = applied.Risk, applied.Findings
	// Only an answer that ends the case closes it to further reviews.
	if s.followRules(*applied.Application); s.Status != ledger.Decided {
		s.Resolution = nil
	}
	return nil
}

func findingRound(personas []string) []ledger.Task {
	return slices.Concat(one(ledger.Blue, ledger.StepState), redSteps(ledger.StepAttack, personas))
}

// benchSteps has whoever would rule on the case take another step, in both orders.
func benchSteps(book *playbook.Playbook, jury bool, step ledger.Step) []ledger.Task {
	tasks := rulingSteps(book, jury)
	for i := range tasks {
		tasks[i].Step = step
	}
	return tasks
}

// callsToRead are a reading's: one in each order, and one on its quote alone.
const callsToRead = 3

// rulesSteps lists a step once for each call that it can make, and takes the usual case to need one reading.
func rulesSteps(book *playbook.Playbook) (most, usual []ledger.Task) {
	personas, _ := personasOf(book)
	read := slices.Repeat(one(ledger.Facts, ledger.StepRead), callsToRead)
	for _, name := range slices.Sorted(maps.Keys(book.Findings)) {
		most = slices.Concat(most, slices.Repeat(read, max(1, len(book.Findings[name].From))),
			slices.Repeat(findingRound(personas), book.Debate.Rounds), slices.Repeat(benchSteps(book, true, ledger.StepFind), 2))
	}
	var last []ledger.Task
	if len(book.Prefilter.High)+len(book.Jury.Models) > 0 {
		last = slices.Concat(redSteps(ledger.StepSearch, personas), benchSteps(book, true, ledger.StepWeigh))
	}
	for _, protocol := range book.Discretions() {
		steps, _ := flowNamed(protocol).steps(book)
		last = append(last, steps...)
	}
	return slices.Concat(most, last), slices.Repeat(read, min(1, len(book.Findings)))
}

func rulesChart(book *playbook.Playbook) []edge {
	const apply, reader, chat, person = "converge: apply the rules", "facts: the reader", "facts: a chat model", "a person"
	edges := append(chain(entry, apply), edge{apply, exit, "a rule holds"}, edge{apply, blocked, "a fact is missing"})
	if len(book.Findings) > 0 {
		debate := "a debate on one finding"
		edges = append(edges, edge{apply, reader, "a finding matters"}, edge{reader, chat, "doubt"}, edge{chat, debate, "doubt"}, edge{debate, person, "doubt"})
		for _, rung := range []string{reader, chat, debate, person} {
			edges = append(edges, edge{rung, apply, "found"})
		}
	}
	for _, protocol := range book.Discretions() {
		edges = append(edges, edge{apply, protocol, "then"}, edge{protocol, exit, ""})
	}
	return edges
}
