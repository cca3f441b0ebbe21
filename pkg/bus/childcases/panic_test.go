package childcases_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/dev/memlog"
	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/roles"
)

// buggy panics at the first write whose subject holds some text.
type buggy struct {
	*memlog.Log
	at     string
	panics atomic.Int32
}

func (b *buggy) Append(ctx context.Context, stream string, msg *bus.Message, filter string, after uint64) (uint64, error) {
	if strings.Contains(msg.Subject, b.at) && b.panics.Add(1) == 1 {
		panic("a bug")
	}
	return b.Log.Append(ctx, stream, msg, filter, after)
}

func TestAPanicInTheOutboxLeavesNoCaseWaiting(t *testing.T) {
	const ensemble = testbed.Playbook + "protocol: ensemble\nensemble: {size: 2, protocol: direct}"
	ref := ledger.Ref{Namespace: ledger.Live, Playbook: "kettle", ID: "k"}
	for name, c := range map[string]struct {
		playbook, at string
		status       ledger.Status
		reason       string
	}{
		"opening a child":  {ensemble, ref.In("live/run-2").Key() + ".0.", ledger.NeedsReview, "run-2 failed: internal error"},
		"a child's report": {ensemble, ref.Key() + ".3.converge.", ledger.NeedsReview, "failed: internal error"},
		"opening a shadow": {testbed.Routed + "prefilter: {shadow: 1}", ref.In(ledger.Shadow).Key() + ".0.", ledger.Decided, ""},
	} {
		t.Run(name, func(t *testing.T) {
			book := testbed.LoadPlaybook(t, c.playbook, nil)
			synctest.Test(t, func(t *testing.T) {
				broker := &buggy{Log: memlog.New(), at: c.at}
				b := bus.On(broker, name, zerolog.Nop())
				ctx, stop := context.WithTimeout(t.Context(), time.Second)
				defer stop()
				if _, err := playbooks.New(b).Add(ctx, book, true); err != nil {
					t.Fatal(err)
				}
				if _, err := client.New(b).Submit(ctx, testbed.Kettle(ref.ID)); err != nil {
					t.Fatal(err)
				}
				lowRisk := sim.Server{Script: func(call *sim.Call) {
					if call.Asks("risk") {
						call.Answer["risk"] = "low"
					}
				}}
				worker.Run(ctx, b, worker.Options{
					Roles: ledger.Roles(), Concurrency: 1, Runner: roles.Runner{Client: sim.InProcess(lowRisk), Default: model.Config{URL: sim.Nowhere, Model: "sim"}},
				})
				result, err := client.New(b).Get(t.Context(), ref.Playbook, ref.ID)
				if err != nil || result.Status != c.status || !strings.Contains(strings.Join(result.Reasons, "; "), c.reason) || broker.panics.Load() == 0 {
					t.Errorf("after %d panics: %s %q, %v", broker.panics.Load(), result.Status, result.Reasons, err)
				}
			})
		})
	}
}
