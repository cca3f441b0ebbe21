package worker_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

func TestSmallModelGetsFewClausesNoSkeletonAndNoQuotesToWrite(t *testing.T) {
	policy := testbed.Policy
	for i := range 20 {
		policy += fmt.Sprintf("\n9.%d Gift cards expire.\n", i+1)
	}
	bed := testbed.New(t, testbed.Options{
		Playbook: testbed.Playbook + "models: {tiny: {provider: vllm, url: $MODEL_URL, model: tiny, small: true}}\nroles: {judge: {model: tiny}}",
		Files:    map[string]string{"policy.md": policy},
		Script: func(call *sim.Call) {
			if call.Checking() {
				return
			}
			small := call.Role == string(ledger.Judge)
			if skeleton, all := strings.Contains(call.Prompt, `"citations": [`), strings.Contains(call.Prompt, "[policy:9.20]"); skeleton == small || all == small {
				t.Errorf("%s: skeleton %t, whole policy %t", call.Role, skeleton, all)
			}
			if small {
				call.Answer["citations"] = []any{cite("policy:4.1", "")}
			}
		},
	})
	result := bed.Decide(testbed.Kettle("k"))
	wantStatus(t, result, ledger.Decided)
	equal(t, "quote", result.Citations[0].Quote, "4.1 Damage from a fall is excluded from cover.")
}
