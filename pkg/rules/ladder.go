package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
)

// Apply says what follows from the findings so far, which Standing has brought up to date:
// the rung that is to read next, or else how the case ends.
func (c Case) Apply(inquiry ledger.Inquiry, highRisk bool) ledger.Application {
	found := inquiry.Findings
	ways := c.ways(found)
	if agree(ways) {
		return c.settle(inquiry, ways, highRisk)
	}
	needs, lacking := c.wanting(found, ways)
	if needs == nil {
		return c.lack(inquiry, lacking)
	}
	if a := c.climb(inquiry, needs, ledger.ByDebate); a.Climb != "" {
		return a
	}
	var a ledger.Application
	for _, name := range needs {
		q := c.question(found, name)
		a.Questions, a.Hold = append(a.Questions, q), append(a.Hold, fmt.Sprintf("%s is in doubt: %s", name, q.Doubt))
	}
	if leaning := c.ways(leanings(found)); agree(leaning) && leaning[0].outcome != "" {
		grounds := c.grounds(found, leaning)
		a.Verdict = c.verdict(found, grounds, c.restsOn(leanings(found), grounds[0]))
	}
	return a
}

// Matters reports whether a finding that was asked for could still change the verdict, now that others have been read.
func (c Case) Matters(found Findings, name string) bool {
	others := maps.Clone(found)
	delete(others, name)
	return slices.ContainsFunc(deciding(c.ways(others)), func(f fork) bool { return f.name == name || slices.Contains(f.lacks, name) })
}

// climb gives the lowest rung, up to a highest, that has yet to read any of the findings, with those that it has not read.
// A debate takes one finding at a time.
func (c Case) climb(inquiry ledger.Inquiry, names []string, highest ledger.Rung) ledger.Application {
	for _, rung := range []ledger.Rung{ledger.ByReader, ledger.ByReading, ledger.ByDebate} {
		unread := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			f, asked := inquiry.Findings[name]
			noExhibit := asked && f.Rung == ""
			return noExhibit || rung == ledger.ByDebate && (f.Seen || c.Put(name).pictured(f.Source) != "") || !f.Rung.Below(rung) || rung == ledger.ByReader && len(c.findings[name].says) == 0
		})
		switch {
		case len(unread) == 0 || highest.Below(rung) || slices.Contains(inquiry.Skipped, rung):
		case rung == ledger.ByDebate:
			return ledger.Application{Climb: rung, Needs: unread[:1]}
		default:
			return ledger.Application{Climb: rung, Needs: unread}
		}
	}
	return ledger.Application{}
}

// lack is for facts that are absent, and findings on which the evidence is silent and no value is presumed.
func (c Case) lack(inquiry ledger.Inquiry, names []string) (a ledger.Application) {
	var paths, silent []string
	for _, name := range names {
		f := c.findings[name]
		switch {
		case f == nil:
			paths = append(paths, name)
			a.Missing = append(a.Missing, ledger.Problem{Fields: []string{name}, Message: name + " is missing, and the verdict turns on it"})
			continue
		case f.silence == Ask:
			paths = appendNew(paths, f.wanted())
			a.Missing = append(a.Missing, ledger.Problem{Fields: []string{f.wanted()}, Message: "the evidence does not say: " + c.Put(name).Ask})
		default:
			a.Questions, a.Hold = append(a.Questions, c.question(inquiry.Findings, name)), append(a.Hold, "the evidence does not settle "+name)
		}
		silent = append(silent, name)
	}
	// A person is troubled only once a chat model, too, has seen nothing.
	if next := c.climb(inquiry, silent, ledger.ByReading); next.Climb != "" {
		return next
	}
	if len(paths) > 0 {
		return ledger.Application{Missing: a.Missing, Form: c.language.Form(paths...)}
	}
	return a
}

// settle is for ways that all end alike.
func (c Case) settle(inquiry ledger.Inquiry, ways []way, highRisk bool) ledger.Application {
	found := inquiry.Findings
	grounds := c.grounds(found, ways)
	end := grounds[0]
	if end.hold != "" {
		return ledger.Application{Hold: []string{end.hold}}
	}
	if end.then != "" {
		return ledger.Application{Then: end.then}
	}
	restsOn := c.restsOn(leanings(found), end)
	verdict := c.verdict(found, grounds, restsOn)
	fresh := slices.DeleteFunc(slices.Clone(restsOn), func(name string) bool { return found[name].Carried })
	if verdict.Confidence < Sure && len(fresh) > 0 {
		// Findings that are each sure enough may not be so together.
		weakest := slices.MinFunc(fresh, func(a, b string) int { return cmp.Compare(found[a].Confidence, found[b].Confidence) })
		if a := c.climb(inquiry, []string{weakest}, ledger.ByDebate); a.Climb != "" {
			return a
		}
	}
	if highRisk {
		inquiry.Skipped = append(slices.Clip(inquiry.Skipped), ledger.ByReader, ledger.ByReading)
		if a := c.climb(inquiry, fresh, ledger.ByDebate); a.Climb != "" {
			return a
		}
	}
	return ledger.Application{Verdict: verdict}
}
