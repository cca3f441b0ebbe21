package protocol

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

// Jurors who choose no outcome are counted under these.
const (
	votesMissing = "missing"
	votesWavers  = "order-dependent"
	votesLacking = "lacking information"
)

// juror is one juror's opinion, with the heading that it is counted under.
type juror struct {
	opinion
	name, vote string
	chose      bool
}

func (s *state) jurors() []juror {
	var jurors []juror
	for _, name := range s.book.Jury.Models {
		j := juror{name: name, vote: votesMissing}
		if own := slices.DeleteFunc(slices.Clone(s.Rulings), func(r ledger.Ruling) bool { return r.Juror != name }); len(own) == orders {
			switch j.opinion = s.opinionOf(own[0], own[1]); {
			case len(j.lacking) > 0:
				j.vote = votesLacking
			case j.wavers:
				j.vote = votesWavers
			default:
				j.vote, j.chose = choiceOf(j.verdict.Outcome, j.verdict.Outputs), true
			}
		}
		jurors = append(jurors, j)
	}
	return jurors
}

// choiceOf is the same text for two answers exactly when they agree.
func choiceOf(outcome string, outputs map[string]any) string {
	if len(outputs) == 0 {
		return fmt.Sprintf("%q", outcome)
	}
	return fmt.Sprintf("%q %s", outcome, asJSON(outputs))
}

// tally writes the votes in an order that does not depend on the seats.
func tally(votes []string) string {
	counts := map[string]int{}
	for _, vote := range votes {
		counts[vote]++
	}
	order := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for i, vote := range order {
		order[i] = fmt.Sprint(counts[vote], " ", vote)
	}
	return strings.Join(order, ", ")
}

func tallyOf(jurors []juror) string {
	votes := make([]string, len(jurors))
	for i, j := range jurors {
		votes[i] = j.vote
	}
	return tally(votes)
}

// majority returns the jurors who share a vote, if they are more than half.
func majority(jurors []juror) []juror {
	for _, j := range jurors {
		side := slices.DeleteFunc(slices.Clone(jurors), func(other juror) bool { return other.vote != j.vote })
		if 2*len(side) > len(jurors) {
			return side
		}
	}
	return nil
}

func (s *state) juryOpinion() opinion {
	jurors := s.jurors()
	side := majority(jurors)
	carries := len(side) == len(jurors) || len(side) > 0 && s.book.Jury.Majority
	var o opinion
	if len(side) > 0 && side[0].chose {
		o.verdict = side[0].verdict
		o.verdict.Scores = maps.Clone(o.verdict.Scores)
	}
	for _, j := range side {
		if carries {
			o.lacking = appendNew(o.lacking, j.lacking...)
		}
		for _, fault := range j.faults {
			o.faults = append(o.faults, because(fault.code, "juror %s: %s", j.name, fault.text))
		}
		for criterion := range o.verdict.Scores {
			o.verdict.Scores[criterion] = min(o.verdict.Scores[criterion], j.verdict.Scores[criterion])
		}
	}
	if o.verdict.Scores != nil {
		o.verdict.Total = s.total(o.verdict.Scores)
	}
	if !carries {
		o.faults = append([]reason{because(ledger.ReasonDivided, "the jury is divided: %s", tallyOf(jurors))}, o.faults...)
		return o
	}
	if len(side) < len(jurors) {
		s.Flags = appendNew(s.Flags, "the jury decided by a majority: "+tallyOf(jurors))
	}
	// A severe issue cannot be outvoted.
	for _, ruling := range s.Rulings {
		for _, fault := range s.severeFaults(ruling) {
			o.faults = appendNew(o.faults, because(fault.code, "juror %s: %s", ruling.Juror, fault.text))
		}
	}
	return o
}
