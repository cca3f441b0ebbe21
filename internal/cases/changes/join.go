package changes

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

// worstFirst orders the statuses. A change has the worst of its parts'.
var worstFirst = []ledger.Status{ledger.Rejected, ledger.Failed, ledger.Cancelled, ledger.Running, ledger.NeedsInfo, ledger.NeedsReview, ledger.Decided}

// Join makes one result of those of the change's parts. It is decided only if they all are. failing lists the outcomes that fail a gate.
func (c Change) Join(parts []ledger.Result, failing []string) ledger.Result {
	joined := parts[0]
	if len(parts) > 1 {
		joined = join(c.ID(), parts, failing)
	}
	// Such a change has the id of any other to the same file, so an earlier review says nothing of it.
	unnamed := slices.IndexFunc(c.files, func(f *file) bool { return f.binary && f.index == "" && !f.deleted })
	if unnamed >= 0 && joined.Status == ledger.Decided {
		joined.Status, joined.Proposed, joined.Verdict = ledger.NeedsReview, new(joined.Verdict), ledger.Verdict{}
		joined.Reasons = append(slices.Clip(joined.Reasons), "the diff has no hash of "+quote(c.files[unnamed].after)+", so no review can vouch for it: use git diff --no-index")
		joined.ReasonCodes = append(slices.Clip(joined.ReasonCodes), ledger.ReasonUnreadEvidence)
	}
	return joined
}

func join(id string, parts []ledger.Result, failing []string) ledger.Result {
	joined := ledger.Result{ID: id, Playbook: parts[0].Playbook, Status: ledger.Decided, Missing: []string{}, Reasons: []string{}, Models: map[string]string{}}
	var verdicts []ledger.Verdict
	for _, part := range parts {
		if slices.Index(worstFirst, part.Status) < slices.Index(worstFirst, joined.Status) {
			joined.Status = part.Status
		}
		if part.At.After(joined.At) {
			joined.At, joined.PlaybookVersion, joined.Namespace, joined.Route = part.At, part.PlaybookVersion, part.Namespace, part.Route
		}
		for _, reason := range part.Reasons {
			joined.Reasons = append(joined.Reasons, part.ID+": "+reason)
		}
		joined.ReasonCodes = append(joined.ReasonCodes, part.ReasonCodes...)
		joined.Missing, joined.Flags = append(joined.Missing, part.Missing...), append(joined.Flags, part.Flags...)
		joined.Unread, joined.Usage = append(joined.Unread, part.Unread...), joined.Usage.Plus(part.Usage)
		maps.Copy(joined.Models, part.Models)
		joined.Children = append(joined.Children, ledger.ChildResult{Name: part.ID, Status: part.Status, Verdict: ledger.Verdict{Outcome: part.Outcome}})
		if part.Status == ledger.Decided {
			verdicts = append(verdicts, part.Verdict)
		} else if part.Proposed != nil {
			verdicts = append(verdicts, *part.Proposed)
		}
	}
	slices.Sort(joined.Missing)
	joined.Missing = slices.Compact(joined.Missing)
	if len(verdicts) == 0 {
		return joined
	}
	outcome, settled := prevailing(verdicts, failing)
	if !settled && joined.Status == ledger.Decided {
		joined.Status = ledger.NeedsReview
		joined.Reasons = append(joined.Reasons, "the parts have different outcomes: name with --fail-on the one that prevails")
		joined.ReasonCodes = append(joined.ReasonCodes, ledger.ReasonDivided)
	}
	if verdict := merge(verdicts, outcome); joined.Status == ledger.Decided {
		joined.Verdict = verdict
	} else {
		joined.Proposed = &verdict
	}
	return joined
}

// prevailing gives the outcome that fails the gate or, with none, the one that only ever comes with findings.
func prevailing(verdicts []ledger.Verdict, failing []string) (outcome string, settled bool) {
	var outcomes []string
	for _, v := range verdicts {
		if !slices.Contains(outcomes, v.Outcome) {
			outcomes = append(outcomes, v.Outcome)
		}
	}
	if i := slices.IndexFunc(failing, func(name string) bool { return slices.Contains(outcomes, name) }); i >= 0 {
		return failing[i], true
	}
	faulted := slices.DeleteFunc(slices.Clone(outcomes), func(outcome string) bool {
		return slices.ContainsFunc(verdicts, func(v ledger.Verdict) bool { return v.Outcome == outcome && len(Findings(v)) == 0 })
	})
	if len(faulted) == 1 {
		return faulted[0], true
	}
	// Where a gate names outcomes and meets none of them, all of these pass.
	return outcomes[0], len(outcomes) == 1 || len(failing) > 0
}

// merge has every part's lists and citations. Its words and its other outputs are those of the parts with the outcome.
func merge(verdicts []ledger.Verdict, outcome string) ledger.Verdict {
	merged := ledger.Verdict{Outcome: outcome, Outputs: map[string]any{}}
	var decisions []string
	agreeing := 0
	for _, v := range verdicts {
		merged.Citations = append(merged.Citations, v.Citations...)
		for name, value := range v.Outputs {
			if items, isList := value.([]any); isList {
				earlier, _ := merged.Outputs[name].([]any)
				merged.Outputs[name] = append(append([]any{}, earlier...), items...)
			} else if v.Outcome == outcome && merged.Outputs[name] == nil {
				merged.Outputs[name] = value
			}
		}
		if v.Outcome != outcome {
			continue
		}
		if agreeing++; !slices.Contains(decisions, v.Decision) {
			decisions = append(decisions, v.Decision)
		}
	}
	merged.Decision = strings.Join(decisions, "\n\n")
	merged.Summary = fmt.Sprintf("The change was reviewed in parts, and %d of %d came to this.", agreeing, len(verdicts))
	return merged
}
