package worker_test

import (
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

func waitingSteps(t *testing.T, bed *testbed.Bed) (steps int) {
	t.Helper()
	waits, err := bed.Bus.Waits(bed.Ctx)
	if err != nil {
		t.Fatal(err)
	}
	for _, wait := range waits {
		steps += wait.Tasks
	}
	return steps
}

func TestAStepTooLargeForAWholeDayIsHeld(t *testing.T) {
	bed := start(t, testbed.Playbook+"budget: {day: {tokens: 10}}", nil)
	wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.NeedsReview, "whole daily budget")
	equal(t, "steps that wait", waitingSteps(t, bed), 0)
}
