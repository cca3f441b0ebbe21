package examples_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/reader"
	"github.com/gavel/gavel/pkg/roles"
)

func TestRefundRulesPassTheirOwnTests(t *testing.T) {
	book, err := playbook.Load("refunds/playbook.yaml")
	if err != nil {
		t.Fatal(err)
	}
	trials, unreached := book.Program().Try()
	for _, trial := range trials {
		if !trial.Passed {
			t.Errorf("%+v", trial)
		}
	}
	// The gate, and no rule, asks for the receipt.
	if got := fmt.Sprint(unreached, book.Program().Lint()); got != "[] [no rule or finding names these clauses: 1.1]" {
		t.Errorf("unreached rules and warnings: %s", got)
	}
}

func decideDemo(t *testing.T, change func(*worker.Options)) (bed *testbed.Bed, ends []string) {
	bed = testbed.New(t, testbed.Options{
		Playbook: read(t, "refunds", "playbook.yaml"), Files: map[string]string{"policy.md": read(t, "refunds", "policy.md"), "letter.md": read(t, "refunds", "letter.md")}, Workers: -1,
	})
	bed.StartWorker(change)
	for line := range strings.Lines(read(t, "refunds", "demo.jsonl")) {
		c, err := ledger.ParseCase([]byte(line))
		if err != nil {
			t.Fatal(err)
		}
		result := bed.Decide(c)
		ends = append(ends, strings.TrimSpace(fmt.Sprintf("%s %s %s", c.ID, result.Status, result.Outcome)))
		bed.Verify(c.ID)
	}
	return bed, ends
}

func TestDemoDoubtIsDebatedWhereThereIsAModel(t *testing.T) {
	bed, _ := decideDemo(t, func(*worker.Options) {})
	if found := bed.Ledger("r-1031").Findings["cause"]; found.By != ledger.ByDebate {
		t.Errorf("got %+v", found)
	}
	if calls := bed.Ledger("r-1007").Usage.Calls; calls > 0 {
		t.Errorf("facts alone took %d calls", calls)
	}
}

func TestDemoOnTheRealReader(t *testing.T) {
	if os.Getenv("GAVEL_TEST_READER") != "required" {
		t.Skip("it downloads the reader: set GAVEL_TEST_READER=required")
	}
	load, err := roles.ReaderNamed(reader.Default, t.Logf)
	if err != nil {
		t.Fatal(err)
	}
	bed, ends := decideDemo(t, func(opts *worker.Options) { opts.Runner.Default, opts.Runner.Reader = model.Config{}, load })
	const want = "r-1001 decided replace, r-1002 decided refund, r-1003 needs_info, r-1007 decided deny, r-1031 needs_review"
	if got := strings.Join(ends, ", "); got != want {
		t.Errorf("got %s", got)
	}
	if doubt := bed.Ledger("r-1031").Findings["cause"].Doubt; !strings.Contains(doubt, "speaks for both") {
		t.Errorf("the doubt is %q", doubt)
	}
}
