//go:build linux

package main

import (
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
)

// checkChildren checks every case that c opened, at any depth, takes them out of all, and counts them.
func (c caseCheck) checkChildren(all map[string]*history) (count int) {
	end := c.last().Ledger.Status
	for _, key := range c.last().Ledger.Kin {
		child := caseCheck{trial: c.trial, history: all[key], found: c.found, database: c.database}
		if delete(all, key); child.history == nil || len(child.records) == 0 {
			c.fail(lost, "its child %s has no record", key)
			continue
		}
		child.checkChain()
		child.checkEvents()
		switch status := child.last().Ledger.Status; {
		case child.count(ledger.Decided) > 1:
			c.fail(twoVerdicts, "its child %s is decided twice", key)
		case status == ledger.Running:
			c.fail(lost, "its child %s is still running", key)
		case end == ledger.Erased && status != ledger.Erased:
			c.fail(notErased, "its child %s is %s", key, status)
		case end.Final() && !status.Final():
			c.fail(wrongEnd, "it is %s, and its child %s is %s", end, key, status)
		case status == ledger.Erased:
			child.checkErasure("")
		default:
			child.checkArchive()
		}
		count += 1 + child.checkChildren(all)
	}
	c.checkStages()
	return count
}

// checkStages finds a stage that was opened again after it had been decided.
func (c caseCheck) checkStages() {
	var decided []string
	for _, record := range c.records {
		for _, stage := range record.Ledger.Children {
			if record.Ledger.Route != "pipeline" {
				return
			}
			if stage.Status == ledger.Decided {
				decided = append(decided, stage.Name)
			} else if slices.Contains(decided, stage.Name) {
				c.fail(wrongEnd, "the stage %s was repeated", stage.Name)
			}
		}
	}
}
