package protocol_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/protocol"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata")

var epoch = time.Date(2026, 3, 25, 9, 30, 0, 0, time.UTC)

// TestTranscripts plays each file in testdata. Indented lines are output, which
// -update rewrites. Other lines are comments (#) or commands:
//
//	open YAML       submit a case, under the kettle playbook with these keys added
//	STEP[@SEAT] J   take that turn, with the JSON laid over a plain reply
//	STEP[@SEAT] !K  fail that turn with the failure kind K
//	child NAME S J  that child reports the status S, with the JSON laid over a plain report
//	amend, retry, cancel, erase
func TestTranscripts(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("no transcripts")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			p := player{t: t}
			for line := range strings.Lines(string(want)) {
				p.play(line)
			}
			got := p.out.String()
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
					t.Fatal(err)
				}
			} else if got != string(want) {
				t.Errorf("the transcript changed; run with -update and review the diff. It is now:\n%s", got)
			}
		})
	}
}

type player struct {
	t    *testing.T
	book *playbook.Playbook
	head ledger.Record
	out  strings.Builder
}

func (p *player) play(line string) {
	if strings.HasPrefix(line, "  ") {
		return
	}
	p.out.WriteString(line)
	command, argument, _ := strings.Cut(strings.TrimSpace(line), " ")
	var next ledger.Record
	var err error
	switch command {
	case "", "#":
		return
	case "open":
		p.book = testbed.LoadPlaybook(p.t, testbed.Routed+strings.ReplaceAll(argument, "; ", "\n"), nil)
		next, err = protocol.Open(p.book, ledger.Live, testbed.Kettle("k"), epoch)
	case "amend":
		next, err = protocol.Amend(p.head, testbed.Kettle("k"), ledger.Act{}, epoch)
	case "retry":
		next, err = protocol.Retry(p.head, ledger.Act{}, epoch)
	case "cancel":
		next, err = protocol.Cancel(p.head, ledger.Act{Reason: argument}, epoch)
	case "child":
		var news bool
		if next, news = protocol.Report(p.book, p.head, p.report(argument), epoch); !news {
			p.say("ignored")
			return
		}
	case "erase":
		next = protocol.Erase(p.head, epoch)
	default:
		next = protocol.Advance(p.book, p.head, ledger.Case{}, p.turn(command, argument), epoch)
	}
	if err != nil {
		p.say("refused: %v", err)
		return
	}
	p.describe(next)
	p.head = next
}

func (p *player) turn(name, argument string) ledger.Turn {
	i := slices.IndexFunc(p.head.Ledger.Pending, func(task ledger.Task) bool { return taskName(task) == name })
	if i < 0 {
		p.t.Fatalf("the case does not want %s after:\n%s", name, p.out.String())
	}
	turn, body := plainTurn(p.head.Ledger.Pending[i])
	if kind, failed := strings.CutPrefix(argument, "!"); failed {
		return ledger.Turn{Task: turn.Task, Usage: turn.Usage, Failure: &ledger.Failure{Kind: ledger.FailureKind(kind), Cause: kind}}
	}
	if turn.Task.Step == ledger.StepJoin && p.head.Ledger.Route == "pipeline" {
		// The argument lists the stages whose condition does not hold.
		for _, stage := range p.book.ReadyStages(p.head.Ledger.Hearing) {
			turn.Cues = append(turn.Cues, ledger.Cue{Stage: stage, Run: !slices.Contains(strings.Fields(argument), stage)})
		}
		return *turn
	}
	p.overlay(argument, body)
	return *turn
}

func (p *player) overlay(argument string, body any) {
	if argument != "" {
		decoder := json.NewDecoder(strings.NewReader(argument))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(body); err != nil {
			p.t.Fatalf("%s: %v", argument, err)
		}
	}
}

func (p *player) report(argument string) ledger.Child {
	words := append(strings.SplitN(argument, " ", 3), "")
	known := p.head.Ledger.Child(words[0])
	report := ledger.Child{Name: known.Name, Namespace: known.Namespace, Status: ledger.Status(words[1]), N: known.N + 1, Usage: known.Usage.Plus(ledger.Usage{Calls: 1})}
	if report.Status == ledger.Decided {
		report.Verdict = &ledger.Verdict{Outcome: "replace", Decision: "Ship it."}
	}
	p.overlay(words[2], &report)
	return report
}

