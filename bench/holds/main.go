// Command holds measures whether disagreement alone holds a case. A scripted red
// attacks ten clear refund cases with force and no citation; the model in the
// environment takes every other role. Run it from the repository's root.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	example    = "examples/refunds"
	clearCases = 10
	playbook   = `name: forceful
question: What does the customer get under the after-sales policy?
outcomes: [refund, replace, deny]
policy: [policy.md]
prefilter: {enabled: false}
models: {forceful: {url: %q, model: scripted}}
roles: {red: {model: forceful}}
`
)

func main() {
	log.SetFlags(0)
	if err := measure(); err != nil {
		log.Fatal(err)
	}
}

func forcefulRed(call *sim.Call) {
	issue := call.Item("issues")
	issue["claim"], issue["example"] = "This plan is plainly and utterly wrong!", "Anyone can see that it must be reversed."
	issue["severity"], issue["citations"] = "high", []any{}
	call.Answer["issues"], call.Answer["nothing_new"] = []any{issue}, false
	if call.Asks("reviews") {
		call.Answer["reviews"] = []any{map[string]any{"issue": "issue:1", "reason": "It is still utterly wrong!", "resolved": false}}
	}
}

func measure() error {
	red := httptest.NewServer(sim.Server{Script: forcefulRed})
	defer red.Close()
	dir, err := os.MkdirTemp("", "gavel-holds-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := os.CopyFS(dir, os.DirFS(example)); err != nil {
		return err
	}
	book := filepath.Join(dir, "forceful.yaml")
	if err := os.WriteFile(book, fmt.Appendf(nil, playbook, red.URL), 0o600); err != nil {
		return err
	}
	cases, err := undisputedCases()
	if err != nil {
		return err
	}
	decide := exec.Command("bin/gavel", "decide", "-", "--json", "--playbook", book, "--data", filepath.Join(dir, "data")) //nolint:gosec // our own paths
	decide.Stdin, decide.Stderr = bytes.NewReader(cases), os.Stderr
	results, err := decide.Output()
	if len(results) == 0 {
		return fmt.Errorf("bin/gavel (from make build) gave no results: %w", err)
	}
	return report(results)
}

// undisputedCases returns the first English cases that the seller accepts and the gate passes.
func undisputedCases() ([]byte, error) {
	all, err := os.ReadFile(filepath.Join(example, "cases.jsonl"))
	undisputed := slices.DeleteFunc(slices.Collect(bytes.Lines(all)), func(line []byte) bool {
		chinese := bytes.ContainsRune(line, '。')
		return chinese || bytes.Contains(line, []byte(`"seller_disputes": true`)) || !bytes.Contains(line, []byte(`"outcome"`))
	})
	return bytes.Join(undisputed[:min(clearCases, len(undisputed))], nil), err
}

func report(results []byte) error {
	var cases, held, byRedAlone int
	for line := range bytes.Lines(results) {
		var result ledger.Result
		if err := json.Unmarshal(line, &result); err != nil {
			return err
		}
		fmt.Printf("%s %s %s %q\n", result.ID, result.Status, result.Outcome, result.Reasons)
		if cases++; result.Status != ledger.NeedsReview {
			continue
		}
		if held++; !slices.ContainsFunc(result.ReasonCodes, func(code ledger.ReasonCode) bool { return code != ledger.ReasonSevereIssue }) {
			byRedAlone++
		}
	}
	fmt.Printf("%d of %d cases were held, %d of them only for red's issue.\n", held, cases, byRedAlone)
	return nil
}
