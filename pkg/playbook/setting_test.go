package playbook

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSettingsAndOddSpacesAreChecked(t *testing.T) {
	for yaml, want := range map[string]string{
		"gate: {derived: {a: 1\u00a0+ 2}}":    "a no-break space (U+00A0)",
		"currency: euro":                      ":2: currency: it must be an ISO 4217 code",
		"timezone: Local":                     ":2: timezone: it must be an IANA name",
		"show: [age]":                         "is not a derived value",
		"goal:\u00a0Be fair":                  ":2: this line has a no-break space (U+00A0)",
		"mask:\n  -\u00a0phone":               ":3: this line has a no-break space",
		"outputs: {a: {type:\u3000money}}":    "an ideographic space (U+3000)",
		"goal: |\n  Note:\u00a0be fair":       "",
		"goal: Pay 5\u00a0€ # a:\u00a0b":      "",
		"timezone: Asia/Tokyo\ncurrency: JPY": "",
	} {
		path := filepath.Join(t.TempDir(), "p.yaml")
		if err := os.WriteFile(path, []byte("name: p\n"+yaml), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v; want %q", yaml, err, want)
		}
	}
}
