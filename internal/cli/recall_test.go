package cli

import (
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/ledger"
)

func TestRecallFindsMovedClausesAndUncitedOverrides(t *testing.T) {
	d := newDesk(t)
	const book = `name: kettle
question: Must the shop replace the kettle?
outcomes: [deny, replace]
policy: [policy.md]
gate: {hard: {kind: {type: string}}}
rules:
  - {when: 'kind == "odd"', then: review}
  - {when: 'kind == "fall"', clause: ["FALL"], outcome: deny}
  - {clause: ["DAYS"], outcome: replace}
`
	d.write("kettle.yaml", strings.NewReplacer("DAYS", "1.1", "FALL", "1.2").Replace(book))
	d.write("policy.md", "1.1 A product that fails within 30 days is replaced.\n\n1.2 Damage from a fall is excluded.\n")
	d.decide(d.write("cases.csv", "id,kind\nfailed,fault\nfell,fall\nodd,odd\n")).exits(0)
	d.gavel("review", "odd", "override", "deny", "--by", "desk", "--reason", "Goodwill is used up.", "--decision", "The claim is denied.").exits(0)

	d.write("kettle.yaml", strings.NewReplacer("DAYS", "1.2", "FALL", "1.3").Replace(book))
	d.write("policy.md", "1.1 Keep your receipt.\n\n1.2 A product that fails within 60 days is replaced.\n\n1.3 Damage from a fall is excluded.\n")
	d.gavel("playbook", "activate", d.book).exits(0)
	heirs := lines[ledger.Result](d.gavel("recall", "--cites", "1.2", "--json").exits(0).says("2 verdicts recalled"))
	same(t, "recalled", []string{heirs[0].Supersedes, heirs[1].Supersedes}, []string{"failed", "odd"})
	d.gavel("show", "failed").exits(0).prints("Superseded by: " + heirs[0].ID)

	d.gavel("cancel", heirs[0].ID).exits(0)
	d.gavel("recall", "failed", "--json").exits(0).gives(heirs[0].ID + "-2:running")
	d.gavel("erase", heirs[1].ID).exits(0)
	d.gavel("show", "odd").exits(0).omits("uperseded")
	d.gavel("list", "--status", "decided", "--current", "--json").exits(0).lists("odd:decided", "fell:decided")
	d.gavel("erase", "failed").exits(0)
	d.gavel("list", "--json").exits(0).omits(`"failed`)
}
