package console

import (
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

const timed = `name: kettle
outcomes: [deny, replace]
question: Must the shop replace the kettle?
gate: {hard: {level: {type: number}, claim_date: {type: date}}}
protocol: direct
prefilter: {enabled: false}
draft: true
priority: level
deadline: {after: 1d, from: claim_date}
`

func hold(bed *testbed.Bed, id, level, date string) ledger.Result {
	c := testbed.Kettle(id)
	c.Facts = map[string]any{"level": level, "claim_date": date}
	return bed.Decide(c)
}

func TestTheQueueGoesByPriorityAndDueTimeAndStarvesNone(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{Playbook: timed})
	hold(bed, "oldest", "5", "2099-02-01")
	hold(bed, "sooner", "5", "2020-01-01")
	hold(bed, "urgent", "1", "2099-03-01")
	r := newReader(t, bed, auth.Tokens{})
	ids := func(address string, holds ...string) (found []string) {
		for _, row := range regexp.MustCompile(`data-row><bdi>(\w+)`).FindAllStringSubmatch(r.ask(address, "", 200, holds...).Body.String(), -1) {
			found = append(found, row[1])
		}
		return found
	}
	if got := fmt.Sprint(ids("/review", "Priority 1", "Overdue by", "2 Mar 2099"), ids("/cases?status=overdue")); got != "[urgent sooner oldest] [sooner]" {
		t.Errorf("the queue and the overdue cases are %s", got)
	}
	ids("/", "1 case overdue")

	r.ask("/case?id=urgent", "do=release&by=ana", 303)
	for claim := 1; claim <= 10; claim++ {
		next, _ := url.Parse(r.ask("/review", "do=claim", 303).Header().Get("Location"))
		if got, want := next.Query().Get("id"), map[bool]string{false: "urgent", true: "oldest"}[claim == 10]; got != want {
			t.Errorf("claim %d took %s, want %s", claim, got, want)
		}
		r.ask(next.String(), "do=release", 303)
	}
}

func TestADeadlineThatPassesDoesNotSpoilAnOpenForm(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{Playbook: timed})
	due := hold(bed, "a", "5", "2099-02-01").Due
	head, err := bed.Bus.Head(bed.Ctx, ledger.Ref{Namespace: ledger.Live, Playbook: "kettle", ID: "a"}.Key())
	if err != nil {
		t.Fatal(err)
	}
	late, _ := protocol.Overdue(bed.Book, head.Record, due.Add(time.Second))
	if _, err := bed.Bus.Append(bed.Ctx, head.Key, head.Seq, late); err != nil {
		t.Fatal(err)
	}
	r := newReader(t, bed, auth.Tokens{})
	r.ask("/case?id=a", "", 200, "The deadline passed")
	for range 2 {
		r.ask("/case?id=a", "do=review&action=override&outcome=replace&reason=Proven&by=ana&seen="+strconv.Itoa(head.N), 303)
	}
	bed.Verify("a")
}

func TestTheOverviewSaysWhyCasesWait(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{Playbook: testbed.Playbook + "budget: {day: {calls: 1}}"})
	bed.Submit(testbed.Kettle("a"))
	bed.Until("the case waits", func() bool { waits, _ := bed.Bus.Waits(bed.Ctx); return len(waits) > 0 })
	newReader(t, bed, auth.Tokens{}).ask("/", "", 200, "kettle has spent its daily budget", "1 step")
}
