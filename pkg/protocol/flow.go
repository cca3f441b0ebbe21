package protocol

import (
	"cmp"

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

// flows holds every protocol, and the routes of a pipeline's stages. It is set in init because flows refer to each other.
var flows map[string]flow

func init() {
	flows = map[string]flow{
		"debate": debateFlow(), "crossfire": crossfireFlow(), "review": reviewFlow(), "committee": committeeFlow(),
		routeDirect: directFlow(), "vote": voteFlow(), "selfcheck": selfcheckFlow(), "react": reactFlow(), "panel": panelFlow(), "judge": judgeFlow(),
		"ensemble": ensembleFlow(), "split": splitFlow(), routePipeline: pipelineFlow(), "task": taskFlow(), "tool": toolFlow(),
		playbook.ByRules: rulesFlow(),
	}
}

// flowNamed takes a case that has no route yet for a debate.
func flowNamed(name string) flow { return flows[cmp.Or(name, "debate")] }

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
