package client_test

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/store/server"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

func TestOnlyAVerdictInForceCanBeSuperseded(t *testing.T) {
	bed := start(t, plain, nil)
	bed.Decide(bare("first"))
	bed.Decide(ledger.Case{ID: "blocked"})
	bed.Decide(ledger.Case{ID: "cancelled", Supersedes: "first"})
	must(bed.Client.Cancel(bed.Ctx, "kettle", "cancelled", ledger.Act{}))
	same(t, "after a cancelled successor", bed.Await("first").SupersededBy, "")
	_, err := bed.Client.Submit(bed.Ctx, superseding("blocked", "first"))
	wantRefusal(t, err, client.ErrConflict, "other content")

	bed.Decide(superseding("second", "first"))
	for earlier, cause := range map[string]string{"nobody": "no such case", "blocked": "is needs_info", "third": "no such case", "first": `"second" has superseded`} {
		_, err := bed.Client.Submit(bed.Ctx, superseding("third", earlier))
		wantRefusal(t, err, client.ErrRejected, cause)
	}
	same(t, "the successor again", must(bed.Client.Submit(bed.Ctx, superseding("second", "first"))).Existing, true)
	same(t, "Get", must(bed.Client.Get(bed.Ctx, "kettle", "first")).SupersededBy, "second")
	same(t, "Await", bed.Await("first").SupersededBy, "second")
	same(t, "ResultOf", must(bed.Client.ResultOf(bed.Ctx, bed.Records("first"), "first")).SupersededBy, "second")
	bed.Verify("first")
}

func TestOfRacingSuccessorsOneIsAccepted(t *testing.T) {
	bed := start(t, plain, nil)
	rivals := []*client.Client{bed.Client, client.New(bed.Connect()), client.New(bed.Connect())}
	for _, id := range []string{"a", "b", "c", "d"} {
		bed.Decide(bare(id))
		refusals := make([]error, len(rivals))
		var racing sync.WaitGroup
		for i, rival := range rivals {
			racing.Go(func() { _, refusals[i] = rival.Submit(bed.Ctx, superseding(fmt.Sprint(id, i), id)) })
		}
		racing.Wait()
		winner := bed.Await(id).SupersededBy
		for i, err := range refusals {
			if fmt.Sprint(id, i) == winner {
				same(t, "the winner's error", err, nil)
			} else {
				wantRefusal(t, err, client.ErrRejected, fmt.Sprintf("%q has superseded", winner))
			}
		}
	}
}

func TestSuccessorsStoredWithNoPointerAreFoundWhenABackupIsRestored(t *testing.T) {
	bed := start(t, plain, nil)
	bed.Decide(bare("first"))
	second := must(protocol.Open(bed.Book, ledger.Live, superseding("second", "first"), bed.Ledger("first").Submitted))
	must(0, bed.Bus.Open(bed.Ctx, second.Key(), second))

	var backup bytes.Buffer
	must(bed.Bus.Backup(bed.Ctx, &backup))
	dir := must(server.OpenDir(t.TempDir(), zerolog.Nop()))
	defer dir.Close()
	must(dir.Restore(bed.Ctx, bus.Options{}, &backup))
	restored := client.New(must(dir.Connect(bed.Ctx, bus.Options{})))
	defer restored.Close()
	same(t, "successor", must(restored.Get(bed.Ctx, "kettle", "first")).SupersededBy, "second")
}

func TestReviewersFindingOutlastsARecall(t *testing.T) {
	bed := start(t, ruled, nil)
	same(t, "unproven", bed.Decide(bare("k")).Status, ledger.NeedsReview)
	same(t, "found", review(bed, "k", ledger.Resolution{Action: ledger.Find, Findings: object{"fell": true}}).Outcome, "deny")

	bed.Load(ruled+"goal: Be fair.", nil)
	again := bed.Decide(superseding("again", "k"))
	same(t, "the successor", []any{again.Outcome, again.Findings["fell"].Reviewer}, []any{"deny", "desk"})
	bed.Verify("again")

	bed.Load(strings.Replace(ruled, "Did it fall?", "Was it dropped on purpose?", 1), nil)
	reworded := bed.Decide(superseding("reworded", "again"))
	same(t, "another question", []any{reworded.Status, strings.Contains(reworded.Questions[0].Doubt, "since desk")}, []any{ledger.NeedsReview, true})
}
