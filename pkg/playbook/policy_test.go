package playbook

import (
	"testing"

	"github.com/gavel/gavel/pkg/evidence"
)

func TestStoredItemsAndAliasesStillOpen(t *testing.T) {
	p, err := Open([]byte(read(t, "testdata/items1.json")))
	if err != nil {
		t.Fatal(err)
	}
	set := evidence.NewSet(p.Corpus(), nil)
	item, _ := set.Find("policy:1.2(a)")
	if len(p.Corpus().Clauses()) != 2 || item.Page != 3 || set.Resolve(item.ID, "").Quote != "(a) tax" || !set.Resolve("policy:terms-p1", "Ask first").Verified {
		t.Errorf("got %+v", p.Corpus().Citable())
	}
}

func TestFilesOfOnePolicyShareNoID(t *testing.T) {
	p := mustLoad(t, "name: x\npolicy: [a.md, b.html]", "a.md", "## Scope\nAll goods count.\n## 3 Fees\n1. Pay the tax.", "b.html", "<h2>Scope</h2><p>Gifts count.<h2>Tax</h2><p>3.1 It is due.")
	set := evidence.NewSet(p.Corpus(), nil)
	for id, quote := range map[string]string{"policy:scope": "All goods", "policy:b/scope": "Gifts count", "policy:3": "Pay the tax", "policy:3.1": "It is due"} {
		if got := set.Resolve(id, quote); !got.Verified {
			t.Errorf("got %+v", got)
		}
	}
}
