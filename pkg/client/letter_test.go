package client_test

import (
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

func TestALetterHasOnlyWhatIsForTheCustomer(t *testing.T) {
	bed := start(t, plain, nil)
	const template = `{{.id}} for {{.metadata.greeting}}{{if .correction}}, corrected by {{.change.amount}}{{end}}
{{if .blocked}}
{{range .missing}}
Send: {{.}}
{{end}}
{{range .problems}}
{{.}}
{{end}}
{{else}}
{{.outcome}} {{.outputs.amount}} of {{.facts.price}}. {{or .rule .decision}}
{{range .clauses}}
Clause {{.number}}
{{end}}
{{range .evidence}}
{{.name}}: {{.quote}}
{{end}}
{{end}}
`
	book := strings.Replace(payouts, "  soft:\n", "  rules: [{check: price > 0, message: Nothing was paid.}]\n  evidence: [{id: receipt, description: The receipt}]\n  soft:\n", 1) +
		"mask: [iban]\nletter: letter.md\n"
	version := bed.Load(book, map[string]string{"letter.md": template}).Version()
	if version == testbed.LoadPlaybook(t, book, map[string]string{"letter.md": template + "Regards"}).Version() {
		t.Error("the template is no part of the version")
	}

	const iban = "DE89 3704 0044 0532 0130 00"
	c := priced("k", "0")
	c.Facts["iban"], c.Metadata = iban, object{"greeting": "Kim\n\nof " + iban, "fraud_score": "high"}
	same(t, "blocked", bed.Decide(c).Letter, "k for Kim of [masked]\nSend: The receipt\nSend: price\nNothing was paid.")
	decided := amend(bed, "k", ledger.Amendment{Facts: object{"price": 59.9}, Evidence: []ledger.Evidence{{ID: "receipt", Text: "Paid from " + iban + "."}}})
	same(t, "decided", decided.Letter, "k for Kim of [masked]\nrefund 59.90 of 59.90. It failed in time\nClause 3.2")

	held := must(bed.Client.Appeal(bed.Ctx, "kettle", "k", appeal("cleo")))
	same(t, "held", held.Letter, "")
	asked := must(bed.Client.Review(bed.Ctx, "kettle", held.ID, ledger.Resolution{Action: ledger.Ask, By: "ana", Reason: "I suspect fraud.", Missing: []string{"evidence.bank_statement"}}))
	same(t, "asked", asked.Letter, "k for Kim of [masked]\nSend: bank statement")
	same(t, "cancelled", must(bed.Client.Cancel(bed.Ctx, "kettle", held.ID, ledger.Act{})).Letter, "")

	wrong := correction("ana", "40")
	wrong.Decision, wrong.Citations = "We pay 40 to "+iban+".", []ledger.Citation{{Source: "evidence:receipt"}}
	corrected := correct(bed, "k", wrong)
	same(t, "corrected", corrected.Letter, "k for Kim of [masked], corrected by -19.90\nrefund 40.00 of 59.90. We pay 40 to [masked].\nreceipt: Paid from [masked].")
	for _, id := range []string{"k", held.ID, corrected.ID} {
		bed.Verify(id)
	}
}
