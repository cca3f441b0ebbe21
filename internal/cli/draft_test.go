package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

func TestADraftHoldsEveryVerdictOnEveryRoute(t *testing.T) {
	for _, protocol := range append(playbook.Protocols(), playbook.ByRules) {
		t.Run(protocol, func(t *testing.T) {
			d := newDesk(t)
			dir := filepath.Join(d.dir, "book")
			d.gavel("playbook", "init", dir, "--protocol", protocol).exits(0)
			d.book = d.write("book/playbook.yaml", "draft: true\n"+string(must(os.ReadFile(filepath.Join(dir, "playbook.yaml")))))
			o := d.decide(filepath.Join(dir, "cases.jsonl"), "--json", "--reader", "off").exits(0).prints("the playbook is a draft")
			for _, result := range lines[ledger.Result](o) {
				if result.Status != ledger.NeedsReview || result.Outcome != "" || result.Proposed == nil {
					t.Errorf("%+v", result)
				}
			}
		})
	}
}

func TestDraftingSaysWhatItNeedsAndWhatItSpent(t *testing.T) {
	d := newDesk(t)
	policy, out := filepath.Join(d.dir, "policy.md"), filepath.Join(d.dir, "out")
	draft := func(args ...string) output {
		return d.gavel(append([]string{"playbook", "draft", "--model-url", d.url, "--model", "sim"}, args...)...)
	}
	d.gavel("playbook", "draft", policy, "-o", out).exits(2).says("needs a chat model")
	draft(policy).exits(2).says("-o DIR")
	draft(policy+"x", "-o", out).exits(2).says("policy.mdx")
	draft(d.write("empty.md", "\n"), "-o", out).exits(2).says("empty.md")
	draft(policy, "-o", out, "--cases", d.write("none.jsonl", "")).exits(2).says("has no case")
	d.wantCalls(0)
	draft(policy, "-o", out, "--cases", d.cases("a"), "--max-calls", "1").exits(1).says("This run: 1 call").prints("cut it short")
	d.gavel("playbook", "check", filepath.Join(out, "playbook.yaml")).exits(0)
}
