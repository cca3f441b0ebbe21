package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// post returns the result that a server confirmed, if it did.
func post(ctx context.Context, address, body string) (result ledger.Result, confirmed bool) {
	response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(body))))
	if err != nil {
		return result, false
	}
	defer func() { _ = response.Body.Close() }()
	return result, response.StatusCode == http.StatusOK && json.NewDecoder(response.Body).Decode(&result) == nil
}

func TestChainsLegalHoldsAndDeadlinesOutlastKills(t *testing.T) {
	const each = 4
	d := newDesk(t)
	ctx, cancel := context.WithTimeout(t.Context(), longEnough)
	defer cancel()
	until := func(what string, done func() bool) {
		t.Helper()
		for ; !done(); time.Sleep(20 * time.Millisecond) {
			if ctx.Err() != nil {
				t.Fatalf("it never happened that %s", what)
			}
		}
	}
	d.write("kettle.yaml", testbed.Fees)
	brief := d.write("brief.yaml", strings.Replace(testbed.Fees, "name: fees", "name: brief", 1)+"retention: {after: 1s}\ndeadline: {after: 1s}\n")
	url := d.serve("--roles", "none", "--playbook", brief).natsURL()
	b := must(bus.Connect(ctx, url, bus.Options{}))
	defer b.Close()
	c, counsel := client.New(b), ledger.Act{By: "ana", Reason: "Claim 26/114."}

	var servers [2]*process
	var bases [2]atomic.Value
	restart := func(i int) {
		if servers[i] != nil {
			servers[i].signal(syscall.SIGKILL)
			servers[i].wait()
		}
		// With the lease on sweeps gone, the new process does them at once, and so may another.
		must(0, b.UpdateMeter(ctx, "due", func([]byte) ([]byte, error) { return nil, nil }))
		servers[i] = d.serve("--nats", url, "--rate-limit", "0")
		servers[i].says("serving")
		bases[i].Store(servers[i].says(`listening listen=(\S+)`))
	}
	restart(0)
	restart(1)

	decide := func(playbook, id string, daysLate int) {
		submitted := testbed.Fee(id, daysLate)
		submitted.Playbook = playbook
		must(c.Submit(ctx, submitted))
		must(c.Await(ctx, playbook, id))
	}
	for i := range each {
		decide("fees", fmt.Sprint("chain", i), 1)
		decide("brief", fmt.Sprint("open", i), 200)
		decide("brief", fmt.Sprint("held", i), 200)
		must(c.PlaceLegalHold(ctx, "brief", fmt.Sprint("held", i), counsel))
		must(c.Cancel(ctx, "brief", fmt.Sprint("held", i), counsel))
		decide("brief", fmt.Sprint("plain", i), 1)
	}

	// Two people work on each chain, each through another process, for as long as the kills go on.
	var confirmed sync.Map
	var acts atomic.Int64
	var people sync.WaitGroup
	working, stop := context.WithCancel(ctx)
	for i := range 2 * each {
		people.Go(func() {
			for n := 0; working.Err() == nil; n++ {
				send := func(act, id, more string) (ledger.Result, bool) {
					body := fmt.Sprintf(`{"by": "%s-%d-%d", "reason": "Wrong."%s}`, act, i, n, more)
					return post(ctx, fmt.Sprintf("%s/v1/case/%s?playbook=fees&id=%s", bases[i%2].Load(), act, id), body)
				}
				act, more := "correct", fmt.Sprintf(`, "outcome": "waive", "outputs": {"amount": "%d.%d1"}`, n, i)
				if n%2 == 0 {
					act, more = "appeal", fmt.Sprintf(`, "evidence": [{"id": "note", "text": "Letter %d of %d."}]`, n, i)
				}
				if result, ok := send(act, fmt.Sprint("chain", i/2), more); ok {
					confirmed.Store(result.ID, true)
					acts.Add(1)
				}
				// An appeal against a person's verdict waits for another.
				if head, err := c.Get(ctx, "fees", fmt.Sprint("chain", i/2)); err == nil && head.InForce != nil {
					if last, err := c.Get(ctx, "fees", head.InForce.ID); err == nil && last.SupersededBy != "" {
						send("review", last.SupersededBy, `, "action": "uphold"`)
					}
				}
				time.Sleep(30 * time.Millisecond)
			}
		})
	}
	for round := range 3 {
		began, before := time.Now(), acts.Load()
		until("more was stored", func() bool { return acts.Load() >= before+2 && time.Since(began) > 500*time.Millisecond })
		restart(round % 2)
	}
	stop()
	people.Wait()

	want := map[string]int{}
	inForce := map[string]decimal.Decimal{}
	for i := range each {
		for id := fmt.Sprint("chain", i); id != ""; {
			result := must(c.Await(ctx, "fees", id))
			if result.Status == ledger.NeedsReview {
				must(c.Review(ctx, "fees", id, ledger.Resolution{Action: ledger.Uphold, By: "last", Reason: "Right."}))
			}
			result = must(c.Get(ctx, "fees", id))
			confirmed.Delete(id)
			want["verdict "+id], inForce[fmt.Sprint("chain", i)] = 1, decimal.RequireFromString(fmt.Sprint(result.Outputs["amount"]))
			id = result.SupersededBy
		}
		want[fmt.Sprint("overdue open", i)] = 1
	}
	want["erased "] = each
	confirmed.Range(func(id, _ any) bool { t.Errorf("%s was confirmed, and is in no chain", id); return true })

	got, settled := map[string]int{}, map[string]decimal.Decimal{}
	complete := errors.New("complete")
	var ending sync.Once
	count := func(event client.Event) error {
		var body ledger.Result
		must(0, json.Unmarshal(event.Body, &body))
		switch first, _, _ := strings.Cut(body.ID, "~"); {
		case event.Type == ledger.EventVerdict && event.Playbook == "fees":
			settled[first] = settled[first].Add(decimal.RequireFromString(body.Change["amount"].String()))
			fallthrough
		case event.Type == ledger.EventErased, event.Type == ledger.EventOverdue && strings.HasPrefix(body.ID, "open"):
			got[string(event.Type)+" "+body.ID]++
		}
		for name, times := range want {
			if got[name] < times {
				return nil
			}
		}
		// A last case marks the end, so that a repeat which is stored by now is read too.
		if ending.Do(func() { decide("fees", "end", 200) }); event.Type == ledger.EventReview && body.ID == "end" {
			return complete
		}
		return nil
	}
	if err := c.Subscribe(ctx, client.Subscription{From: 1}, count); !errors.Is(err, complete) {
		t.Errorf("the events ended with %v", err)
	}
	same(t, "the events", got, want)
	same(t, "the sums of the changes", settled, inForce)
	for i := range each {
		for prefix, status := range map[string]ledger.Status{"open": ledger.NeedsReview, "held": ledger.Cancelled, "plain": ledger.Erased} {
			same(t, prefix, must(c.Get(ctx, "brief", fmt.Sprint(prefix, i))).Status, status)
		}
	}
	t.Logf("%d appeals and corrections", acts.Load())
}
