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

// playbookText lacks a name.
const playbookText = `question: What does the customer get?
outcomes: [deny, refund, replace]
policy: [policy.md]
gate:
  hard:
    order_id: {type: string}
    amount: {type: money}
    purchase_date: {type: date}
`

const rulesText = `rules:
  - {clause: "3.1", when: amount <= 200, outcome: refund}
  - {clause: "3.2", when: amount <= 500, outcome: replace}
  - {clause: "4.1", outcome: deny}
`

const policyText = `3.1 Goods that arrive damaged are refunded in full if the customer reports the damage within 7 days.

3.2 A product that fails within 30 days of delivery is replaced free of charge.

4.1 Damage from a fall is excluded from cover.
`

func (r *rig) playbook(name string) string { return filepath.Join(r.dir, name+".yaml") }

func (r *rig) writePlaybooks() error {
	const costly, debated = "high: [{when: amount > 500}]", "prefilter: {enabled: false}\n"
	servedBy := func(path string) string {
		return debated + fmt.Sprintf("models: {own: {url: %q, model: sim}}\nroles: {blue: {model: own}}\n", r.model.URL+path)
	}
	err := os.WriteFile(filepath.Join(r.dir, "policy.md"), []byte(policyText), 0o600)
	for file, book := range map[string]struct{ name, text string }{
		"debate":   {"speed", debated},
		"rated":    {"speed", "prefilter: {" + costly + "}\n"},
		"ruled":    {"speed", "prefilter: {" + costly + ", rules_only: true}\n"},
		"urgent":   {"speed", debated + "priority: '\"safety\" in tags ? 1 : 5'\n"},
		"rules":    {"speed", rulesText},
		"quiet":    {"quiet", debated},
		"refusing": {"refusing", servedBy(refusingPath)},
		"silent":   {"silent", servedBy(silentPath)},
	} {
		err = errors.Join(err, os.WriteFile(r.playbook(file), []byte("name: "+book.name+"\n"+playbookText+book.text), 0o600))
	}
	return err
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
func caseNumbered(playbook string, n int) []byte {
	c := ledger.Case{
		ID: fmt.Sprint("c-", n), Playbook: playbook, Metadata: map[string]any{"ticket": fmt.Sprint("T-", n)},
		Facts: map[string]any{"order_id": fmt.Sprint("A-", n), "amount": 60 + 120*(n%5), "purchase_date": "2026-03-04"},
	}
	for i, id := range []string{"customer", "seller", "inspection"} {
		c.Evidence = append(c.Evidence, ledger.Evidence{ID: id, Text: prose(uint64(3*n+i), (caseBytes-240)/3)}) //nolint:gosec // it is not negative
	}
	encoded, _ := json.Marshal(c) // Strings and numbers.
	return encoded
}
