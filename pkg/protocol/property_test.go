package protocol_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/protocol"
)

// TestAnyHistoryIsSafeAndEnds prints a seed on failure, for -rapid.seed.
func TestAnyHistoryIsSafeAndEnds(t *testing.T) {
	base := testbed.LoadPlaybook(t, testbed.Routed, nil)
	rapid.Check(t, func(t *rapid.T) {
		// Many histories are short, so each check plays several.
		for range 10 {
			h := history{t: t, book: anyPlaybook(t, *base)}
			h.play()
		}
	})
}

func anyPlaybook(t *rapid.T, book playbook.Playbook) *playbook.Playbook {
	book.Protocol = pick(t, "debate", "debate", "debate", "direct")
	book.Prefilter = playbook.Prefilter{Enabled: pick(t, false, true), RulesOnly: pick(t, false, true), LowRoute: pick(t, "direct", "debate")}
	book.Debate.Rounds, book.Debate.Quota = pick(t, 3, 1, 2, 4), pick(t, 2, 1, 3)
	book.Budget.Case.Calls = pick(t, 0, 0, 8)
	book.Debate.JudgeRounds, book.Debate.MinGain = rarely(t, 3), 0.1
	if rarely(t, 3) {
		book.RedPool = map[string]playbook.Persona{"fact": {}, "logic": {}}
	}
	if book.Protocol == "debate" && rarely(t, 3) {
		book.Jury.Models = []string{"a", "b", "c"}
	}
	return &book
}

func pick[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "choice") }

// rarely is true about one time in n. It avoids the ends of the range, which rapid favours.
func rarely(t *rapid.T, n int) bool { return rapid.IntRange(0, n-1).Draw(t, "chance") == n/2 }

type history struct {
	t    *rapid.T
	book *playbook.Playbook
	head ledger.Record
	// steps and stops count from the last amendment.
	steps           map[ledger.Role]int
	stops, verdicts int
	// unmerged counts the objections of a pool whose other members are still to answer.
	unmerged  int
	usage     ledger.Usage
	namespace string
}

func (h *history) play() {
	h.namespace = pick(h.t, ledger.Live, ledger.Live, "eval")
	first, err := protocol.Open(h.book, h.namespace, testbed.Kettle("k"), epoch)
	if err != nil {
		h.t.Fatal(err)
	}
	h.store(first)
	// Upsets are bounded, so the case must end by itself.
	for upsets := 6; h.head.Ledger.Status == ledger.Running || upsets > 0; {
		running := h.head.Ledger.Status == ledger.Running
		switch {
		case !running || upsets > 0 && rarely(h.t, 20):
			upsets--
			h.act()
		case upsets > 0 && rarely(h.t, 6):
			upsets--
			h.fail()
		default:
			h.answer()
		}
		if h.head.N > 500 {
			h.t.Fatal("the case does not end")
		}
	}
}

func (h *history) act() {
	l, before := h.head.Ledger, h.encode(h.head)
	var next ledger.Record
	var err error
	var allowed bool
	switch pick(h.t, "retry", "amend", "retry", "amend", "cancel") {
	case "retry":
		next, err = protocol.Retry(h.head, ledger.Act{}, epoch)
		allowed = l.Status == ledger.Failed || l.Status == ledger.NeedsReview && len(l.Stalled) > 0
	case "amend":
		next, err = protocol.Amend(h.head, testbed.Kettle("k"), ledger.Act{}, epoch)
		allowed = l.Status == ledger.NeedsInfo
	default:
		next, err = protocol.Cancel(h.head, ledger.Act{}, epoch)
		allowed = l.Status != ledger.Decided && l.Status != ledger.Cancelled
	}
	h.must(bytes.Equal(before, h.encode(h.head)), "an act changed its input")
	h.must(allowed && err == nil || !allowed && errors.Is(err, protocol.ErrWrongStatus), "on a %s case an act gave %v", l.Status, err)
	if err == nil {
		h.store(next)
	}
}

func (h *history) fail() {
	turn, _ := plainTurn(pick(h.t, h.head.Ledger.Pending...))
	kind := pick(h.t, ledger.Faulted, ledger.Unusable, ledger.OverBudget, ledger.Deferred)
	h.advance(ledger.Turn{Task: turn.Task, Usage: turn.Usage, Failure: &ledger.Failure{Kind: kind, Cause: "trouble"}})
	h.must(h.head.Ledger.Status != ledger.Decided, "a failure gave a verdict")
}

