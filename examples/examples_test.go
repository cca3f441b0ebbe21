package examples_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

func read(t *testing.T, path ...string) string {
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func database(t *testing.T, script string) string {
	file := filepath.Join(t.TempDir(), "example.db")
	db, err := sql.Open("sqlite", file)
	if err == nil {
		_, err = db.Exec(script)
	}
	if err != nil || db.Close() != nil {
		t.Fatal(err)
	}
	return file
}

func decideAll(t *testing.T, bed *testbed.Bed, dir string) (results []ledger.Result) {
	for line := range strings.Lines(read(t, dir, "cases.jsonl")) {
		c, err := ledger.ParseCase([]byte(line))
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, bed.Decide(c))
		bed.Verify(c.ID)
	}
	return results
}

func TestExamplesRunOnTheSimulator(t *testing.T) {
	t.Setenv("SCHOOLS_DB", database(t, read(t, "study", "schools.sql")))
	bed := testbed.New(t, testbed.Options{})
	for dir, want := range map[string]string{
		"code-review": "decided review, decided review, decided review",
		"design":      "decided split, decided split",
		"claims":      "decided debate, decided vote, decided vote",
		// The simulator extracts nothing, and the third applicant has given no budget.
		"study": "decided pipeline, needs_info , needs_info pipeline",
	} {
		if warnings := protocol.Lint(bed.Load(read(t, dir, "playbook.yaml"), nil)); len(warnings) > 0 {
			t.Errorf("%s: %q", dir, warnings)
		}
		var ends []string
		for _, result := range decideAll(t, bed, dir) {
			ends = append(ends, string(result.Status)+" "+result.Route)
		}
		if got := strings.Join(ends, ", "); got != want {
			t.Errorf("%s: got %q, want %q", dir, got, want)
		}
	}
}