// plainTurn returns an untroubled turn for a task, and a pointer to its body.
func plainTurn(task ledger.Task) (*ledger.Turn, any) {
	turn := &ledger.Turn{Task: task}
	if task.Role.CallsModel() && task.Step != ledger.StepCall && task.Step != ledger.StepFetch {
		turn.Model, turn.Usage = "m", ledger.Usage{Calls: 1, InputTokens: 900, OutputTokens: 100}
	}
	grounds := []ledger.Citation{{Source: "policy:3.2", Verified: true}}
	switch task.Step {
	case ledger.StepGate:
		turn.Gate = &ledger.GateReport{}
		return turn, turn.Gate
	case ledger.StepRisk:
		turn.Risk = &ledger.Risk{Level: ledger.High}
		return turn, turn.Risk
	case ledger.StepOpen, ledger.StepExchange:
		turn.Speech = &ledger.Speech{}
		fallthrough
	case ledger.StepDirect, ledger.StepDraft, ledger.StepRevise, ledger.StepAttack, ledger.StepProduce, ledger.StepCritique,
		ledger.StepVote, ledger.StepSelfcheck, ledger.StepSummarize, ledger.StepTask, ledger.StepChair:
		if task.Role == ledger.Red {
			turn.Attack = &ledger.Attack{}
			return turn, turn.Attack
		}
		turn.Proposal = &ledger.Proposal{Outcome: "replace", Plan: []string{"Ship a new kettle."}, Citations: grounds}
		if task.Step == ledger.StepChair {
			turn.Proposal.Assessment = &ledger.Assessment{}
		}
		return turn, turn.Proposal
	case ledger.StepArgue, ledger.StepRebut, ledger.StepOpine:
		turn.Speech = &ledger.Speech{}
		return turn, turn.Speech
	case ledger.StepRestate:
		turn.Restatement = "Is the kettle covered?"
		return turn, &turn.Restatement
	case ledger.StepArbitrate:
		turn.Arbitration = &ledger.Arbitration{Answer: ledger.Accept}
		return turn, turn.Arbitration
	case ledger.StepChoose:
		return turn, &turn.Calls
	case ledger.StepCall, ledger.StepFetch:
		turn.Lookups = []ledger.Lookup{{Tool: "orders", Result: "delivered"}}
		return turn, &turn.Lookups
	case ledger.StepSplit:
		turn.Questions = []string{"Did it fail in time?", "Did it fall?"}
		return turn, &turn.Questions
	case ledger.StepRule:
		turn.Ruling = &ledger.Ruling{Seat: task.Seat, Juror: task.As, Outcome: "replace", Decision: "Ship it.", Citations: grounds, Scores: map[string]ledger.Score{}}
		for _, criterion := range ledger.Criteria() {
			turn.Ruling.Scores[criterion] = ledger.Score{Value: 5}
		}
		return turn, turn.Ruling
	case ledger.StepScore, ledger.StepAppraise:
		turn.Marks = &ledger.Marks{}
		return turn, turn.Marks
	case ledger.StepAudit:
		turn.Audit = &ledger.Audit{Definite: true, Outcome: "replace", Quoted: "replace"}
		return turn, turn.Audit
	case ledger.StepConfirm:
		turn.Second = &ledger.Second{Outcome: "replace"}
		return turn, turn.Second
	case ledger.StepSweep:
		turn.Sweep = &ledger.Sweep{Parts: 1}
		return turn, turn.Sweep
	default:
		return turn, &turn.Checks
	}
}

func taskName(task ledger.Task) string {
	if slices.Contains([]ledger.Step{ledger.StepRule, ledger.StepOpen, ledger.StepArgue, ledger.StepRebut, ledger.StepVote, ledger.StepOpine}, task.Step) {
		return fmt.Sprintf("%s@%d", task.Step, task.Seat)
	}
	return string(task.Step)
}

func (p *player) say(format string, args ...any) { fmt.Fprintf(&p.out, "  "+format+"\n", args...) }

// describe writes what a record changed.
func (p *player) describe(r ledger.Record) {
	before, l := p.head.Ledger, r.Ledger
	if len(r.Diff) > 0 {
		var diff strings.Builder
		for _, edit := range r.Diff {
			fmt.Fprintf(&diff, map[string]string{"=": "%s", "-": "[-%s]", "+": "[+%s]"}[edit.Op], edit.Text)
		}
		p.say("diff %q, share %v, material %v", diff.String(), l.Change.Share, l.Change.Material)
	}
	for i, issue := range l.Issues {
		if i >= len(before.Issues) || before.Issues[i].Status != issue.Status {
			p.say("%s %s: %s", issue.ID, issue.Status, issue.Claim)
		}
	}
	for _, drop := range r.Dropped {
		p.say("dropped (%s): %s", strings.TrimSpace(drop.Reason+" "+drop.Repeats), drop.Claim)
	}
	if l.Escalation != before.Escalation && l.Escalation != "" {
		p.say("escalated: %s", l.Escalation)
	}
	if l.Stop != before.Stop && l.Stop != nil {
		p.say("stop: %s by %s in round %d, with %d open", l.Stop.Reason, l.Stop.Signal, l.Stop.Rounds, l.Stop.OpenIssues)
	}
	for _, event := range r.Events {
		p.say("event: %s", event)
	}
	for _, errand := range r.Errands {
		p.say("=> %s %s", errand.Do, errand.Namespace)
	}
	for _, task := range r.Queued() {
		p.say("-> %s %s (task %d)", task.Role, taskName(task), task.Serial)
	}
	if l.Status != ledger.Running {
		result := r.Result(nil)
		p.say("%s after %d calls: outcome %q, total %v, missing %q, reasons %q",
			result.Status, result.Usage.Calls, result.Outcome, result.Total, result.Missing, result.Reasons)
		if l.ReasonCodes != nil {
			p.say("codes: %s", result.ReasonCodes)
		}
		if v := l.Verdict; v != nil && (v.Votes != nil || v.Assessment != nil || v.Turns != nil) {
			more, _ := json.Marshal(ledger.Verdict{Votes: v.Votes, Assessment: v.Assessment, Turns: v.Turns})
			p.say("%s", more)
		}
		for _, flag := range l.Flags {
			p.say("flag: %s", flag)
		}
	}
}
