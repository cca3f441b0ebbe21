package testbed

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"

	"github.com/gavel/gavel/internal/cases/verify"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// Playbook debates every case. Append top-level keys to it, such as "budget: {…}\n".
const Playbook = Routed + "prefilter: {enabled: false}\n"

// Routed is Playbook with the default prefilter.
const Routed = `name: kettle
question: Must the shop replace the kettle?
outcomes: [deny, replace]
policy: [policy.md]
gate:
  hard:
    order_id: {type: string}
`

// Policy has the clauses policy:3.2 and policy:4.1.
const Policy = `3.2 A product that fails within 30 days of delivery is replaced free of charge.

4.1 Damage from a fall is excluded from cover.
`

// Kettle is a case that passes the playbook's gate. The right outcome is
// replace; the simulator, left alone, says deny.
func Kettle(id string) ledger.Case {
	return ledger.Case{
		ID:       id,
		Facts:    map[string]any{"order_id": "A-7", "failed_on_day": json.Number("20"), "amount": json.Number("59.9")},
		Evidence: []ledger.Evidence{{ID: "inspection", Text: "The heating element has failed. There is no sign of a fall."}},
	}
}

// Submit stores cases, under Book where they name no playbook.
func (b *Bed) Submit(cases ...ledger.Case) {
	b.t.Helper()
	for _, c := range cases {
		if c.Playbook == "" {
			c.Playbook = b.Book.Name
		}
		must(b.Client.Submit(b.Ctx, c))(b.t)
	}
}

// Await returns a case of Book once it has stopped running.
func (b *Bed) Await(id string) ledger.Result {
	b.t.Helper()
	return must(b.Client.Await(b.Ctx, b.Book.Name, id))(b.t)
}

// Decide submits a case and awaits it.
func (b *Bed) Decide(c ledger.Case) ledger.Result {
	b.t.Helper()
	b.Submit(c)
	return b.Await(c.ID)
}

// Records returns a case's whole log.
func (b *Bed) Records(id string) []ledger.Record {
	b.t.Helper()
	return must(b.Client.Records(b.Ctx, b.Book.Name, id))(b.t)
}

// Ledger returns a case's ledger as it stands now.
func (b *Bed) Ledger(id string) ledger.Ledger {
	b.t.Helper()
	key := ledger.Ref{Namespace: ledger.Live, Playbook: b.Book.Name, ID: id}.Key()
	return must(b.Bus.Head(b.Ctx, key))(b.t).Ledger
}

// markerPlaybook names the rejections with which Events finds the end of the stream.
const markerPlaybook = "testbed-marker"

// Events returns every event of the given types, or of all types, that the
// records stored so far cause. A worker must be running, to serve the outbox.
func (b *Bed) Events(types ...ledger.EventType) []client.Event {
	b.t.Helper()
	b.Until("the outbox is empty", func() bool {
		return !slices.ContainsFunc(must(b.Bus.Backlogs(b.Ctx))(b.t), func(backlog bus.Backlog) bool {
			return backlog.Queue == "outbox" && backlog.Waiting+backlog.Taken > 0
		})
	})
	marker := ledger.Result{ID: rand.Text(), Playbook: markerPlaybook, Status: ledger.Rejected}
	if err := b.Bus.Reject(b.Ctx, marker, marker.ID); err != nil {
		b.t.Fatal(err)
	}
	var events []client.Event
	reached := errors.New("reached the marker")
	err := b.Client.Subscribe(b.Ctx, client.Subscription{From: 1}, func(event client.Event) error {
		switch {
		case event.Playbook == markerPlaybook:
			if Body[ledger.Result](b, event).ID == marker.ID {
				return reached
			}
		case len(types) == 0 || slices.Contains(types, event.Type):
			events = append(events, event)
		}
		return nil
	})
	if !errors.Is(err, reached) {
		b.t.Fatal(err)
	}
	return events
}

// Body decodes an event's body.
func Body[T ledger.Result | ledger.Stopped | ledger.Overdue](b *Bed, event client.Event) T {
	b.t.Helper()
	var body T
	if err := json.Unmarshal(event.Body, &body); err != nil {
		b.t.Fatal(err)
	}
	return body
}

// Export returns a case's record as `gavel export` writes it.
func (b *Bed) Export(id string) []byte {
	b.t.Helper()
	var out bytes.Buffer
	file := must(verify.Export(b.Ctx, b.Bus, ledger.Ref{Namespace: ledger.Live, Playbook: b.Book.Name, ID: id}))(b.t)
	if err := file.Write(&out); err != nil {
		b.t.Fatal(err)
	}
	return out.Bytes()
}

// Verify fails the test unless the case's export verifies.
func (b *Bed) Verify(id string) {
	b.t.Helper()
	if report := verify.Verify(must(verify.Parse(b.Export(id)))(b.t), verify.Trusted{}); !report.Verified {
		b.t.Errorf("the record of %s does not verify: %+v", id, report.Findings)
	}
}
