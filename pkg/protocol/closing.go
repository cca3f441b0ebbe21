package protocol

import (
	"fmt"
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// The closing of a debate: tools, the fact check, a look-up of what is still in doubt, and the rulings.

const (
	// orders is how many times a judge rules: once for each order of the statements.
	orders = 2
	// mostDisputed bounds the claims in one look-up.
	mostDisputed = 10
)

// rulingSteps are those of the jurors or, with none, of the judge.
func rulingSteps(book *playbook.Playbook, jury bool) (tasks []ledger.Task) {
	if !jury || len(book.Jury.Models) == 0 {
		return slices.Repeat(one(ledger.Judge, ledger.StepRule), orders)
	}
	for _, juror := range book.Jury.Models {
		task := ledger.Task{Role: ledger.Judge, Step: ledger.StepRule, As: juror, PatienceMS: max(1, book.Jury.Wait.Milliseconds())}
		tasks = append(tasks, slices.Repeat([]ledger.Task{task}, orders)...)
	}
	return tasks
}

func closingSteps(book *playbook.Playbook, jury bool) (most, usual []ledger.Task) {
	consult, rulings := onlyIf(book.ChoosesTools(), ledger.Facts, ledger.StepConsult), rulingSteps(book, jury)
	check, lookup := one(ledger.Facts, ledger.StepCheck), one(ledger.Facts, ledger.StepLookup)
	lastMost, lastUsual := audited(rulings)
	return slices.Concat(consult, check, lookup, rulings, secondLookSteps(book), lastMost), slices.Concat(consult, check, lastUsual)
}

// closingPaths takes the usual case to meet no condition for a jury.
func closingPaths(book *playbook.Playbook) (most, usual []ledger.Task) {
	most, _ = closingSteps(book, true)
	_, usual = closingSteps(book, book.Jury.When == "")
	return most, usual
}

func secondLookSteps(book *playbook.Playbook) []ledger.Task {
	return slices.Concat(onlyIf(book.ChoosesTools(), ledger.Facts, ledger.StepConsult), one(ledger.Facts, ledger.StepLookup))
}

// checkFacts starts the fact check or, once claims are in dispute, the look-up of those.
func (s *state) checkFacts() {
	if len(s.book.Tools) > 0 {
		s.ask(ledger.Facts, ledger.StepConsult)
		return
	}
	nextInClosing(s, ledger.StepConsult)
}

func nextInClosing(s *state, finished ledger.Step) {
	switch finished {
	case ledger.StepConsult:
		if s.SecondLook {
			s.ask(ledger.Facts, ledger.StepLookup)
			return
		}
		s.ask(ledger.Facts, ledger.StepCheck)
	case ledger.StepCheck:
		// When sources were left out, what would settle a claim may be among them.
		if unchecked := s.claims(ledger.Unchecked); len(unchecked) > 0 && len(s.record.Turn.Shown) > 0 {
			s.Disputed = unchecked
			s.ask(ledger.Facts, ledger.StepLookup)
			return
		}
		s.askJudges()
	case ledger.StepLookup:
		s.Disputed = nil
		s.askJudges()
	default:
		s.weighRulings()
	}
}

func (s *state) claims(findings ...ledger.Finding) []string {
	var claims []string
	for _, check := range s.Checks {
		if slices.Contains(findings, check.Finding) {
			claims = append(claims, check.Claim)
		}
	}
	return claims[:min(len(claims), mostDisputed)]
}

// lookAgain looks up what is in dispute, after which the case is judged once more.
func (s *state) lookAgain() {
	disputed := s.claims(ledger.Unchecked, ledger.Contradicted)
	for _, issue := range s.Issues {
		if issue.Standing() {
			disputed = appendNew(disputed, issue.Claim)
		}
	}
	for _, part := range s.Children {
		disputed = appendNew(disputed, part.Verdict.Decision)
	}
	if len(disputed) == 0 {
		// The judge doubts what both sides and the fact check accept.
		disputed = appendNew(s.claims(ledger.Supported), s.Proposal.Plan...)
	}
	s.SecondLook, s.Disputed, s.Rulings = true, disputed[:min(len(disputed), mostDisputed)], nil
	s.checkFacts()
}

func (s *state) askJudges() {
	s.Rulings = nil
	s.queue(rulingSteps(s.book, s.Gate.Jury))
}

// addChecks lets a later look at a claim replace the earlier one.
func (s *state) addChecks(checks []ledger.Check) {
	for _, check := range checks {
		if i := slices.IndexFunc(s.Checks, func(c ledger.Check) bool { return c.Claim == check.Claim }); i >= 0 {
			s.Checks[i] = check
		} else {
			s.Checks = append(s.Checks, check)
		}
	}
}

// addLookups numbers the calls. One that is made again, having failed, keeps its id.
func (s *state) addLookups(lookups []ledger.Lookup) {
	for _, lookup := range lookups {
		i := slices.IndexFunc(s.Lookups, func(l ledger.Lookup) bool { return l.Error != "" && l.Call() == lookup.Call() })
		if i < 0 {
			i, s.Lookups = len(s.Lookups), append(s.Lookups, lookup)
		}
		lookup.ID = fmt.Sprintf("tool:%d", i+1)
		s.Lookups[i] = lookup
	}
}
