package estimate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/protocol"
	"github.com/gavel/gavel/pkg/roles"
)

// rehearsal takes a case through the real gate, protocol and prompts, inside this process.
// Each step is taken twice: on the simulator to move the case on, and under each real
// model's settings to see what a meter would be asked to admit.
type rehearsal struct {
	// book has no models, so that the runner's default serves every role, and no budget.
	book   playbook.Playbook
	models map[string][]model.Config
	// sighted are the models that would be shown a picture.
	sighted           []model.Config
	scripted, cutting *model.Client
	passGate          bool

	risk ledger.Level
	// These describe the last walk.
	askedRisk, shortcut, routed bool
}

func newRehearsal(book *playbook.Playbook, models map[string][]model.Config) *rehearsal {
	r := &rehearsal{book: *book, models: models, cutting: sim.InProcess(http.HandlerFunc(cutOff))}
	r.book.Budget, r.book.Models = playbook.Budget{}, nil
	r.scripted = sim.InProcess(sim.Server{Script: func(call *sim.Call) {
		if call.Asks("risk") {
			call.Answer["risk"], r.askedRisk = r.risk, true
		}
	}})
	return r
}

// walk returns the model steps of a case that a model, if asked, rates at risk. There are none if the gate blocks it.
func (r *rehearsal) walk(ctx context.Context, c ledger.Case, risk ledger.Level) ([]step, error) {
	r.risk, r.askedRisk = risk, false
	return r.walkUnder(ctx, &r.book, c)
}

// careful returns the steps of the playbook's own protocol, unless the last walk took it.
func (r *rehearsal) careful(ctx context.Context, c ledger.Case) ([]step, error) {
	if !r.shortcut {
		return nil, nil
	}
	unfiltered := r.book
	unfiltered.Prefilter.Enabled = false
	return r.walkUnder(ctx, &unfiltered, c)
}

func (r *rehearsal) walkUnder(ctx context.Context, book *playbook.Playbook, c ledger.Case) (steps []step, err error) {
	head, err := protocol.Open(book, ledger.Live, c, time.Now())
	if err != nil {
		return nil, err
	}
	head, err = r.hear(ctx, book, head, c, &steps)
	r.shortcut, r.routed = head.Ledger.Route != book.Protocol && !book.Ruled(), head.Ledger.Route != ""
	return steps, err
}

// hear takes a case, and each child that it opens, as far as it goes.
func (r *rehearsal) hear(ctx context.Context, book *playbook.Playbook, head ledger.Record, c ledger.Case, steps *[]step) (ledger.Record, error) {
	for head.Ledger.Status == ledger.Running {
		queued := head
		for _, task := range queued.Ledger.Pending {
			turn, measured, err := r.take(ctx, roles.Job{Book: book, Case: c, Ledger: queued.Ledger, Task: task, File: func(_ context.Context, e ledger.Evidence) ([]byte, error) { return e.Content() }})
			if err != nil {
				return head, err
			}
			*steps = append(*steps, measured...)
			head = protocol.Advance(book, head, c, turn, time.Now())
		}
		opener := head
		for _, errand := range opener.Errands {
			if errand.Do != ledger.StepSubmit {
				continue
			}
			child := protocol.OpenChild(book, opener, c, errand.Namespace, time.Now())
			child, err := r.hear(ctx, book, child, *child.Case, steps)
			if err != nil {
				return head, err
			}
			head, _ = protocol.Report(book, head, protocol.ReportOf(child), time.Now())
		}
	}
	return head, nil
}

