package batch

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/protocol"
)

// Summary sums up a run that waited for its results.
type Summary struct {
	// Playbooks and Models are today's, which results are compared with. Models is nil if they are not known.
	Playbooks []*playbook.Playbook
	Models    func(*playbook.Playbook, ledger.Task) []model.Config
	// Began, if set, is when this run's own workers started, by the store's clock. They may finish a case before its row is read.
	Began time.Time

	statuses                                 map[ledger.Status]int
	rows, stored, otherPlaybook, otherModels int
	usage                                    ledger.Usage
	seen                                     map[uint64]bool
	seed                                     maphash.Seed
}

// Add counts one row.
func (s *Summary) Add(outcome Outcome) {
	result := outcome.Result
	if s.statuses == nil {
		s.statuses, s.seen, s.seed = map[ledger.Status]int{}, map[uint64]bool{}, maphash.MakeSeed()
	}
	s.rows++
	s.statuses[result.Status]++
	if result.Status == ledger.Rejected {
		return
	}
	// A row that repeats an earlier one shares its calls, and is no earlier run's.
	key := maphash.Comparable(s.seed, [2]string{result.Playbook, result.ID})
	if s.seen[key] {
		return
	}
	if s.seen[key] = true; outcome.Stored && (s.Began.IsZero() || result.At.Before(s.Began)) {
		s.stored++
	} else {
		s.usage = s.usage.Plus(result.Usage)
	}
	i := slices.IndexFunc(s.Playbooks, func(book *playbook.Playbook) bool { return book.Name == result.Playbook })
	if i < 0 || !outcome.Receipt.Existing {
		return
	}
	if result.PlaybookVersion != s.Playbooks[i].Version() {
		s.otherPlaybook++
	}
	if s.Models != nil && s.modelsDiffer(s.Playbooks[i], result.Models) {
		s.otherModels++
	}
}

func (s *Summary) modelsDiffer(book *playbook.Playbook, used map[string]string) bool {
	return slices.ContainsFunc(protocol.PathsOf(book).Speakers(), func(task ledger.Task) bool {
		name, spoke := used[task.Speaker()]
		return spoke && !slices.ContainsFunc(s.Models(book, task), func(c model.Config) bool { return c.Model == name })
	})
}

// Troubled reports whether any case failed or was rejected.
func (s *Summary) Troubled() bool { return s.statuses[ledger.Failed]+s.statuses[ledger.Rejected] > 0 }

// Lines gives the counts, the warnings and what to do next.
func (s *Summary) Lines() []string {
	if s.rows == 0 {
		return nil
	}
	var counts []string
	for _, status := range ledger.Statuses() {
		if n := s.statuses[status]; n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", status))
		}
	}
	lines := []string{fmt.Sprintf("%s: %s; %s.", render.Count(s.rows, "case"), strings.Join(counts, ", "), render.Usage(s.usage))}
	for _, note := range []struct {
		rows int
		text string
	}{
		{s.stored, "Stored results of an earlier run, not paid for again: %d. Pass --fresh to decide again."},
		{s.otherPlaybook, "Warning: results under a version of the playbook that differs from today's: %d."},
		{s.otherModels, "Warning: results from a model that differs from today's: %d."},
		{s.statuses[ledger.NeedsInfo], "Cases that need information: %d. Supply it with `gavel amend ID`, then run this again."},
		{s.statuses[ledger.NeedsReview], "Held cases: %d. Read one with `gavel show ID`, and resolve it with `gavel review`, or with `gavel retry` if a budget, a model or a tool stopped it."},
		{s.statuses[ledger.Failed], "Failed cases: %d. Running this again retries them from the step that failed."},
	} {
		if note.rows > 0 {
			lines = append(lines, fmt.Sprintf(note.text, note.rows))
		}
	}
	return lines
}
