package faultsim

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/playbook"
)

// plot is a playbook, and how the model answers under it.
type plot struct {
	name string
	// twin is book under another name.
	book, twin *playbook.Playbook
	script     func(*sim.Call)
	replies    sync.Map
}

// protocolSettings are what a protocol needs, or what keeps it short. One that has no entry runs on its defaults.
var protocolSettings = map[string]string{
	// The tool has no address, so each call of it is recorded as unanswered.
	"react":    "react: {rounds: 2}\ntools: {orders: {args: {id: {type: string}}, http: {url_env: FAULTSIM_NO_ORDERS, url: '/{id}'}}}",
	"ensemble": "ensemble: {size: 2, protocol: direct}",
	"split":    "split: {protocol: direct}",
	"pipeline": `ensemble: {size: 2, protocol: direct}
stages:
  cause: {task: Find the cause.}
  courier: {task: Book a courier., after: cause, gate: {hard: {address: {type: string}}}}
  last: {protocol: ensemble, reads: cause, after: courier}`,
}

const rules = `findings: {fell: {ask: Did it fall?, type: bool, unproven: false}}
rules: [{when: fell, outcome: deny}, {clause: "3.2", outcome: replace}]
`

func answering(field string, value any) func(*sim.Call) {
	return func(call *sim.Call) {
		if call.Asks(field) {
			call.Answer[field] = value
		}
	}
}

// loadPlots gives one for each protocol, and some more. A seed takes them in turn.
func loadPlots(t testing.TB) []*plot {
	type draft struct {
		yaml   string
		script func(*sim.Call)
	}
	const direct = testbed.Playbook + "protocol: direct\n"
	unsure := answering("confident", false)
	drafts := map[string]draft{
		"rules":       {yaml: testbed.Routed + rules},
		"risky rules": {yaml: testbed.Routed + rules + `prefilter: {high: [{when: "true"}]}`},
		"shadowed":    {testbed.Routed + "prefilter: {shadow: 1}\ndebate: {rounds: 1}", answering("risk", "low")},
		"approvals":   {yaml: direct + `release: {hold_when: [{when: "true", reason: It needs two., approvals: 2}]}`},
		"payouts":     {yaml: testbed.Routed + "outputs: {amount: {type: money}}\nrules: [{clause: '3.2', outcome: replace, outputs: {amount: 59.9}}]"},
		"held":        {direct, unsure},
		"held child":  {testbed.Playbook + "protocol: ensemble\n" + protocolSettings["ensemble"], unsure},
		"budget":      {yaml: testbed.Playbook + "protocol: vote\nbudget: {day: {calls: 9}}"},
	}
	for _, name := range playbook.Protocols() {
		drafts[name] = draft{yaml: testbed.Playbook + "protocol: " + name + "\n" + protocolSettings[name]}
	}
	var plots []*plot
	for _, name := range slices.Sorted(maps.Keys(drafts)) {
		d := drafts[name]
		plots = append(plots, &plot{
			name: name, script: d.script, book: testbed.LoadPlaybook(t, d.yaml, nil),
			twin: testbed.LoadPlaybook(t, strings.Replace(d.yaml, "name: kettle", "name: twin", 1), nil),
		})
	}
	return plots
}
