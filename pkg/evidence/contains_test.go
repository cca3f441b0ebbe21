package evidence

import "testing"

func TestContains(t *testing.T) {
	set := kettle().With(
		Source{ID: "policy:6", Text: "Fees\n6 Pay 1 500 euros ~~or less~~."},
		Source{ID: "evidence:chat", Text: "Call Li Na on 555 0100. "}, Source{ID: "evidence:chat#2", Text: "She is at the café."},
	)
	for _, c := range []struct {
		source, quote string
		want          bool
	}{
		{"policy:6", "Fees", true},
		{"policy:6", "500 EUROS", true},
		{"policy:6", "or less", true},
		{"policy:6", "Fees 6 Pay 1…", true},
		{"policy:6", "600 euros", false},
		{"policy:6", "euros Pay", false},
		{"policy:6", "…", false},
		{"policy:7", "Fees", false},
		{"fact:buyer.full_name", `Full name: "Li Na"`, true},
		{"fact:amount", "amount = 60", false},
		{"fact:amount", "refund: 59.9", false},
		{"evidence:chat", "Call [masked] on [masked]. She", true},
		{"evidence:chat", "Call [masked] on [masked…", true},
		{"evidence:chat", "on [masked] Call", false},
		{"evidence:chat#2", "[masked]. She is", true},
		{"evidence:chat#2", "He was", false},
		{"evidence:blank", "[masked]", false},
	} {
		if got := set.Contains(c.source, c.quote); got != c.want {
			t.Errorf("%s %q: got %v", c.source, c.quote, got)
		}
	}
}
