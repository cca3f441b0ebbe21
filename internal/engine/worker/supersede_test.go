package worker_test

import (
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
)

func TestSupersedingCaseIsHeardAsOfTheOriginal(t *testing.T) {
	bed := start(t, testbed.Playbook, nil)
	bed.Decide(testbed.Kettle("first"))
	for _, ids := range [][2]string{{"second", "first"}, {"third", "second"}} {
		heir := testbed.Kettle(ids[0])
		heir.Supersedes = ids[1]
		equal(t, "supersedes", bed.Decide(heir).Supersedes, ids[1])
		equal(t, "its today", bed.Ledger(heir.ID).AsOf(), bed.Ledger("first").Submitted)
		bed.Verify(heir.ID)
	}
}