func (h *history) answer() {
	turn := h.anyTurn(pick(h.t, h.head.Ledger.Pending...))
	if role := turn.Task.Role; turn.Usage.Calls > 0 {
		h.steps[role]++
		most := len(slices.DeleteFunc(protocol.PathsOf(h.book).Most, func(t ledger.Task) bool { return t.Role != role }))
		h.must(h.steps[role] <= most, "%s took %d steps, and the ceiling is %d", role, h.steps[role], most)
	}
	h.advance(turn)
}

func (h *history) anyTurn(task ledger.Task) ledger.Turn {
	t := h.t
	turn, _ := plainTurn(task)
	issue := func() string { return fmt.Sprint("issue:", pick(t, 1, 2, 3, 4, 9)) }
	sentence := func() string {
		word := rapid.SampledFrom(strings.Fields("stock courier fraud receipt dent warranty 30 15 not 运费 库存 lid fuse plug"))
		return strings.Join(rapid.SliceOfN(word, 1, 4).Draw(t, "words"), " ")
	}
	spoil := func(citations []ledger.Citation) []ledger.Citation {
		if rarely(t, 6) {
			return pick(t, nil, append(citations, ledger.Citation{Source: "policy:32"}), []ledger.Citation{{Source: "plan:1", Verified: true}})
		}
		return citations
	}
	switch {
	case turn.Gate != nil:
		turn.Gate.Personas, turn.Gate.Jury = slices.Sorted(maps.Keys(h.book.RedPool)), len(h.book.Jury.Models) > 0
		if rarely(t, 6) {
			turn.Gate.Problems = []ledger.Problem{{Fields: []string{"order_id"}, Message: "missing"}}
		}
	case turn.Marks != nil:
		turn.Marks.Scores, turn.Marks.Weak = map[string]ledger.Score{"logic": {Value: pick(t, 3, 4)}}, []string{issue()}
	case turn.Audit != nil:
		turn.Audit.Definite, turn.Audit.Outcome = !rarely(t, 4), pick(t, "replace", "replace", "deny")
		turn.Audit.Unsettled = rarely(t, 8)
	case turn.Second != nil:
		turn.Second.Outcome = pick(t, "replace", "replace", "deny")
	case turn.Risk != nil:
		turn.Risk.Level = pick(t, ledger.Low, ledger.High)
		if h.book.Prefilter.RulesOnly {
			turn.Usage = ledger.Usage{}
		}
	case turn.Proposal != nil:
		p := turn.Proposal
		p.Plan, p.Citations, p.Unsure = []string{sentence()}, spoil(p.Citations), task.Step == ledger.StepDirect && pick(t, true, false)
		for range pick(t, 2, 0, 4) {
			p.Answers = append(p.Answers, ledger.Answer{Issue: issue(), Adopt: pick(t, true, false)})
		}
	case turn.Attack != nil:
		turn.Attack.Persona = task.As
		for range pick(t, 2, 5, 1, 0) {
			turn.Attack.Reviews = append(turn.Attack.Reviews, ledger.Review{Issue: issue(), Resolved: pick(t, true, false)})
			turn.Attack.Objections = append(turn.Attack.Objections, ledger.Objection{
				Claim: sentence(), Type: pick(t, "fact", "logic"), Target: pick(t, "plan:1", "policy:3.2", ""),
				Severity: pick(t, ledger.Low, ledger.High, ledger.Medium),
			})
		}
	case turn.Ruling != nil:
		r := turn.Ruling
		r.Citations, r.Outcome = spoil(r.Citations), pick(t, "replace", "replace", "replace", "deny")
		r.Scores["facts"] = ledger.Score{Value: pick(t, 4, 4, 3, 5, 2)}
		if rarely(t, 4) {
			r.Outcome, r.Lacking = "", []string{"the receipt"}
		}
	case task.Role == ledger.Facts:
		turn.Checks = []ledger.Check{{Claim: pick(t, "a", "b"), Finding: pick(t, ledger.Unchecked, ledger.Supported)}}
		turn.Shown = pick(t, []string{"policy:3.2"}, nil)
	}
	return *turn
}

