package inorder

import (
	"slices"
	"sync"
	"testing"
)

func TestWorkKeepsItsOrderWithinAKeyOnly(t *testing.T) {
	var line Line
	var order []int
	var places []func()
	for i := range 50 {
		places = append(places, line.Join("a", func() { order = append(order, i) }))
	}
	// This would never return if it waited for the other key, none of whose work has begun.
	line.Join("b", func() {})()

	var running sync.WaitGroup
	for _, place := range slices.Backward(places) {
		running.Go(place)
	}
	running.Wait()
	if len(order) != len(places) || !slices.IsSorted(order) {
		t.Errorf("the work ran in the order %v", order)
	}
	if len(line.last) != 0 {
		t.Errorf("%d finished keys are still kept", len(line.last))
	}
}
