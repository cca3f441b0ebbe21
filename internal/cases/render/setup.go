package render

import (
	"fmt"
	"strings"

	"github.com/gavel/gavel/internal/cli/doctor"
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
	return joinSet(", ", count(summary.Records, "record"), count(summary.Events, "event"), Count(summary.Playbooks, "playbook"),
		either(summary.Submissions > 0, count(summary.Submissions, "waiting submission"), ""))
}

// Finding sets out one of the doctor's findings, with what to do below it.
func Finding(finding doctor.Finding) string {
	level := string(finding.Level)
	if finding.Level == doctor.Fault {
		level = strings.ToUpper(level)
	}
	lead := column(level, len(doctor.Warning)) + column(finding.Check, len("playbook"))
	return lead + strings.ReplaceAll(Safe(joinSet("\n", finding.Message, finding.Fix)), "\n", "\n"+strings.Repeat(" ", len(lead))) + "\n"
}
