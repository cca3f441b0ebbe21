package cli

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"syscall"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/gavel/gavel/pkg/ledger"
)

func TestServeSendsWhatAReceiverMissedAfterAKill(t *testing.T) {
	d := newDesk(t)
	var up atomic.Bool
	verdicts := make(chan ledger.Result, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var payload struct{ Data ledger.Result }
		if err := errors.Join(must(standardwebhooks.NewWebhook(webhookSecret)).Verify(body, r.Header), json.Unmarshal(body, &payload)); err != nil {
			t.Error(err)
		}
		if !up.Load() {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		verdicts <- payload.Data
	}))
	defer receiver.Close()
	file := d.write("hooks.yaml", "webhooks:\n  - {name: shop, url: '"+receiver.URL+"/hunter22', secret_env: SHOP_SECRET, events: [verdict]}\n")
	args := d.working("serve", "--webhooks", file, "--listen", "off", "--nats-listen", "127.0.0.1:0")
	d.start(args...).wait().exits(2).says("SHOP_SECRET")
	d.wantNoDataDirectory()

	args = append([]string{"SHOP_SECRET=" + webhookSecret}, args...)
	first := d.start(args...)
	first.natsURL()
	d.gavel("submit", d.cases("a")).exits(0)
	d.receiverUntil("failing")
	first.signal(syscall.SIGKILL)
	first.wait().says("500 Internal Server Error").omits("hunter22", webhookSecret)

	up.Store(true)
	second := d.start(args...)
	same(t, "the case", receive(t, verdicts).ID, "a")
	d.receiverUntil("current")
	second.signal(syscall.SIGTERM)
	second.wait().exits(0)
}
