package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/cases/recall"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
)

func TestDiffNamesWhatRecallChangedTakes(t *testing.T) {
	d := newDesk(t)
	const book = `name: kettle
question: Must the shop replace the kettle?
outcomes: [deny, replace]
policy: [policy.html]
gate: {hard: {kind: {type: string}, days: {type: number}}}
rules:
  - {when: 'kind == "fall"', clause: "2(a)", outcome: deny}
  - {when: 'kind == "gift"', clause: Gifts, outcome: replace}
  - {when: days <= 30, clause: "1", outcome: replace}
  - {clause: "1", outcome: deny}
`
	const policy = `<ol><li>What fails early is replaced.<li>These are excluded:<ol type=a><li>a fall<li>water</ol></ol><h2>Gifts</h2><p>Any gift is replaced.`
	recalled := func() (ids []string) {
		d.gavel("playbook", "activate", d.book).exits(0)
		for _, heir := range lines[ledger.Result](d.gavel("recall", "--changed", "--dry-run", "--json").exits(0)) {
			ids = append(ids, heir.Supersedes)
		}
		return slices.Sorted(slices.Values(ids))
	}
	changes := func(from string) (all []string) {
		for _, c := range lines[recall.Change](d.gavel("playbook", "diff", from, d.book, "--json").exits(0)) {
			all = append(all, strings.TrimSpace(strings.Join([]string{string(c.Change), c.Kind, c.ID, c.WasID}, " ")))
		}
		return all
	}
	d.write("kettle.yaml", book)
	var ids []string
	for _, clause := range lines[evidence.Source](d.gavel("playbook", "clauses", d.write("policy.html", policy), "--json").exits(0)) {
		ids = append(ids, clause.ID)
	}
	same(t, "clauses", ids, []string{"policy:1", "policy:2", "policy:2(a)", "policy:2(b)", "policy:gifts"})
	first := lines[ledger.Result](d.decide(d.write("cases.csv", "id,kind,days\nfell,fall,5\ngift,gift,90\nearly,fault,5\nlate,fault,45\n"), "--json").exits(0))[0]
	d.gavel("list", "--cites", "2", "--json").exits(0).lists("fell:decided")

	d.write("policy.html", strings.Replace(policy, "water", "fire", 1))
	same(t, "a clause", changes("kettle"), []string{"changed clause policy:2"})
	same(t, "recalled for a clause", recalled(), []string{"fell"})

	// A wider rule takes cases from the rule below it, and none from those above.
	d.write("policy.html", policy)
	d.write("kettle.yaml", strings.Replace(book, "<= 30", "<= 60", 1))
	same(t, "a rule", changes(first.PlaybookVersion[:8]), []string{"changed rule 3"})
	same(t, "recalled for a rule", recalled(), []string{"early", "late"})

	d.write("policy.html", strings.Replace(policy, "<ol>", "<ol><li>Keep your receipt.", 1))
	d.write("kettle.yaml", strings.NewReplacer(`"2(a)"`, `"3(a)"`, `"1"`, `"2"`).Replace(book))
	same(t, "new numbers", changes(first.PlaybookVersion)[:3], []string{"added clause policy:1", "moved clause policy:2 policy:1", "moved clause policy:3 policy:2"})
	same(t, "recalled for new numbers", len(recalled()), 0)
}
