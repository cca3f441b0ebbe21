package protocol_test

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/protocol"
)

const everyProtocolsSettings = `
tools: {orders: {args: {id: {type: string, default: A}}, http: {url_env: ORDERS, url: "/{id}"}}}
crossfire: {restate: true, rounds: 2}
vote: {size: 3}
panel: {size: 2}
split: {parts: 2, protocol: crossfire}
stages:
  look: {tool: orders}
  note: {task: Note it., when: has(order_id)}
  vote: {protocol: ensemble, outcomes: [deny, replace], reads: look}
  last: {protocol: split, reads: vote, may_read: note}
`

// TestEveryProtocolKeepsItsCeiling plays whole families, with any replies and with the outbox's work late, repeated and in any order.
func TestEveryProtocolKeepsItsCeiling(t *testing.T) {
	base := testbed.LoadPlaybook(t, testbed.Playbook+everyProtocolsSettings, nil)
	for _, name := range playbook.Protocols() {
		var books []*playbook.Playbook
		for _, vary := range []func(*playbook.Playbook){
			func(*playbook.Playbook) {},
			func(p *playbook.Playbook) {
				p.RedPool = map[string]playbook.Persona{"fact": {Instructions: "a"}, "logic": {Instructions: "b"}}
			},
			func(p *playbook.Playbook) {
				p.Prefilter, p.Protocol, p.Budget.Case.Calls = playbook.Prefilter{Enabled: true, LowRoute: name}, "review", 40
			},
		} {
			book, err := base.Varied(func(p *playbook.Playbook) { p.Protocol = name; vary(p) })
			if err != nil {
				t.Fatal(err)
			}
			books = append(books, book)
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rapid.Check(t, func(t *rapid.T) {
				f := family{history: history{t: t, book: pick(t, books...)}, heads: map[string]ledger.Record{}, taken: map[ledger.Role]int{}}
				f.play()
			})
		})
	}
}

type family struct {
	history
	heads map[string]ledger.Record
	// outbox holds the records whose effects are still to be done.
	outbox []ledger.Record
	taken  map[ledger.Role]int
}

func (f *family) play() {
	first, err := protocol.Open(f.book, ledger.Live, testbed.Kettle("k"), epoch)
	f.must(err == nil, "open: %v", err)
	f.keep(first)
	for upsets, moves := 3, 0; ; moves++ {
		f.must(moves < 3000, "the family does not end")
		busy := slices.DeleteFunc(slices.Sorted(maps.Keys(f.heads)), func(namespace string) bool { return len(f.heads[namespace].Ledger.Pending) == 0 })
		idle := len(busy)+len(f.outbox) == 0
		switch {
		case upsets > 0 && (idle || rarely(f.t, 60)):
			upsets--
			f.act()
		case idle:
			f.checkEnd()
			return
		case len(busy) == 0 || len(f.outbox) > 0 && rarely(f.t, 3):
			i := rapid.IntRange(0, len(f.outbox)-1).Draw(f.t, "effect")
			if f.follow(f.outbox[i]); !rarely(f.t, 8) {
				f.outbox = slices.Delete(f.outbox, i, i+1)
			}
		default:
			f.step(f.heads[pick(f.t, busy...)])
		}
	}
}

func (f *family) act() {
	head := f.heads[pick(f.t, append([]string{ledger.Live}, slices.Sorted(maps.Keys(f.heads))...)...)]
	next, err := protocol.Retry(head, ledger.Act{}, epoch)
	if err != nil {
		if next, err = protocol.Amend(head, testbed.Kettle("k"), ledger.Act{}, epoch); err == nil {
			// The ceiling is for one hearing, and children of the last may still be at work.
			f.taken = nil
		}
	}
	if err != nil && rarely(f.t, 3) {
		next, err = protocol.Cancel(head, ledger.Act{}, epoch)
	}
	if err == nil {
		f.keep(next)
	}
}

