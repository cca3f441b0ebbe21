//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/pkg/ledger"
)

// kind is a playbook and the way its cases go. Add a row to put a protocol under faults.
type kind struct {
	name string
	// share is its weight in the mix.
	share int
	// settings are added to commonPlaybook.
	settings string
	// script may change the simulator's answers.
	script func(*sim.Call)
	// blocked cases lack a hard field until they are amended.
	blocked bool
	// last is the role whose answer ends the case, in the status ends.
	last ledger.Role
	ends ledger.Status
}

const unfiltered = "prefilter: {enabled: false}\n"

var kinds = []*kind{
	{name: "direct", share: 4, settings: "protocol: direct\n" + unfiltered, last: sim.VerdictCheck, ends: ledger.Decided},
	{name: "routed", share: 4, script: answering("risk", "low"), last: sim.VerdictCheck, ends: ledger.Decided},
	{name: "debated", share: 4, last: sim.VerdictCheck, ends: ledger.Decided},
	{name: "blocked", share: 3, settings: unfiltered, blocked: true, last: sim.VerdictCheck, ends: ledger.Decided},
	{name: "held", share: 2, settings: unfiltered, script: answering("score", 1), last: ledger.Judge, ends: ledger.NeedsReview},
	deciding("crossfire", ""),
	deciding("review", ""),
	deciding("committee", ""),
	deciding("vote", ""),
	deciding("selfcheck", ""),
	// The tool has no address, so each call of it is recorded as unanswered.
	deciding("react", "react: {rounds: 2}\ntools: {orders: {args: {id: {type: string}}, http: {url_env: CHAOS_NO_ORDERS, url: '/{id}'}}}"),
	deciding("panel", ""),
	deciding("judge", ""),
	deciding("ensemble", "debate: {rounds: 1}"),
	deciding("split", "split: {protocol: selfcheck}"),
	{name: "held-parent", share: 1, settings: unfiltered + "protocol: ensemble\nensemble: {protocol: direct}", script: answering("confident", false), last: ledger.Blue, ends: ledger.NeedsReview},
	{name: "paced", share: 2, settings: unfiltered + paced, last: sim.VerdictCheck, ends: ledger.Decided},
	{name: "ruled", share: 2, settings: ruled, last: ledger.Judge, ends: ledger.Decided},
	{name: "pipeline", share: 2, settings: unfiltered + pipeline, blocked: true, last: sim.VerdictCheck, ends: ledger.Decided},
}

// cheap cases are decided from their facts.
var cheap = &kind{name: "cheap", settings: `rules: [{clause: "3.2", outcome: replace}]`, ends: ledger.Decided}

// paced compares times across workers: it has a rate limit that they share, and a time budget.
const paced = `protocol: selfcheck
budget: {case: {time: 30m}}
models: {shared: {url: $MODEL_URL, model: sim, api_key_env: GAVEL_API_KEY, requests_per_minute: 6000}}
roles: {blue: {model: shared}, judge: {model: shared}}
`

func deciding(protocol, settings string) *kind {
	return &kind{name: protocol, share: 1, settings: unfiltered + "protocol: " + protocol + "\n" + settings, last: sim.VerdictCheck, ends: ledger.Decided}
}

// ruled has a finding read, then debated as high-risk, and then a search for gaps.
const ruled = `prefilter: {high: [{when: "true"}]}
findings: {fell: {ask: Did it fall?, type: bool, unproven: false}}
rules: [{when: fell, outcome: deny}, {clause: "3.2", outcome: replace}]
`

// pipeline blocks in the middle, and has children of children.
const pipeline = `protocol: pipeline
ensemble: {size: 2, protocol: direct}
stages:
  cause: {task: Find the cause.}
  safety: {task: Is it safe?, after: cause, when: '"safety" in tags'}
  cover: {protocol: ensemble, outcomes: [covered, excluded], reads: cause}
  order: {task: Check the order., after: cause, gate: {hard: {order_id: {type: string}}}}
  last: {protocol: judge, reads: [cover, order], may_read: safety}
`

const orderGate = "gate: {hard: {order_id: {type: string}}}\n"

const commonPlaybook = `question: Must the shop replace the kettle?
outcomes: [deny, replace]
policy: [policy.md]
`

const policy = "3.2 A product that fails within 30 days of delivery is replaced free of charge.\n"

// answering sets a field of the reply, at any depth.
func answering(field string, value any) func(*sim.Call) {
	var set func(map[string]any)
	set = func(object map[string]any) {
		for name, old := range object {
			if inner, nested := old.(map[string]any); nested {
				set(inner)
			} else if name == field {
				object[name] = value
			}
		}
	}
	return func(c *sim.Call) { set(c.Answer) }
}

