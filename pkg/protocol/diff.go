package protocol

import (
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

// firstTokenRune starts the runes that stand for tokens, above the surrogates that a string cannot hold.
const firstTokenRune = 0x10000

var editOps = map[diffmatchpatch.Operation]string{diffmatchpatch.DiffEqual: "=", diffmatchpatch.DiffDelete: "-", diffmatchpatch.DiffInsert: "+"}

// compare diffs two plans word by word, and measures the change.
func compare(before, after ledger.Proposal) ([]ledger.Edit, *ledger.Change) {
	var tokens []string
	runes := map[string]rune{}
	encode := func(plan []string) []rune {
		var encoded []rune
		for _, token := range words.Split(strings.Join(plan, "\n")) {
			if _, known := runes[token]; !known {
				runes[token] = firstTokenRune + rune(len(tokens)) //nolint:gosec // a plan has at most some thousand words
				tokens = append(tokens, token)
			}
			encoded = append(encoded, runes[token])
		}
		return encoded
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0 // With a time-out the result would vary with load.

	var edits []ledger.Edit
	text, count := map[string][]string{}, map[string]int{}
	for _, diff := range differ.DiffMainRunes(encode(before.Plan), encode(after.Plan), false) {
		op := editOps[diff.Type]
		var run strings.Builder
		for _, r := range diff.Text {
			token := tokens[r-firstTokenRune]
			run.WriteString(token)
			if strings.TrimSpace(token) != "" {
				count[op]++
			}
		}
		edits = append(edits, ledger.Edit{Op: op, Text: run.String()})
		text[op] = append(text[op], run.String(), "\n")
	}

	change := &ledger.Change{Material: material(before, after, strings.Join(text["-"], ""), strings.Join(text["+"], ""))}
	if changed := max(count["-"], count["+"]); changed > 0 {
		// Rounded up, so that a real change never reads as none.
		change.Share = math.Ceil(1000*float64(changed)/float64(count["="]+changed)) / 1000
	}
	return edits, change
}

// material lists the changes that matter however few words they take.
func material(before, after ledger.Proposal, removed, added string) []string {
	var kinds []string
	if before.Outcome != after.Outcome {
		kinds = append(kinds, "outcome")
	}
	oldPlan, newPlan := strings.Join(before.Plan, "\n"), strings.Join(after.Plan, "\n")
	if !sameOutputs(before.Outputs, after.Outputs) || !slices.Equal(words.Numbers(oldPlan), words.Numbers(newPlan)) {
		kinds = append(kinds, "amount")
	}
	// Counting in the edits as well catches a "not" that moved to another sentence.
	if words.Negations(oldPlan) != words.Negations(newPlan) || words.Negations(removed)+words.Negations(added) > 0 {
		kinds = append(kinds, "negation")
	}
	if !slices.Equal(citedSources(before.Citations), citedSources(after.Citations)) {
		kinds = append(kinds, "citation")
	}
	return kinds
}

func sameOutputs(a, b map[string]any) bool { return len(a)+len(b) == 0 || reflect.DeepEqual(a, b) }

func citedSources(citations []ledger.Citation) []string {
	var sources []string
	for _, citation := range citations {
		sources = appendNew(sources, citation.Source)
	}
	slices.Sort(sources)
	return sources
}