func (f *family) step(head ledger.Record) {
	task, t := pick(f.t, head.Ledger.Pending...), f.t
	turn := f.anyTurn(task)
	switch {
	case turn.Usage.Calls > 0 && rarely(t, 30):
		turn = ledger.Turn{Task: task, Failure: &ledger.Failure{Kind: pick(t, ledger.Faulted, ledger.Unusable, ledger.OverBudget, ledger.Deferred), Cause: "trouble"}}
	case turn.Arbitration != nil:
		turn.Arbitration.Answer = pick(t, ledger.Revise, ledger.Reject, ledger.Accept)
	case task.Step == ledger.StepChoose:
		turn.Calls = pick(t, []ledger.ToolCall{{Tool: "orders"}}, nil)
	case task.Step == ledger.StepSplit:
		turn.Questions = append(turn.Questions, "One too many?")
	case task.Step == ledger.StepJoin && head.Ledger.Route == "pipeline":
		for _, stage := range f.book.ReadyStages(head.Ledger.Hearing) {
			turn.Cues = append(turn.Cues, ledger.Cue{Stage: stage, Run: stage != "note" || pick(t, true, false)})
		}
	}
	if turn.Usage.Calls > 0 && f.taken != nil {
		f.taken[task.Role]++
		most := len(slices.DeleteFunc(protocol.PathsOf(f.book).Most, func(t ledger.Task) bool { return t.Role != task.Role }))
		f.must(f.taken[task.Role] <= most, "%s took %d steps, and the ceiling is %d", task.Role, f.taken[task.Role], most)
	}
	before := f.encode(head)
	f.keep(protocol.Advance(f.book, head, ledger.Case{}, turn, epoch))
	f.must(bytes.Equal(before, f.encode(head)), "Advance changed its input")
}

// follow does what the outbox does for a record.
func (f *family) follow(r ledger.Record) {
	for _, errand := range r.Errands {
		next, err := ledger.Record{}, error(nil)
		switch child, opened := f.heads[errand.Namespace]; {
		case errand.Do == ledger.StepSubmit && !opened:
			next = protocol.OpenChild(f.book, r, testbed.Kettle("k"), errand.Namespace, epoch)
		case errand.Do == ledger.StepCancel && !opened:
			next = protocol.Forestall(r, epoch)
			next.Namespace = errand.Namespace
		case errand.Do == ledger.StepCancel && !child.Ledger.Status.Final():
			next, err = protocol.Cancel(child, ledger.Act{}, epoch)
		case errand.Do == ledger.StepRetry && child.N == errand.After:
			next, err = protocol.Retry(child, ledger.Act{}, epoch)
		default:
			continue
		}
		f.must(err == nil, "%s: %v", errand.Do, err)
		f.keep(next)
	}
	for _, parent := range f.heads {
		if r.Reports() && parent.Key() == r.Ledger.Parent.Key {
			if next, news := protocol.Report(f.book, parent, protocol.ReportOf(r), epoch); news {
				f.keep(next)
			}
			break
		}
	}
}

func (f *family) keep(r ledger.Record) {
	l := r.Ledger
	f.must(!f.heads[r.Namespace].Ledger.Status.Final(), "a record follows a final one")
	f.must(r.Namespace == ledger.Live || len(r.Events) == 0, "a child has events")
	f.must(l.Status == ledger.Running || len(l.Pending) == 0, "a %s case has tasks", l.Status)
	if l.Status == ledger.Decided {
		f.must(!slices.ContainsFunc(l.Children, func(c ledger.Child) bool { return c.Status != ledger.Decided && c.Status != ledger.Skipped }), "decided over %+v", l.Children)
		f.must(!slices.ContainsFunc(l.Verdict.Citations, func(c ledger.Citation) bool { return !c.Verified }), "decided on a false citation")
		f.must(l.Arbitration == nil || l.Arbitration.Answer == ledger.Accept, "decided without the arbiter's acceptance")
	}
	share := 0.0
	for _, child := range l.Children {
		if child.Status == ledger.Running {
			share += child.Share
		}
	}
	f.must(share <= l.Share()+1e-6 || r.Turn.Task.Role == "", "the children have %g of a share of %g", share, l.Share())
	if f.heads[r.Namespace] = r; r.HasEffects() {
		f.outbox = append(f.outbox, r)
	}
}

func (f *family) checkEnd() {
	for namespace, head := range f.heads {
		f.must(head.Ledger.Status != ledger.Running, "%s waits for nothing", namespace)
		f.must(!f.heads[ledger.Live].Ledger.Status.Final() || head.Ledger.Status.Final(), "%s is %s, and its parent is finished", namespace, head.Ledger.Status)
	}
}
