package protocol

import (
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// flow is one protocol.
type flow struct {
	start func(*state)
	// next runs once every seat of a step has answered.
	next func(s *state, finished ledger.Step)
	// rewrite asks again for a verdict that failed a check. A flow has none if code wrote its verdict, or a child has had it checked.
	rewrite func(*state)
	// confirmer decides the case again in the opposite order. It is empty where the flow has several readings already.
	confirmer ledger.Role
	// steps lists the model steps of the longest path and of the usual one, those of child cases included.
	steps func(*playbook.Playbook) (most, usual []ledger.Task)
	chart func(*playbook.Playbook) []edge
}

const (
	routeDirect   = "direct"
	routePipeline = "pipeline"
)

func flowNamed(name string) flow {
	switch name {
	case "crossfire":
		return crossfireFlow()
	case "review":
		return reviewFlow()
	case "committee":
		return committeeFlow()
	case routeDirect:
		return directFlow()
	case "vote":
		return voteFlow()
	case "selfcheck":
		return selfcheckFlow()
	case "react":
		return reactFlow()
	case "panel":
		return panelFlow()
	case "judge":
		return judgeFlow()
	case "ensemble":
		return ensembleFlow()
	case "split":
		return splitFlow()
	case routePipeline:
		return pipelineFlow()
	case playbook.ByRules:
		return rulesFlow()
	case "task":
		return taskFlow()
	case "tool":
		return toolFlow()
	}
	return debateFlow()
}

// asking is a flow's move that queues one step.
func asking(role ledger.Role, step ledger.Step) func(*state) {
	return func(s *state) { s.ask(role, step) }
}

// askingAfresh is asking for an answer that does not revise the last one.
func askingAfresh(role ledger.Role, step ledger.Step) func(*state) {
	return func(s *state) {
		s.Proposal = nil
		s.ask(role, step)
	}
}