func (r *rehearsal) take(ctx context.Context, job roles.Job) (ledger.Turn, []step, error) {
	if job.Task.Step == ledger.StepFetch {
		return ledger.Turn{Task: job.Task, Lookups: []ledger.Lookup{{Result: "a result"}}}, nil, nil
	}
	standIn := model.Config{Provider: "generic", URL: sim.Nowhere, Model: "sim", Vision: r.sighted != nil}
	turn, asks, err := observe(ctx, roles.Runner{Client: r.scripted, Default: standIn}, job)
	if ctx.Err() != nil {
		return turn, nil, ctx.Err()
	}
	if errors.Is(err, roles.ErrUnserved) {
		turn.Failure = &ledger.Failure{Kind: ledger.Unserved, Cause: err.Error()}
	} else if err != nil {
		// The protocol deals with it as in a real run: a risk rule that fails sends the case up.
		turn.Failure = &ledger.Failure{Kind: ledger.Faulted, Cause: err.Error()}
	}
	if job.Task.Step == ledger.StepGate && (r.passGate || job.Ledger.Parent != nil || r.lacksOnlyExtracts(turn.Gate)) {
		return ledger.Turn{Task: job.Task, Gate: fullBench(job.Book.For(job.Ledger))}, nil, nil
	}
	// The simulator's answers say nothing of which conditions will hold.
	for i := range turn.Cues {
		turn.Cues[i] = ledger.Cue{Stage: turn.Cues[i].Stage, Run: true}
	}
	if len(asks) == 0 {
		return turn, nil, nil
	}
	measured := step{task: job.Task, replyCap: asks[0].OutputTokens}
	configs := r.models[job.Task.Speaker()]
	if job.Task.Step == ledger.StepLook {
		configs = r.sighted
	}
	for _, config := range configs {
		config.APIKeyEnv = ""
		_, asks, refusal := observe(ctx, roles.Runner{Client: r.cutting, Default: config}, job)
		if len(asks) > 0 {
			measured.offers = append(measured.offers, offer{config, asks})
		}
		err = refusal
	}
	if len(measured.offers) == 0 && errors.Is(err, roles.ErrUnserved) {
		return ledger.Turn{Task: job.Task, Failure: &ledger.Failure{Kind: ledger.Unserved, Cause: err.Error()}}, nil, nil
	}
	if len(measured.offers) == 0 {
		return turn, nil, fmt.Errorf("%s would fail: %w", job.Task.Role, err)
	}
	// A step that reads a long case in parts makes a call for each.
	return turn, slices.Repeat([]step{measured}, inParts(job.Task, len(asks))), nil
}

// lacksOnlyExtracts reports a block that a real model's extraction could have spared the case.
func (r *rehearsal) lacksOnlyExtracts(report *ledger.GateReport) bool {
	return report != nil && len(report.Problems) > 0 && !slices.ContainsFunc(report.Problems, func(problem ledger.Problem) bool {
		return !slices.ContainsFunc(problem.Fields, func(path string) bool { return slices.Contains(r.book.Extract.Fields, path) })
	})
}

// fullBench passes a case whose facts are not known, and seats everyone who could hear it.
func fullBench(book *playbook.Playbook) *ledger.GateReport {
	return &ledger.GateReport{Personas: slices.Sorted(maps.Keys(book.RedPool)), Jury: len(book.Jury.Models) > 0}
}

func observe(ctx context.Context, runner roles.Runner, job roles.Job) (ledger.Turn, []ledger.Usage, error) {
	var seen worstCases
	job.Meter = &seen
	turn, err := runner.Take(ctx, job)
	return turn, seen, err
}

// worstCases is a meter that admits everything.
type worstCases []ledger.Usage

func (w *worstCases) Admit(_ context.Context, _ model.Config, worst ledger.Usage) (func(ledger.Usage), error) {
	*w = append(*w, worst)
	return func(ledger.Usage) {}, nil
}

// cutOff gives the dearest reply: one that spends its whole cap and says nothing, so that the re-ask gets a higher cap.
func cutOff(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, `{"choices": [{"finish_reason": "length", "message": {"content": ""}}]}`) // It writes to memory.
}

func inParts(task ledger.Task, asks int) int {
	if slices.Contains([]ledger.Step{ledger.StepLook, ledger.StepExtract, ledger.StepRead, ledger.StepFind, ledger.StepSweep}, task.Step) {
		return asks
	}
	return 1
}
