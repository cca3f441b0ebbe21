package protocol

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// Revision is an amendment, as the case before it and after it.
type Revision struct {
	Before, After ledger.Case
	// Resubmitted is the fingerprint of the submission that it came as, if it did.
	Resubmitted string
	// Reviews are those of the case's children.
	Reviews []ledger.Referral
	Act     ledger.Act
}

// Revise amends a case, notes what that replaced, and drops whatever rested on it.
func Revise(book *playbook.Playbook, head ledger.Record, r Revision, at time.Time) (ledger.Record, error) {
	record, err := Amend(head, r.After, r.Act, at)
	if err != nil {
		return record, err
	}
	s := state{Ledger: &record.Ledger, book: book, record: &record}
	if record.Resubmitted = r.Resubmitted; r.Resubmitted != "" {
		s.Resubmitted = append(slices.Clip(s.Resubmitted), r.Resubmitted)
	}
	replaced := r.replaced(head.Ledger.Missing, assumed(book, head.Ledger, r))
	s.Replaced = append(slices.Clip(s.Replaced), replaced...)
	if slices.ContainsFunc(replaced, func(part ledger.Replaced) bool { return !part.Asked }) {
		s.Children = nil // Even a finished stage rested on what has changed.
	}
	for _, review := range r.Reviews {
		stands := slices.ContainsFunc(s.Children, func(kept ledger.Child) bool { return strings.HasPrefix(review.Child+"/", kept.Namespace+"/") })
		if !stands {
			s.Referrals = appendNew(s.Referrals, review)
		}
	}
	if len(replaced) > 0 || r.addsText(book.Extract.From) {
		s.Extracts = nil
		if extracts(book, r.After) {
			s.Pending = nil
			s.ask(ledger.Prefilter, ledger.StepExtract)
		}
	}
	s.assignTeam(r.After)
	s.schedule(r.After)
	if s.hasPictures(r.After) {
		s.look()
	}
	return record, nil
}

// assumed returns the defaults and extracted facts for which an amendment gives another value.
func assumed(book *playbook.Playbook, l ledger.Ledger, r Revision) map[string]any {
	values := map[string]any{}
	if l.Gate != nil {
		for _, path := range l.Gate.Defaulted {
			values[path] = l.Gate.Values[path]
		}
	}
	for _, extract := range l.Extracts {
		values[extract.Field] = extract.Value
	}
	maps.DeleteFunc(values, func(path string, was any) bool {
		field, _ := book.Checker().Field(path)
		given := gate.Given(r.After, path)
		value, _ := book.Checker().Language().Parse(field, given) // The gate reports one that is malformed.
		return gate.Given(r.Before, path) != nil || given == nil || alike(value, was)
	})
	return values
}

// addsText reports whether extraction has more to read.
func (r Revision) addsText(from []string) bool {
	return !slices.Equal(r.Before.Evidence, r.After.Evidence) ||
		slices.ContainsFunc(from, func(path string) bool { return !alike(gate.Given(r.Before, path), gate.Given(r.After, path)) })
}

func (r Revision) replaced(missing []string, assumed map[string]any) (parts []ledger.Replaced) {
	asked := func(name string) bool {
		name = words.NameKey(name) + "."
		return slices.ContainsFunc(missing, func(wanted string) bool {
			wanted = words.NameKey(wanted) + "."
			return strings.HasPrefix(name, wanted) || strings.HasPrefix(wanted, name)
		})
	}
	before, after := r.Before.Leaves(), r.After.Leaves()
	// A value that moves to a name which was asked for, or to another spelling of its own, had only its key mistyped.
	renamed := func(path string) bool {
		for other, value := range after {
			if before[other] == nil && alike(before[path], value) && (asked(other) || words.SameName(path, other)) {
				return after[path] == nil
			}
		}
		return false
	}
	for _, path := range slices.Sorted(maps.Keys(before)) {
		if !alike(before[path], after[path]) && !renamed(path) {
			parts = append(parts, ledger.Replaced{Part: "fact:" + path, Was: before[path], Asked: asked(path)})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(assumed)) {
		parts = append(parts, ledger.Replaced{Part: "fact:" + path, Was: assumed[path], Asked: asked(path)})
	}
	for _, item := range r.Before.Evidence {
		if strings.TrimSpace(item.Text) != "" && !slices.Contains(r.After.Evidence, item) {
			parts = append(parts, ledger.Replaced{Part: "evidence:" + item.ID, Asked: asked("evidence." + item.ID)})
		}
	}
	for _, frame := range [][3]string{
		{"question", r.Before.Question, r.After.Question},
		{"outcomes", strings.Join(r.Before.Outcomes, ", "), strings.Join(r.After.Outcomes, ", ")},
		{"tags", strings.Join(r.Before.Tags, ", "), strings.Join(r.After.Tags, ", ")},
	} {
		if part, was, is := frame[0], frame[1], frame[2]; was != "" && was != is {
			parts = append(parts, ledger.Replaced{Part: part, Was: was, Asked: asked(part)})
		}
	}
	return parts
}

// alike compares two values as they are written, so that 20 from JSON is the "20" of a sheet or a flag.
func alike(a, b any) bool {
	written := func(value any) string {
		encoded, _ := json.Marshal(value) // The case has been validated.
		return strings.Trim(string(encoded), `"`)
	}
	return written(a) == written(b)
}
