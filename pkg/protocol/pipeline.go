package protocol

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// pipelineFlow opens each stage as a child once those that it needs are over. The last stage's verdict is the case's.
func pipelineFlow() flow {
	return flow{
		start: func(s *state) {
			// These were finished before an amendment.
			for _, stage := range s.Children {
				s.adoptModels(stage)
			}
			s.ask(ledger.Converge, ledger.StepJoin)
		},
		next: func(s *state, _ ledger.Step) { s.joinStages() }, steps: pipelineSteps, chart: pipelineChart,
	}
}

// taskFlow is a stage of one answer.
func taskFlow() flow {
	ask := askingAfresh(ledger.Blue, ledger.StepTask)
	return flow{
		start: ask, rewrite: ask, confirmer: ledger.Blue, next: func(s *state, _ ledger.Step) { s.releaseProposal() },
		steps: func(*playbook.Playbook) (most, usual []ledger.Task) {
			return confirmed(ledger.Blue, ledger.StepTask)
		},
	}
}

// toolFlow is a stage of one look-up.
func toolFlow() flow {
	return flow{
		start: asking(ledger.Facts, ledger.StepFetch),
		next: func(s *state, _ ledger.Step) {
			found := s.Lookups[0]
			s.Verdict = &ledger.Verdict{Decision: found.Result, Summary: found.Call()}
			s.decide()
		},
		steps: func(*playbook.Playbook) (most, usual []ledger.Task) { return nil, nil },
	}
}

func (s *state) readyStages() []string {
	if s.Route != routePipeline {
		return nil
	}
	return s.book.ReadyStages(s.Hearing)
}

func (s *state) joinStages() {
	var due []planned
	for _, cue := range s.record.Turn.Cues {
		switch {
		case cue.Problem != "":
			s.Children = append(s.Children, ledger.Child{Name: cue.Stage, Status: ledger.NeedsInfo, Reasons: []string{cue.Problem}})
		case cue.Run:
			due = append(due, planned{ledger.Child{Name: cue.Stage}, s.likelySteps(cue.Stage)})
		default:
			s.Children = append(s.Children, ledger.Child{Name: cue.Stage, Status: ledger.Skipped})
		}
	}
	later := 0
	for _, stage := range s.book.StageOrder() {
		if s.Child(stage) == nil && !slices.ContainsFunc(due, func(p planned) bool { return p.Name == stage }) {
			later += s.likelySteps(stage)
		}
	}
	s.open(due, later)
	switch {
	case len(s.readyStages()) > 0:
		s.ask(ledger.Converge, ledger.StepJoin)
	case !s.childrenRunning():
		s.closePipeline()
	}
}

func (s *state) likelySteps(stage string) int {
	_, usual := stepsOf(s.book.Stage(stage))
	return len(usual)
}

func (s *state) closePipeline() {
	var verdict ledger.Verdict
	if order := s.book.StageOrder(); s.Child(order[len(order)-1]) != nil {
		verdict = *cmp.Or(s.Child(order[len(order)-1]).Verdict, &verdict)
	}
	if s.heldByChildren(verdict) {
		return
	}
	// The verdict rests on the clauses that any stage relied on, so a recall must find it by those.
	verdict.Citations = slices.Clone(verdict.Citations)
	for _, stage := range s.Children {
		for _, citation := range cmp.Or(stage.Verdict, &ledger.Verdict{}).Citations {
			if strings.HasPrefix(citation.Source, "policy:") && !slices.Contains(citedSources(verdict.Citations), citation.Source) {
				verdict.Citations = append(verdict.Citations, citation)
			}
		}
	}
	s.adoptFlags()
	s.release(verdict, nil)
}

// finishedStages are the children that an amendment keeps.
func (s *state) finishedStages() []ledger.Child {
	// With no route, an amendment has been blocked at the gate, and these are what it kept.
	if s.Route != routePipeline && s.Route != "" || !s.onlySupplies(*s.record.Case) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Children), func(stage ledger.Child) bool { return stage.Status != ledger.Decided })
}

// onlySupplies reports whether an amended case is the one first submitted, with at most what was asked for added.
// Anything else could have changed a stage's answer.
func (s *state) onlySupplies(amended ledger.Case) bool {
	asked := ledger.Amendment{Facts: map[string]any{}}
	for _, path := range s.Missing {
		if !strings.HasPrefix(path, "evidence.") {
			asked.Facts[path] = nil
		}
	}
	without := amended.Amended(asked)
	without.Evidence = slices.DeleteFunc(without.Evidence, func(item ledger.Evidence) bool { return slices.Contains(s.Missing, "evidence."+item.ID) })
	return slices.ContainsFunc([]ledger.Case{amended, without}, func(c ledger.Case) bool {
		fingerprint, err := c.Fingerprint()
		return err == nil && fingerprint == s.Fingerprint
	})
}

func pipelineSteps(book *playbook.Playbook) (most, usual []ledger.Task) {
	of := func(stage string, tasks []ledger.Task) []ledger.Task {
		tasks = slices.Clone(tasks)
		for i := range tasks {
			tasks[i].Stage = stage
		}
		return tasks
	}
	for _, stage := range book.StageOrder() {
		stageMost, stageUsual := stepsOf(book.Stage(stage))
		most, usual = append(most, of(stage, stageMost)...), append(usual, of(stage, stageUsual)...)
	}
	return most, usual
}

func pipelineChart(book *playbook.Playbook) (edges []edge) {
	node := func(name string) string {
		return strings.TrimSpace(name + ": " + book.Stages[name].Route() + " " + book.Stages[name].Tool)
	}
	order := book.StageOrder()
	for _, name := range order {
		stage, first := book.Stages[name], node(name)
		if !reflect.ValueOf(stage.Gate).IsZero() {
			first = name + ": gate"
			edges = append(edges, edge{first, node(name), ""}, edge{first, blocked, "incomplete"})
		}
		for _, earlier := range stage.Needs() {
			edges = append(edges, edge{node(earlier), first, stage.When})
		}
		if len(stage.Needs()) == 0 {
			edges = append(edges, edge{entry, first, stage.When})
		}
	}
	return append(edges, edge{node(order[len(order)-1]), exit, ""})
}
