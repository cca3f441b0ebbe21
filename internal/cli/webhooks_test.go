package cli

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/spf13/pflag"

	"github.com/gavel/gavel/internal/serve/webhook"
)

const webhookSecret = "whsec_dHdlbnR5LWZvdXIgYnl0ZXMgb3IgbW9yZSwgZm9yIHRlc3Rz" //nolint:gosec // made up for tests

// receiverUntil waits until `gavel webhooks` shows its one receiver in a state.
func (d *desk) receiverUntil(state string) webhookLine {
	d.Helper()
	for deadline := time.Now().Add(longEnough); ; time.Sleep(20 * time.Millisecond) {
		shown := d.gavel("webhooks", "--json").exits(0)
		if line := lines[webhookLine](shown)[0]; line.State == state {
			return line
		}
		shown.check(time.Now().Before(deadline), "the receiver never became", state)
	}
}

func TestTheFileOfReceiversIsReadBeforeTheCommandRuns(t *testing.T) {
	t.Setenv("SHOP_SECRET", webhookSecret)
	d := &desk{T: t, dir: t.TempDir()}
	read := func(text string) (receivers int, err error) {
		var flags webhookFlags
		cmd := &cobra.Command{SilenceUsage: true, SilenceErrors: true, Run: func(*cobra.Command, []string) { receivers = len(flags.receivers) }}
		flags.register(cmd)
		cmd.SetArgs([]string{"--webhooks", d.write("hooks.yaml", text)})
		err = cmd.Execute()
		return receivers, err
	}
	const fromNotepad = "\uFEFFwebhooks:\r\n  - name: shop\r\n    url: http://127.0.0.1/\r\n    secret_env: SHOP_SECRET\r\n"
	same(t, "receivers", must(read(fromNotepad)), 1)
	_, err := read(fromNotepad + strings.Repeat("#", webhook.MaxFileBytes))
	same(t, "a file past the limit is refused", err != nil && strings.Contains(err.Error(), "over the limit"), true)
}

func TestAnOperatorSeesAndMendsAReceiver(t *testing.T) {
	d := newDesk(t)
	var status, requests atomic.Int32
	status.Store(http.StatusUnauthorized)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(int(status.Load()))
		if status.Load() == http.StatusOK {
			requests.Add(1)
		}
	}))
	defer receiver.Close()
	d.decide(d.cases("blocked1")).exits(0)
	d.gavel("webhooks").exits(0).says("no receivers")

	a := &app{stderr: io.Discard}
	a.store.register(pflag.NewFlagSet("", pflag.PanicOnError))
	a.store.data = d.data
	s := must(a.open(t.Context(), access{}))
	defer s.close()
	flags := webhookFlags{receivers: must(webhook.Parse("hooks.yaml",
		"webhooks: [{name: shop, secret_env: S, url: '"+receiver.URL+"'}]", func(string) string { return webhookSecret }))}
	stop := must(flags.start(context.Background(), a, s, 0))
	defer stop()

	d.decide(d.cases("blocked2")).exits(0)
	same(t, "the oldest event", d.receiverUntil("failing").OldestSeq, 2)
	d.gavel("webhooks").exits(0).prints("shop  failing", "1 event undelivered, from event 2", "401 Unauthorized")
	d.gavel("webhooks", "pause", "shop").exits(0)
	d.receiverUntil("paused")
	d.gavel("webhooks", "move", "shop", "1").exits(2).says("began at event 2")
	d.gavel("webhooks", "move", "shop", "4").exits(2).says("the next will be 3")
	d.gavel("webhooks", "move", "shop", "3").exits(0)
	status.Store(http.StatusOK)
	d.gavel("webhooks", "resume", "shop").exits(0)
	d.receiverUntil("current")
	same(t, "requests after giving up", requests.Load(), 0)

	d.gavel("webhooks", "move", "shop", "2").exits(0)
	d.receiverUntil("current")
	same(t, "requests after a replay", requests.Load(), 1)

	stop()
	d.decide(d.cases("blocked3")).exits(0)
	same(t, "events with no sender", d.receiverUntil("unserved").Undelivered, 1)
	same(t, "completion", d.offers("webhooks", "remove", ""), "shop :36")
	d.gavel("watch", "--durable", "webhook-shop").exits(2).says("kept for webhooks")
	d.gavel("webhooks", "remove", "shop").exits(0)
	d.gavel("webhooks", "resume", "shop").exits(2).says("not found")
	d.gavel("webhooks", "resum").exits(2).says("unknown command")
}
