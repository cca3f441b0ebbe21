//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

const (
	caseBytes, replyBytes = 3000, 1000
	// debateCalls is the length of the simulator's debate.
	debateCalls = 8
)

const playbookText = `name: speed
question: What does the customer get?
outcomes: [deny, refund, replace]
policy: [policy.md]
gate:
  hard:
    order_id: {type: string}
    amount: {type: money}
    purchase_date: {type: date}
`

const policyText = `3.1 Goods that arrive damaged are refunded in full if the customer reports the damage within 7 days.

3.2 A product that fails within 30 days of delivery is replaced free of charge.

4.1 Damage from a fall is excluded from cover.
`

func (r *rig) playbook(name string) string { return filepath.Join(r.dir, name+".yaml") }

func (r *rig) writePlaybooks() error {
	const costly = "high: [{when: amount > 500}]"
	err := os.WriteFile(filepath.Join(r.dir, "policy.md"), []byte(policyText), 0o600)
	for name, prefilter := range map[string]string{"debate": "enabled: false", "rated": costly, "ruled": costly + ", rules_only: true"} {
		err = errors.Join(err, os.WriteFile(r.playbook(name), []byte(playbookText+"prefilter: {"+prefilter+"}\n"), 0o600))
	}
	const urgent = "prefilter: {enabled: false}\npriority: '\"safety\" in tags ? 1 : 5'\n"
	return errors.Join(err, os.WriteFile(r.playbook("urgent"), []byte(playbookText+urgent), 0o600))
}

var vocabulary = strings.Fields(`the a of and to in that was is for it with as on by at from this customer seller kettle courier receipt
	parcel element switch water cable plug box lid base report inspection photo message invoice warehouse shop driver door kitchen
	morning evening week delivery order payment card account call agent manager technician workshop test result scratch dent mark
	said wrote asked noticed opened returned checked found heard tried packed signed refused agreed promised explained measured
	new old first second broken loose clean wet hot cold quiet late early same other original spare small large normal faulty`)

// prose is different for each seed, so that nothing gains from cases being alike.
func prose(seed uint64, size int) string {
	random := rand.New(rand.NewPCG(seed, 1)) //nolint:gosec // filler text
	var text strings.Builder
	for words := 1; text.Len() < size; words++ {
		if text.WriteString(vocabulary[random.IntN(len(vocabulary))]); words%12 == 0 {
			text.WriteByte('.')
		}
		text.WriteByte(' ')
	}
	return text.String()[:size-1] + "."
}

// caseNumbered is about caseBytes long. One case in five is over the prefilter's limit.
func caseNumbered(n int) []byte {
	c := ledger.Case{
		ID: fmt.Sprint("c-", n), Metadata: map[string]any{"ticket": fmt.Sprint("T-", n)},
		Facts: map[string]any{"order_id": fmt.Sprint("A-", n), "amount": 60 + 120*(n%5), "purchase_date": "2026-03-04"},
	}
	for i, id := range []string{"customer", "seller", "inspection"} {
		c.Evidence = append(c.Evidence, ledger.Evidence{ID: id, Text: prose(uint64(3*n+i), (caseBytes-240)/3)}) //nolint:gosec // it is not negative
	}
	encoded, _ := json.Marshal(c) // Strings and numbers.
	return encoded
}
