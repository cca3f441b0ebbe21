package render

import (
	"fmt"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/playbook"
)

// Playbook names a playbook's version, and says what it holds.
func Playbook(book *playbook.Playbook) string {
	return fmt.Sprintf("%s at version %.12s, protocol %s, %s", book.Name, book.Version(), book.Protocol, Count(len(book.Corpus().Clauses()), "policy clause"))
}

// Backup says what a backup holds.
func Backup(summary bus.BackupSummary) string {
	count := func(n uint64, noun string) string { return Count(int(n), noun) } //nolint:gosec // a count of messages
	return joinSet(", ", count(summary.Records, "record"), either(summary.Archived > 0, count(summary.Archived, "archived case"), ""), count(summary.Events, "event"), Count(summary.Playbooks, "playbook"),
		either(summary.Submissions > 0, count(summary.Submissions, "waiting submission"), ""))
}
