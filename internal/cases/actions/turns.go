package actions

import (
	"context"
	"slices"
	"strconv"

	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/bus"
)

// oldestEvery is how often a claim goes to the case held longest, while more urgent ones pass it.
const oldestEvery = 10

// isOldestsTurn counts a person's claims that pass the case held longest for priority or a deadline, so that none starves.
func (c *Service) isOldestsTurn(ctx context.Context, queue index.Filter, by string) (turn bool, err error) {
	x, err := c.Index(ctx)
	if err != nil {
		return false, err
	}
	queue.Limit = 1
	var firsts []index.Row
	for _, order := range []index.Order{index.Urgent, index.Oldest} {
		rows, _, err := x.Page(ctx, queue, order, "")
		if err != nil || len(rows) == 0 {
			return false, err
		}
		firsts = append(firsts, rows[0])
	}
	if firsts[0].Urgency() == firsts[1].Urgency() && firsts[0].Due.Equal(firsts[1].Due) {
		return false, nil
	}
	err = c.bus.UpdateMeter(ctx, "v1 passed over by "+by, func(stored []byte) ([]byte, error) {
		passed, _ := strconv.Atoi(string(stored)) // A new meter is empty.
		passed = (passed + 1) % oldestEvery
		turn = passed == 0
		return []byte(strconv.Itoa(passed)), nil
	})
	return turn, err
}

// Waits reports on the playbooks whose steps wait for a daily budget. Teams share a budget, so only a right to a whole playbook sees it.
func (c *Service) Waits(ctx context.Context) ([]bus.Wait, error) {
	waits, err := c.bus.Waits(ctx)
	return slices.DeleteFunc(waits, func(w bus.Wait) bool { return !permitOf(ctx).whole(w.Playbook) }), err
}
