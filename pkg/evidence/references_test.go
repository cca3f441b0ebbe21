package evidence

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gavel/gavel/internal/text/words"
)

func TestReferencesAreThoseOfTheWholeText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"clause", "section", "article", "policy", "§", "sub", "sub-", "s", " ", " ", " ", "no.", "#", ":", "3", "3.2", "4a", "b", ",", "x", "é", "and", "第", "五",
	})
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			text := words.Fold(strings.Join(rapid.SliceOfN(pieces, 0, 20).Draw(t, "pieces"), ""))
			if got, want := findReferences(text), referencePattern.FindAllStringSubmatchIndex(text, -1); !reflect.DeepEqual(got, want) {
				t.Fatalf("%q: got %v, want %v", text, got, want)
			}
		}
	})
}
