package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

// debate is one run of argument. Under rules a case has one for each finding that was argued, and each numbers its issues from 1.
type debate struct {
	// Finding is what was argued. With Search it was what the rules missed, and with neither the whole case.
	Finding        string
	Search, Latest bool
	Threads        []thread
	Rulings        []ledger.Ruling
}

// Main reports whether the debate is the one on which the case's own rulings rest.
func (d debate) Main() bool { return d.Latest && d.Finding == "" && !d.Search }

// RulingsDiffer reports whether the rulings give different outcomes, outputs or answers.
func (d debate) RulingsDiffer() bool {
	gist := func(r ledger.Ruling) string {
		return indented([]any{r.Outcome, r.Outputs, cmp.Or(r.Found, &ledger.Found{}).Answer})
	}
	return slices.ContainsFunc(d.Rulings, func(r ledger.Ruling) bool { return gist(r) != gist(d.Rulings[0]) })
}

// startsAfresh reports whether a turn put aside what had been argued, as an amendment or the next finding does.
func (t turn) startsAfresh() bool {
	argued := func(l ledger.Ledger) bool { return l.Round+len(l.Issues)+len(l.Rulings) > 0 }
	return t.Before.Debating != t.Ledger.Debating || argued(t.Before) && !argued(t.Ledger)
}

// IssueAnchor tells an issue of the turn's debate from its namesakes in the others.
func (t turn) IssueAnchor(id string) string {
	return fmt.Sprintf("debate-%d-%s", t.Debate, strings.ReplaceAll(id, ":", "-"))
}

// thread is one issue with all that was said of it.
type thread struct {
	ledger.Issue
	Anchor string
	Moves  []move
}

type move struct {
	// Round is 0 for a ruling.
	Round      int
	Role       ledger.Role
	Did, Words string
}

// debatesOf follows the issues of each debate, and leaves out those that came to nothing.
func debatesOf(turns []turn) []debate {
	debates := make([]debate, turns[len(turns)-1].Debate+1)
	for _, t := range turns {
		d := &debates[t.Debate]
		d.Finding, d.Search = t.Ledger.Debating, d.Search || t.Turn.Task.Step == ledger.StepSearch
		d.Latest = t.Debate == len(debates)-1
		d.Rulings = slices.SortedStableFunc(slices.Values(t.Ledger.Rulings), func(a, b ledger.Ruling) int { return a.Seat - b.Seat })
		d.follow(t)
	}
	return slices.DeleteFunc(debates, func(d debate) bool { return len(d.Threads)+len(d.Rulings) == 0 })
}

func (d *debate) follow(t turn) {
	issues := t.Ledger.Issues
	d.Threads = d.Threads[:min(len(d.Threads), len(issues))]
	for i, issue := range issues {
		if i == len(d.Threads) {
			d.Threads = append(d.Threads, thread{issue, t.IssueAnchor(issue.ID), []move{{issue.Round, ledger.Red, "Red raises it", issue.Example}}})
			continue
		}
		d.Threads[i].Moves = append(d.Threads[i].Moves, movesOn(t, d.Threads[i].Issue, issue)...)
		d.Threads[i].Issue = issue
	}
}

func movesOn(t turn, was, is ledger.Issue) (moves []move) {
	if is.Status != was.Status {
		answer := cmp.Or(is.Answer, &ledger.Answer{}).Reason
		moves = append(moves, map[ledger.IssueStatus]move{
			ledger.IssueAdopted:  {t.Round(), ledger.Blue, "Blue adopts it", answer},
			ledger.IssueRejected: {t.Round(), ledger.Blue, "Blue rejects it", answer},
			ledger.IssueResolved: {t.Round(), ledger.Red, "Red is content", is.Review},
			ledger.IssueOpen:     {t.Round(), ledger.Red, "Red reopens it", is.Review},
			ledger.IssueRemoved:  {t.Round(), ledger.Judge, "Removed as weak", ""},
		}[is.Status])
	}
	if ruling := t.Turn.Ruling; ruling != nil {
		for _, finding := range ruling.Issues {
			if finding.Issue == is.ID {
				moves = append(moves, move{0, ledger.Judge, rulingTitle(ruling.Juror, ruling.Seat) + ": " + findingOf(finding), finding.Reason})
			}
		}
	}
	return moves
}

func findingOf(finding ledger.IssueRuling) string {
	switch {
	case !finding.Upheld:
		return "dismissed"
	case finding.Addressed:
		return "upheld and addressed"
	}
	return "upheld"
}
