package verify

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

// readSideLogs returns the logs of a live case's sample and of its legal holds, by namespace.
func readSideLogs(ctx context.Context, b *bus.Bus, head bus.Entry) (map[string]Log, error) {
	if head.Namespace != ledger.Live {
		return nil, nil
	}
	first, err := b.First(ctx, head)
	if err != nil {
		return nil, err
	}
	holds, _, err := b.LegalHolds(ctx, first)
	if err != nil {
		return nil, err
	}
	var sample bus.Entry
	if head.Sampled != "" {
		if sample, err = b.Head(ctx, head.SampleRef().Key()); err != nil && !errors.Is(err, bus.ErrNotFound) {
			return nil, err
		}
	}
	logs := map[string]Log{}
	for _, side := range []bus.Entry{sample, holds} {
		if side.Seq == 0 {
			continue
		}
		if logs[side.Namespace], err = readLog(ctx, b, side); err != nil {
			return nil, err
		}
	}
	return logs, nil
}

// verifySideLogs replays each, and checks that a sample is of this verdict and was compared with it.
func (v *verifier) verifySideLogs(logs map[string]Log) {
	for _, namespace := range slices.Sorted(maps.Keys(logs)) {
		side := &verifier{book: v.book, Report: Report{Replayed: true}}
		if records := logs[namespace].Records; len(records) > 0 && side.readRecords(records) {
			side.checkChain()
			side.replay()
			if sample := side.records[len(side.records)-1].Ledger.Sample; sample != nil && !v.wasSampled(*sample) {
				side.find(len(records)-1, "it is not a sample of this verdict")
			}
		}
		v.Replayed, v.Records = v.Replayed && side.Replayed, v.Records+len(side.records)
		for _, finding := range side.Findings {
			v.find(-1, "in the log %s, step %d: %s", namespace, finding.Step, finding.Problem)
		}
	}
}

func (v *verifier) wasSampled(sample ledger.SampleState) bool {
	verdict := v.records[len(v.records)-1]
	if sample.Hash != verdict.Hash || verdict.Ledger.Verdict == nil {
		return false
	}
	return sample.Comparison == nil || difference(sample.Comparison.Released, protocol.ReleasedIn(v.book, verdict)) == ""
}

// Count is the number of records, with those of the children and the side logs.
func (f File) Count() int { return f.Log.Count() + Log{Children: f.Side}.Count() }