// writePlaybooks returns the flags that load them.
func writePlaybooks(dir, modelURL string) (flags []string, err error) {
	for _, k := range append(kinds, cheap) {
		path := filepath.Join(dir, k.name+".yaml")
		text := "name: " + k.name + "\n" + commonPlaybook + strings.ReplaceAll(k.settings, "$MODEL_URL", modelURL) + "\n"
		if k.name != "pipeline" {
			text += orderGate
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return nil, err
		}
		flags = append(flags, "--playbook", path)
	}
	return flags, os.WriteFile(filepath.Join(dir, "policy.md"), []byte(policy), 0o600)
}

// moment is what a cancellation, an erasure or a resubmission is aimed at.
type moment int

const (
	never moment = iota
	midway
	// atVerdict is around the last commit, and so the outbox's work on it.
	atVerdict
	atParking
	atArchiving
	// atRemoval is when a worker asks for the case to be removed from the log.
	atRemoval
	longAfter
)

// trial is one case: what is to be done to it, and what Gavel acknowledged.
type trial struct {
	kind    *kind
	id, key string
	// secondCopy is how long after the first the case is submitted again, unless it is negative.
	secondCopy    time.Duration
	amend         bool
	cancel, erase moment
	// again is when the finished case is submitted once more, with other content if it is an impostor.
	again    moment
	impostor bool
	// jitter, from 0 to 1, shifts each act around its moment.
	jitter float64

	lastCall, parked, finished, removed cue

	mu           sync.Mutex
	acknowledged acknowledged
}

type acknowledged struct {
	submitted, cancelled, copied, impostor bool
	// amendments holds the order id of each.
	amendments []string
}

type cue struct {
	fired chan struct{}
	fire  func()
}

func newCue() cue {
	fired := make(chan struct{})
	return cue{fired, sync.OnceFunc(func() { close(fired) })}
}

func newTrial(k *kind, id string) *trial {
	key := ledger.Ref{Namespace: ledger.Live, Playbook: k.name, ID: id}.Key()
	return &trial{kind: k, id: id, key: key, lastCall: newCue(), parked: newCue(), finished: newCue(), removed: newCue()}
}

func planTrials(random *rand.Rand, count int, cheapShare float64, latestCopy time.Duration) []*trial {
	var mix []*kind
	for _, k := range kinds {
		for range k.share {
			mix = append(mix, k)
		}
	}
	trials := make([]*trial, count)
	dear := 0
	for i := range trials {
		// The other kinds come in turn, so that a small run has them all. Users do less to the cheap cases, which are many.
		k, odds := cheap, 4
		if float64(dear) < (1-cheapShare)*float64(i+1) {
			k, odds, dear = mix[dear%len(mix)], 1, dear+1
		}
		t := newTrial(k, fmt.Sprintf("case %d", i))
		t.jitter, t.amend = random.Float64(), t.kind.blocked && random.IntN(4) > 0
		if t.secondCopy = -1; random.IntN(odds) == 0 {
			t.secondCopy = time.Duration(random.Float64() * float64(latestCopy) * float64(random.IntN(3)/2))
		}
		if k.ends.Final() && (!k.blocked || t.amend) && random.IntN(3*odds) == 0 {
			t.again, t.impostor = []moment{atArchiving, atRemoval, longAfter}[random.IntN(3)], random.IntN(2) == 0
		}
		moments := []moment{midway, atVerdict, atVerdict, atParking, atArchiving}
		switch at := moments[random.IntN(len(moments))]; random.IntN(32 * odds) {
		case 0, 1, 2, 3:
			t.cancel = at
		case 4:
			t.erase = at
		case 5:
			t.cancel, t.erase = at, moments[random.IntN(len(moments))]
		}
		trials[i] = t
	}
	return trials
}

// secret is in the case's evidence and metadata, and must be nowhere once the case is erased.
func (t *trial) secret() string { return "secret-" + t.key[:16] }

func (t *trial) body() ledger.Case {
	c := ledger.Case{
		ID: t.id, Playbook: t.kind.name, Facts: map[string]any{"failed_on_day": 20},
		Evidence: []ledger.Evidence{{ID: "inspection", Text: "The heating element of " + t.secret() + " has failed."}},
		Metadata: map[string]any{"customer": t.secret()},
	}
	if !t.kind.blocked {
		c.Facts["order_id"] = "A-7"
	}
	return c
}

// otherContent marks a submission that reuses a finished case's id.
const otherContent = "a different kettle"

func (t *trial) otherBody() ledger.Case {
	return ledger.Case{
		ID: t.id, Playbook: t.kind.name, Facts: map[string]any{"failed_on_day": 21, "order_id": "B-1"},
		Evidence: []ledger.Evidence{{ID: "inspection", Text: "The heating element of " + otherContent + " has failed."}},
	}
}

func (t *trial) called(c *sim.Call) {
	if t.kind.script != nil {
		t.kind.script(c)
	}
	if c.Role == string(t.kind.last) {
		t.lastCall.fire()
	}
}

func (t *trial) note(change func(*acknowledged)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.acknowledged)
}
