//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pkoukk/tiktoken-go"
	vocabularies "github.com/pkoukk/tiktoken-go-loader"

	"github.com/gavel/gavel/internal/dev/sim"
)

const refunds = "examples/refunds"

// spoken is one call, in tokens.
type spoken struct {
	role, step, reply string
	prompt            []int
	schema, answer    int
}

// measureTokens answers the refund examples directly, debates them as the simulator does, and then with a red that is never content.
func measureTokens(ctx context.Context, r *rig) error {
	direct, err := r.hearRefunds(ctx, "direct", fillOut)
	if err != nil {
		return err
	}
	r.row("Tokens for a direct answer", "%s", describeTokens(direct))
	usual, err := r.hearRefunds(ctx, "debate", fillOut)
	if err != nil {
		return err
	}
	long, err := r.hearRefunds(ctx, "debate", persist)
	if err != nil {
		return err
	}
	r.row("Tokens for a refund example", "%s", describeTokens(usual))
	r.row("The same, at the cap of three rounds", "%s", describeTokens(long))
	growth := 0.0
	for _, calls := range long {
		red := slices.DeleteFunc(slices.Clone(calls), func(c spoken) bool { return c.role != "red" })
		if len(red) != 3 {
			return fmt.Errorf("red spoke %d times in a debate of three rounds", len(red))
		}
		growth = max(growth, float64(len(red[2].prompt))/float64(len(red[0].prompt)))
	}
	r.row("Red's third prompt", "at most %.2f times its first", growth)
	return measureCache(ctx, r, usual)
}

// objections share no words, or the later ones would be dropped as repeats.
var objections = []string{
	"The plan counts the days from the purchase, where the policy counts them from delivery, so the claim may be in time.",
	"Nothing shows who pays for sending goods back, and that cost could change how much money is finally owed.",
	"An exclusion about misuse was skipped although one exhibit hints at damage caused after unpacking.",
}

// persist has red resolve its last issue and raise another in each round, and blue rewrite its plan.
func persist(call *sim.Call) {
	if call.Asks("nothing_new") {
		issue, round := call.Item("issues"), strings.Count(call.Prompt, "\n[issue:")
		issue["claim"], issue["severity"] = objections[round%len(objections)], "high"
		call.Answer["nothing_new"], call.Answer["issues"] = false, []any{issue}
	}
	fillOut(call)
}

func newTokenizer() (*tiktoken.Tiktoken, error) {
	tiktoken.SetBpeLoader(vocabularies.NewOfflineLoader())
	return tiktoken.GetEncoding(tiktoken.MODEL_O200K_BASE)
}

// hearRefunds returns the calls of each case that passes the gate.
func (r *rig) hearRefunds(ctx context.Context, protocol string, script func(*sim.Call)) (map[string][]spoken, error) {
	tokenizer, err := newTokenizer()
	if err != nil {
		return nil, err
	}
	size := func(value any) int {
		encoded, _ := json.Marshal(value) // It came from JSON.
		return len(tokenizer.EncodeOrdinary(string(encoded)))
	}
	var mu sync.Mutex
	cases := map[string][]spoken{}
	model := httptest.NewServer(sim.Server{Script: func(call *sim.Call) {
		script(call)
		mu.Lock()
		defer mu.Unlock()
		reply, _ := json.Marshal(call.Answer) // JSON values only.
		key, _, _ := strings.Cut(call.Step, "-")
		cases[key] = append(cases[key], spoken{call.Role, call.Step, string(reply), tokenizer.EncodeOrdinary(call.Prompt), size(call.Schema), size(call.Answer)})
	}})
	defer model.Close()

	return cases, r.decideRefunds(ctx, protocol, "--model-url", model.URL+"/v1", "--model", "sim")
}

// decideRefunds hears every refund example that passes the gate.
func (r *rig) decideRefunds(ctx context.Context, protocol string, modelFlags ...string) error {
	dir, err := os.MkdirTemp(r.dir, "refunds-")
	if err != nil {
		return err
	}
	playbook := filepath.Join(dir, "debate.yaml")
	copied := os.CopyFS(dir, os.DirFS(refunds))
	text, unread := os.ReadFile(playbook)
	unfiltered := strings.Replace(string(text), "debate\nprefilter:\n  enabled: true", protocol+"\nprefilter:\n  enabled: false", 1)
	if err := errors.Join(copied, unread, os.WriteFile(playbook, []byte(unfiltered), 0o600)); err != nil {
		return err
	}
	decide := prepare(ctx, r.gavel, append([]string{
		"decide", filepath.Join(dir, "cases.jsonl"), "--playbook", playbook, "--data", filepath.Join(dir, "data"),
	}, modelFlags...)...)
	if err := decide.Run(); err != nil {
		return fmt.Errorf("%w: %s", err, &decide.stderr)
	}
	return nil
}

func describeTokens(cases map[string][]spoken) string {
	var calls, input, output, schemas, stable, most int
	for _, heard := range cases {
		before := input + output
		for _, call := range heard {
			calls, input, output, schemas = calls+1, input+len(call.prompt), output+call.answer, schemas+call.schema
		}
		heard = slices.DeleteFunc(slices.Clone(heard), func(c spoken) bool { return c.role == sim.VerdictCheck })
		stable, most = stable+len(heard)*sharedPrefix(heard), max(most, input+output-before)
	}
	n := len(cases)
	return fmt.Sprintf("%d in and %d out in %.1f calls (means of %d cases; the largest sum is %d); %.0f%% of the input is a prefix of every call but the verdict check; the schemas are %d more",
		input/n, output/n, float64(calls)/float64(n), n, most, 100*float64(stable)/float64(input), schemas/n)
}

func sharedPrefix(calls []spoken) int {
	for i, token := range calls[0].prompt {
		if slices.ContainsFunc(calls, func(c spoken) bool { return i == len(c.prompt) || c.prompt[i] != token }) {
			return i
		}
	}
	return len(calls[0].prompt)
}
