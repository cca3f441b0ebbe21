package playbook_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/playbook"
)

func TestATeamMustBeAnExpressionThatGivesText(t *testing.T) {
	for team, want := range map[string]string{
		`desk`:                        `team: '"desk"'`,
		`amount > 500`:                "does not give text",
		`'amuont > 500 ? "a" : "b"'`:  "did you mean amount",
		`'facts.region'`:              "not a declared fact",
		`'amount > 500 ? "senior" :'`: "is not an expression",
	} {
		path := filepath.Join(t.TempDir(), "playbook.yaml")
		if err := os.WriteFile(path, []byte("name: a\ngate: {hard: {amount: {type: money}}}\nteam: "+team), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := playbook.Load(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "playbook.yaml:3") {
			t.Errorf("team: %s gave %v, want %s", team, err, want)
		}
	}
}
