package client_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/dev/memlog"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

// stalling is a process whose records take a minute to reach the log.
type stalling struct{ *memlog.Log }

func (s stalling) Append(ctx context.Context, stream string, msg *bus.Message, filter string, after uint64) (uint64, error) {
	if strings.HasPrefix(msg.Subject, "gavel.log.") {
		time.Sleep(time.Minute)
	}
	return s.Log.Append(ctx, stream, msg, filter, after)
}

func TestASuccessorThatStallsPastItsLeaseIsNeverStored(t *testing.T) {
	book := testbed.LoadPlaybook(t, testbed.Playbook, nil)
	synctest.Test(t, func(t *testing.T) {
		log, ctx := memlog.New(), t.Context()
		slow, quick := bus.On(stalling{log}, t.Name(), zerolog.Nop()), bus.On(log, t.Name(), zerolog.Nop())
		first := func(id string) ledger.Record {
			return must(protocol.Open(book, ledger.Live, superseding(id, "verdict"), time.Now()))
		}
		stalled := make(chan error)
		go func() { stalled <- slow.OpenSuccessor(ctx, first("slow")) }()
		time.Sleep(30 * time.Second)
		same(t, "the rival's error", quick.OpenSuccessor(ctx, first("quick")), nil)
		same(t, "the late write is refused", errors.Is(<-stalled, bus.ErrConflict), true)
	})
}

func TestAnUnnamedCaseGetsOnePlaybookWhileTheStoreGainsASecond(t *testing.T) {
	b, ctx := bus.On(memlog.New(), t.Name(), zerolog.Nop()), t.Context()
	add := func(name string) {
		must(playbooks.New(b).Add(ctx, testbed.LoadPlaybook(t, strings.Replace(testbed.Playbook, "kettle", name, 1), nil), true))
	}
	add("old")
	same(t, "a playbook that is not stored", must(client.New(b).PlaybookFor(ctx, testbed.Kettle("k"), "misspelt")), "misspelt")
	same(t, "the first copy's", must(client.New(b).PlaybookFor(ctx, testbed.Kettle("k"), "")), "old")
	add("new")
	same(t, "the second copy's, before the first is stored", must(client.New(b).PlaybookFor(ctx, testbed.Kettle("k"), "new")), "old")
	same(t, "another case's", must(client.New(b).PlaybookFor(ctx, testbed.Kettle("other"), "new")), "new")
}
