package protocol

import (
	"testing"

	"github.com/gavel/gavel/pkg/ledger"
)

func TestRepeats(t *testing.T) {
	const dropped, droppedZH = "The plan does not rule out that the kettle was dropped.", "方案没有排除水壶曾被摔落的可能。"
	for _, tc := range []struct {
		earlier, later string
		want           bool
	}{
		{dropped, "A dropped kettle has still not been ruled out.", true},
		{dropped, "Nothing shows that the buyer did not drop the kettle.", true},
		{"The plan does not say who pays for shipping.", "It remains unclear who will pay the shipping cost.", true},
		{"Clause 4.1 excludes falls, which the plan ignores.", "The exclusion of falls in clause 4.1 is overlooked.", true},
		{droppedZH, "水壶可能被摔落过，方案仍未排除。", true},

		{dropped, "The plan does not rule on the kettle's extended warranty and its start date.", false},
		{"The plan ignores the 30-day limit.", "The plan ignores the shipping cost.", false},
		{"The plan fails to consider stock.", "The plan fails to consider fraud.", false},
		{"The new kettle may be out of stock.", "The new kettle may arrive late.", false},
		{"The plan misreads clause 3.2.", "The plan misreads clause 4.1.", false},
		{"方案没有考虑运费问题。", "方案没有考虑库存问题。", false},
	} {
		earlier := ledger.Objection{Type: "logic", Target: "plan:1", TargetText: "Send the customer a new kettle.", Claim: tc.earlier}
		later := earlier
		later.Claim = tc.later
		if got := repeats(earlier, later, "Must the shop replace the kettle?"); got != tc.want {
			t.Errorf("%q repeats %q: got %v", tc.later, tc.earlier, got)
		}
	}
}
