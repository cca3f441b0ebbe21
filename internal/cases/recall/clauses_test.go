package recall_test

import (
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/cases/recall"
	"github.com/gavel/gavel/pkg/evidence"
)

func TestCitedAsFollowsAClauseThatMoved(t *testing.T) {
	const (
		intro   = "This policy covers every order."
		days    = "A product that fails within 30 days is replaced."
		longer  = "A product that fails within 60 days is replaced."
		anew    = "Broken goods get swapped for two months."
		fall    = "Damage from a fall is excluded."
		receipt = "Keep your receipt."
	)
	for name, tc := range map[string]struct {
		earlier, active []string
		source, want    string
	}{
		"by its new id":         {[]string{intro, days, fall}, []string{receipt, intro, longer, fall}, "policy:p-p3", "policy:a-product-that-fails-within policy:p-p2"},
		"by its old id":         {[]string{intro, days, fall}, []string{receipt, intro, longer, fall}, "policy:p-p2", "policy:a-product-that-fails-within policy:p-p2"},
		"wholly rewritten":      {[]string{intro, days, fall}, []string{receipt, intro, anew, fall}, "policy:p-p3", "policy:a-product-that-fails-within policy:p-p2"},
		"corrected and moved":   {[]string{days, intro, fall}, []string{intro, fall, longer}, "policy:p-p3", "policy:a-product-that-fails-within policy:p-p1"},
		"moved, and no more":    {[]string{days}, []string{receipt, days}, "policy:p-p2", "policy:a-product-that-fails-within policy:p-p1"},
		"renumbered":            {[]string{"1.1 " + days, "1.2 " + fall}, []string{"1.1 " + receipt, "1.2 " + longer, "1.3 " + fall}, "policy:1.2", "policy:1.1"},
		"deleted":               {[]string{"1.1 " + days, "1.2 " + fall}, []string{"1.1 " + days}, "policy:1.2", "policy:1.2"},
		"a clause with items":   {[]string{"1.1 Pay:", "(a) fees", "(b) tax"}, []string{"1.1 Pay:", "(a) fees"}, "policy:1.1", "policy:1.1 policy:1.1(a) policy:1.1(b)"},
		"an item":               {[]string{"1.1 Pay:", "(a) fees", "(b) tax"}, []string{"1.1 Pay:", "(a) fees"}, "policy:1.1(b)", "policy:1.1 policy:1.1(b)"},
		"an item that is new":   {[]string{"1.1 Pay fees."}, []string{"1.1 Pay:", "(a) fees"}, "policy:1.1(a)", "policy:1.1"},
		"in neither":            {[]string{days}, []string{longer}, "policy:9.9", ""},
		"no part of the policy": {[]string{days}, []string{longer}, "evidence:photo", "evidence:photo"},
	} {
		split := func(paragraphs []string) *evidence.Corpus {
			clauses, err := evidence.SplitPolicy("p.md", strings.Join(paragraphs, "\n\n"))
			if err != nil {
				t.Fatal(err)
			}
			return evidence.NewCorpus(clauses)
		}
		if got := strings.Join(recall.CitedAs(tc.source, split(tc.earlier), split(tc.active)), " "); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}
