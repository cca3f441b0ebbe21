package ledger_test

import (
	"testing"

	"github.com/gavel/gavel/pkg/ledger"
)

func TestOnePersonHasManySpellings(t *testing.T) {
	people := [][]string{
		{"ana", "ANA", " Ana ", "a n a", "ａｎａ", "an\u200ba", "\ufeffana", "a\u00adna", "ana\ufe0f", "an\u2060a\u3164", "ana\u2800", "\u202eana", "𝐚𝐧𝐚", "a\u034fna", "ana\U000e0041"},
		{"José", "Jose\u0301", "JOSÉ", "Jose\u200d\u0301"},
		{"Jose"},
		{"Strauß", "STRAUSS"},
		{"Işık", "IŞIK", "İşik"},
		{"王 芳", "王芳", "王\u3000芳"},
		{"anna"},
	}
	for i, spellings := range people {
		for j, others := range people {
			for _, name := range spellings {
				if got := ledger.SamePerson(name, others[0]); got != (i == j) {
					t.Errorf("%+q and %+q: the same is %v", name, others[0], got)
				}
			}
		}
	}
	for _, nobody := range []string{"", " ", "\u200b", "\u3164\u2800"} {
		if ledger.CheckPerson(nobody) == nil || ledger.SamePerson(nobody, nobody) {
			t.Errorf("%+q passes for a name", nobody)
		}
	}
}
