package eval_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/eval"
	"github.com/gavel/gavel/pkg/playbook"
)

func TestThresholdsAreWrittenAndNothingElseChanges(t *testing.T) {
	const line = "min_confidence: {debate: 0.75, direct: 2}"
	for before, after := range map[string]string{
		"# Mine.\nname: a":                                     "# Mine.\nname: a\n\nrelease:\n  " + line + "\n",
		"\ufeffname: a\r\nrelease:\r\n":                        "\ufeffname: a\r\nrelease:\r\n  " + line + "\r\n",
		"release:\n    # Strict.\n    min_facts: 4\nname: a\n": "release:\n    # Strict.\n    " + line + "\n    min_facts: 4\nname: a\n",
		"release:\n  min_confidence:\n    debate: 1\n    vote: 1\n  min_facts: 4\nname: a\n": "release:\n  " + line + "\n  min_facts: 4\nname: a\n",
		"name: a\nrelease: {min_facts: 4, min_confidence: {debate: 2}} # 严格\n":               "name: a\nrelease: {" + line + ", min_facts: 4} # 严格\n",
		// It cannot be edited, and so is left alone.
		"{name: a}": "{name: a}",
	} {
		path := filepath.Join(t.TempDir(), "p.yaml")
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		book, err := playbook.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		err = eval.WriteThresholds(path, book, map[string]float64{"debate": 0.75, "direct": 2})
		if got, _ := os.ReadFile(path); string(got) != after || (err != nil) != (before == after) || err != nil && !strings.Contains(err.Error(), line) {
			t.Errorf("%q became %q (%v), want %q", before, got, err, after)
		}
	}
}
