package render

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/ledger"
)

// shownQuote is how much of a quote is printed. The JSON has all of it.
const shownQuote = 200

// Result describes a case as it stands.
func Result(result ledger.Result) string {
	var p page
	p.result(result)
	return p.String()
}

func (p *page) result(r ledger.Result) {
	if r.Status == ledger.Rejected {
		p.line(0, "%s", rejection(r))
		return
	}
	p.line(0, "%s  %s", r.ID, joinSet(": ", string(r.Status), choice(r.Outcome, r.Outputs)))
	for _, reason := range r.Reasons {
		p.line(1, "- %s", reason)
	}
	for _, flag := range r.Flags {
		p.labelled(1, "Note", flag)
	}
	p.labelled(1, "Timing", timing(r.Timing, r.Status))
	if r.Erasure != nil {
		p.labelled(1, "Erased by", joinSet(": ", r.Erasure.By, r.Erasure.Reason))
	}
	p.chain(r)
	p.approval(r.Approval)
	if r.Review != nil {
		who := fmt.Sprintf("Reviewed by %s (%s)", r.Review.By, r.Review.Action)
		if r.Route == "correction" && r.Approval == nil {
			who = "Corrected by " + r.Review.By
		}
		p.line(1, "%s", joinSet(": ", who, r.Review.Reason))
	}
	p.labelled(1, "Missing", strings.Join(r.Missing, ", "))
	p.verdict(1, r.Verdict)
	settled := maps.Clone(r.Findings)
	for _, q := range r.Questions {
		delete(settled, q.Finding)
	}
	p.findings(1, settled)
	p.questions(r)
	if r.Proposed != nil {
		p.line(1, "%s", joinSet(": ", "Proposed, not decided", choice(r.Proposed.Outcome, r.Proposed.Outputs)))
		p.verdict(2, *r.Proposed)
	}
	p.children(r.Children)
	p.labelled(1, "Defaulted", strings.Join(r.Defaulted, ", "))
	route := r.Route
	if r.StopReason != "" {
		route += " (" + r.StopReason + ")"
	}
	p.line(1, "%s", joinSet("; ", route, Usage(r.Usage)))
}

func rejection(r ledger.Result) string {
	place := r.File
	if r.Line > 0 {
		place += ":" + strconv.Itoa(r.Line)
	}
	return joinSet("  ", oneLine(r.ID), joinSet(": ", "rejected", place, strings.Join(r.Reasons, "; ")))
}

func choice(outcome string, outputs map[string]any) string {
	outputs = maps.Clone(outputs)
	maps.DeleteFunc(outputs, func(_ string, value any) bool { return len(records(value)) > 0 })
	if len(outputs) == 0 {
		return outcome
	}
	return joinSet(" ", outcome, "("+pairs(outputs)+")")
}

// Choice writes a verdict's outcome with all of its outputs.
func Choice(v ledger.Verdict) string { return joinSet(" ", v.Outcome, pairs(v.Outputs)) }

// records returns the items of a list of objects, which is too long for one line.
func records(value any) (objects []map[string]any) {
	items, _ := value.([]any)
	for _, item := range items {
		if object, ok := item.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

// listedOutputs gives the outputs that choice leaves out, an item a line, with any file and line in front.
func (p *page) listedOutputs(depth int, outputs map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		for i, item := range records(outputs[name]) {
			var place string
			if item["file"] != nil && item["line"] != nil {
				place, item = caseview.Written(item["file"])+":"+caseview.Written(item["line"]), maps.Clone(item)
				maps.DeleteFunc(item, func(key string, _ any) bool { return key == "file" || key == "line" })
			}
			p.line(depth, "%s %d: %s", name, i+1, joinSet(" ", place, pairs(item)))
		}
	}
}

func (p *page) verdict(depth int, v ledger.Verdict) {
	p.listedOutputs(depth, v.Outputs)
	p.labelled(depth, "Decision", v.Decision)
	p.labelled(depth, "Why", either(v.Summary == v.Decision, "", v.Summary))
	p.citations(depth, v.Citations)
	if v.Rule != nil {
		p.line(depth, "Confidence: %g", v.Confidence)
	}
	p.labelled(depth, "Scores", pairs(v.Scores))
	p.labelled(depth, "Relies on", turns(v.Turns))
	if v.Votes != nil {
		p.line(depth, "Votes: %d of %d", v.Votes.For, v.Votes.Of)
	}
	if v.Assessment != nil {
		p.assessment(depth, *v.Assessment)
	}
}

func (p *page) citations(depth int, citations []ledger.Citation) {
	for _, c := range citations {
		quote := ""
		if c.Quote != "" {
			quote = " “" + words.Clip(oneLine(c.Quote), shownQuote) + "”"
		}
		switch quote = onPage(c.Page) + quote; {
		case c.Verified:
			p.line(depth, "verified [%s]%s", c.Source, quote)
		case c.Seen:
			p.line(depth, "seen     [%s]%s: %s", c.Source, quote, c.Problem)
		default:
			p.line(depth, "FALSE    [%s]%s: %s", c.Source, quote, c.Problem)
		}
	}
}

// Usage describes what model calls consumed.
func Usage(u ledger.Usage) string {
	if u.Calls == 0 {
		return "no model calls"
	}
	text := fmt.Sprintf("%s, %s tokens in, %s out", Count(u.Calls, "call"), humanize.Comma(int64(u.InputTokens)), humanize.Comma(int64(u.OutputTokens)))
	if u.Cost > 0 {
		text += ", cost " + Cost(u.Cost)
	}
	return text
}

// Cost keeps enough places for the price of one call.
func Cost(amount float64) string {
	if amount >= 1 {
		return strconv.FormatFloat(amount, 'f', 2, 64)
	}
	return strconv.FormatFloat(amount, 'f', 5, 64)
}