func (h *history) advance(turn ledger.Turn) {
	inputs := func() []byte { return append(h.encode(h.head), h.encode(ledger.Record{Turn: turn})...) }
	before := inputs()
	next := protocol.Advance(h.book, h.head, ledger.Case{}, turn, epoch)
	h.must(bytes.Equal(before, inputs()), "Advance changed its input")
	h.must(bytes.Equal(h.encode(next), h.encode(protocol.Advance(h.book, h.head, ledger.Case{}, turn, epoch))), "Advance is not repeatable")
	h.must(!next.Ledger.Wants(turn.Task), "a finished attempt is still wanted")
	if turn.Attack != nil {
		admitted := len(next.Ledger.Issues) - len(h.head.Ledger.Issues)
		h.must(admitted <= h.book.Debate.Quota, "%d issues pass the quota", admitted)
		h.unmerged += len(turn.Attack.Objections) - admitted - len(next.Dropped)
		h.must(h.unmerged == 0 || len(next.Ledger.Attacks) > 0, "an objection left no trace")
	}
	if len(next.Ledger.Attacks) == 0 {
		h.unmerged = 0
	}
	for i, issue := range next.Ledger.Issues {
		if issue.Status == ledger.IssueResolved && h.head.Ledger.Issues[i].Status != ledger.IssueResolved {
			h.must(turn.Task.Role == ledger.Red && issue.Answer != nil, "%s was resolved without red, or without an answer", issue.ID)
		}
	}
	h.usage = h.usage.Plus(turn.Usage)
	h.store(next)
}

// store passes a record through its stored form, and checks what holds of every record.
func (h *history) store(next ledger.Record) {
	r, err := ledger.DecodeRecord(h.encode(next))
	h.must(err == nil, "the record cannot be read back: %v", err)
	h.must(r.Prev == h.head.Hash && (r.N == h.head.N+1 || h.head.Hash == ""), "the chain is broken at %d", r.N)
	if r.Case != nil {
		h.steps, h.stops, h.unmerged = map[ledger.Role]int{}, 0, 0
	}
	for _, event := range r.Events {
		switch event {
		case ledger.EventStop:
			h.stops++
		case ledger.EventVerdict:
			h.verdicts++
		}
	}
	h.head = r
	l, live := r.Ledger, h.namespace == ledger.Live
	h.must((l.Status == ledger.Running) == (len(l.Pending) > 0), "a %s case has %d tasks", l.Status, len(l.Pending))
	h.must(l.Usage == h.usage, "usage is %v, and the turns used %v", l.Usage, h.usage)
	h.must(l.Round <= h.book.Debate.Rounds, "round %d is past the cap", l.Round)
	h.must(live || len(r.Events) == 0, "events outside the live namespace")
	h.must(h.stops <= 1 && (h.stops == 1) == (live && l.Stop != nil), "%d stop events", h.stops)
	h.must(len(l.ReasonCodes) == len(l.Reasons), "the reasons %q have the codes %q", l.Reasons, l.ReasonCodes)
	h.must(h.verdicts <= 1 && (h.verdicts == 1) == (live && l.Status == ledger.Decided), "%d verdict events", h.verdicts)
	h.must((r.Result(nil).Outcome != "") == (l.Status == ledger.Decided), "the outcome does not fit the status %s", l.Status)
	if l.Status == ledger.Decided {
		h.checkVerdict(l)
	}
}

func (h *history) checkVerdict(l ledger.Ledger) {
	h.must(len(l.Stalled) == 0, "decided with a step that failed")
	h.must(slices.Equal(l.Verdict.Citations, []ledger.Citation{{Source: "policy:3.2", Verified: true}}), "decided on %v", l.Verdict.Citations)
	if l.Route == "direct" {
		h.must(!l.Proposal.Unsure, "decided by an unsure answer")
		return
	}
	h.must(len(l.Rulings) == 2*max(1, len(h.book.Jury.Models)), "decided on %d rulings", len(l.Rulings))
	for seat, r := range l.Rulings {
		h.must(r.Seat%2 == seat%2 && r.Outcome == l.Verdict.Outcome && r.Scores["facts"].Value >= 3, "decided against the ruling %+v", r)
		h.must(slices.Equal(r.Citations, l.Verdict.Citations), "decided although a ruling cites %v", r.Citations)
	}
}

func (h *history) encode(r ledger.Record) []byte {
	data, err := r.Encode()
	h.must(err == nil, "the record cannot be written: %v", err)
	return data
}

func (h *history) must(holds bool, format string, args ...any) {
	h.t.Helper()
	if !holds {
		h.t.Fatalf(format, args...)
	}
}
