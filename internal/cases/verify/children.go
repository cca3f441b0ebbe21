package verify

import (
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

// opener is the record that opened a child, with the parent's body at that time.
type opener struct {
	record    ledger.Record
	body      ledger.Case
	namespace string
}

// verifyChildren verifies each child that the parent heard from, and that it said what the parent's records say it did.
func (v *verifier) verifyChildren(children map[string]Log) {
	verified := map[string]*verifier{}
	for n, record := range v.records {
		report := record.Turn.Report
		// A child that could not be opened has no record, and holds the case.
		if report == nil || report.Hash == "" && report.Status == ledger.Failed {
			continue
		}
		if verified[report.Namespace] == nil {
			verified[report.Namespace] = v.verifyChild(n, *report, children[report.Namespace])
		}
		switch records := verified[report.Namespace].records; {
		case report.N >= len(records):
			v.find(n, "the file lacks the record of %s that it reports", report.Name)
		case records[report.N].Hash != report.Hash:
			v.find(n, "the record of %s has changed since it was reported", report.Name)
		case records[report.N].Ledger.Parent == nil, !tells(records[report.N], *report):
			v.find(n, "it is not what the record of %s says", report.Name)
		}
	}
}

func tells(record ledger.Record, report ledger.Child) bool {
	whole := protocol.ReportOf(record)
	if report.WorkedMS == 0 {
		whole.WorkedMS = 0 // Earlier revisions did not report it.
	}
	return difference(whole, report) == "" || report.Status == ledger.Failed && report.Verdict == nil && difference(whole.Usage, report.Usage) == ""
}

func (v *verifier) verifyChild(n int, report ledger.Child, log Log) *verifier {
	child := &verifier{book: v.book, texts: v.texts, Report: Report{Replayed: true}}
	opening := slices.IndexFunc(v.records, func(r ledger.Record) bool {
		return slices.Contains(r.Errands, ledger.Errand{Do: ledger.StepSubmit, Namespace: report.Namespace})
	})
	if opening < 0 || len(log.Records) == 0 || v.records[min(opening, v.records[opening].Ledger.Body)].Case == nil {
		return child
	}
	child.opener = &opener{v.records[opening], *v.records[min(opening, v.records[opening].Ledger.Body)].Case, report.Namespace}
	if child.readRecords(log.Records) {
		child.checkChain()
		child.replay()
		child.verifyChildren(log.Children)
	}
	v.Replayed = v.Replayed && child.Replayed
	v.Records, v.Citations = v.Records+child.Records+len(log.Records), v.Citations+child.Citations
	for _, finding := range child.Findings {
		v.find(n, "in %s, step %d: %s", report.Name, finding.Step, finding.Problem)
	}
	return child
}
