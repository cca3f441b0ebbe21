package playbook

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
)

// Protocols lists the names that the protocol of a playbook without rules can have.
func Protocols() []string { return slices.Concat(plainProtocols, compositions) }

var (
	plainProtocols = []string{"debate", "crossfire", "review", "committee", "direct", "vote", "selfcheck", "react", "panel", "judge"}
	compositions   = []string{"ensemble", "split", "pipeline"}
	// filtered protocols have the prefilter on by default. The others are either cheap, or give a result that one answer cannot.
	filtered = []string{"debate", "crossfire", "ensemble", "split", "direct"}
)

const (
	maxSeats    = 15
	maxParts    = 8
	maxCriteria = 10
)

// Crossfire bounds the exchanges that follow the two openings.
type Crossfire struct {
	// Restate has the prefilter's model word the question neutrally first.
	Restate bool    `json:"restate,omitempty"`
	Rounds  int     `json:"rounds"`
	Quota   int     `json:"quota"`
	MinGain float64 `json:"min_gain"`
}

// Review bounds the rounds of producer, critics and arbiter.
type Review struct {
	Rounds int `json:"rounds"`
	Quota  int `json:"quota"`
	// Score has the arbiter add a mark from 1 to 5.
	Score bool `json:"score,omitempty"`
}

// Committee sets up the chair.
type Committee struct {
	// Criteria maps what the chair scores to its weight.
	Criteria map[string]float64 `json:"criteria,omitempty"`
}

// Seats is how many answer in parallel, in a vote or on a panel.
type Seats struct {
	Size int `json:"size"`
}

// React bounds the loop of look-ups.
type React struct {
	// Rounds caps how often the model may choose look-ups.
	Rounds int `json:"rounds"`
}

// Ensemble hears a case several times over.
type Ensemble struct {
	Size     int    `json:"size"`
	Protocol string `json:"protocol"`
}

// Split hears the parts of a question apart.
type Split struct {
	// Questions are the parts. Without them the prefilter's model finds up to Parts.
	Questions []string `json:"questions,omitempty"`
	Parts     int      `json:"parts"`
	Protocol  string   `json:"protocol"`
	// KeepOutcomes has each part choose among the case's outcomes. Otherwise a part is an open question.
	KeepOutcomes bool `json:"keep_outcomes,omitempty"`
}

// Uses reports whether any case, or any child of one, can take a protocol.
func (p *Playbook) Uses(protocol string) bool {
	used := []string{p.Protocol}
	if p.Prefilter.Enabled {
		used = append(used, p.Prefilter.LowRoute)
	}
	used = append(used, p.Discretions()...)
	if slices.Contains(used, "pipeline") {
		for _, stage := range p.Stages {
			used = append(used, stage.Protocol)
		}
	}
	return slices.Contains(used, protocol) ||
		slices.Contains(used, "ensemble") && p.Ensemble.Protocol == protocol ||
		slices.Contains(used, "split") && p.Split.Protocol == protocol
}

// Bounds returns the limits on the exchange between blue and red on a route.
func (p *Playbook) Bounds(route string) Debate {
	switch route {
	case "crossfire":
		c := p.Crossfire
		return Debate{Rounds: c.Rounds, Quota: c.Quota, MinChange: p.Debate.MinChange, JudgeRounds: true, MinGain: c.MinGain}
	case "review":
		return Debate{Rounds: p.Review.Rounds, Quota: p.Review.Quota}
	}
	return p.Debate
}

func protocolDefaults(p *Playbook) {
	p.Crossfire = Crossfire{Rounds: 3, Quota: 2, MinGain: 0.1}
	p.Review = Review{Rounds: 3, Quota: 3}
	p.Vote, p.Panel, p.React = Seats{5}, Seats{5}, React{4}
	p.Ensemble = Ensemble{Size: 3, Protocol: "debate"}
	p.Split = Split{Parts: 4, Protocol: "debate"}
}

func (s *source) fillInProtocols(p *Playbook) {
	if !s.has("prefilter") && !slices.Contains(filtered, p.Protocol) {
		p.Prefilter.Enabled = false
	}
	p.settleProtocols(func(protocol string) bool { return s.has(protocol) })
}

// settleProtocols keeps only the settings that are used or written, so that a new protocol changes no playbook's version.
func (p *Playbook) settleProtocols(written func(protocol string) bool) {
	if p.Uses("committee") && len(p.Committee.Criteria) == 0 {
		p.Committee.Criteria = map[string]float64{"merit": 1, "risk": 1, "feasibility": 1}
	}
	unwanted := func(protocol string) bool { return !p.Uses(protocol) && !written(protocol) }
	dropIf(unwanted("crossfire"), &p.Crossfire)
	dropIf(unwanted("review"), &p.Review)
	dropIf(unwanted("vote"), &p.Vote)
	dropIf(unwanted("panel"), &p.Panel)
	dropIf(unwanted("react"), &p.React)
	dropIf(unwanted("ensemble"), &p.Ensemble)
	dropIf(unwanted("split"), &p.Split)
}

func dropIf[T any](condition bool, settings *T) {
	if condition {
		*settings = *new(T)
	}
}

func (s *source) checkProtocol(path keyPath, name string, among []string) {
	switch closest, edits := words.Nearest(name, among); {
	case slices.Contains(among, name):
	case slices.Contains(compositions, name) || name == ByRules:
		s.fail(path, "%s cannot be nested here: use one of %s", name, strings.Join(among, ", "))
	case edits <= 2:
		s.fail(path, "%q is not a protocol; the nearest is %s", name, closest)
	default:
		s.fail(path, "%q is not a protocol: use one of %s", name, strings.Join(among, ", "))
	}
}

func (s *source) checkProtocols(p *Playbook) {
	s.checkProtocol(keyPath{"protocol"}, p.Protocol, append(Protocols(), ByRules))
	s.checkProtocol(keyPath{"prefilter", "low_route"}, p.Prefilter.LowRoute, Protocols())
	applies := func(protocol string) bool { return p.Uses(protocol) || s.has(protocol) }
	for _, bound := range []struct {
		protocol, key          string
		value, lowest, highest int
	}{
		{"crossfire", "rounds", p.Crossfire.Rounds, 1, 20}, {"crossfire", "quota", p.Crossfire.Quota, 1, 20},
		{"review", "rounds", p.Review.Rounds, 1, 20}, {"review", "quota", p.Review.Quota, 1, 20},
		{"vote", "size", p.Vote.Size, 2, MaxVotes}, {"panel", "size", p.Panel.Size, 2, maxSeats}, {"react", "rounds", p.React.Rounds, 1, 20},
		{"ensemble", "size", p.Ensemble.Size, 2, maxSeats}, {"split", "parts", p.Split.Parts, 2, maxParts},
	} {
		if applies(bound.protocol) {
			within(s, bound.value, bound.lowest, bound.highest, bound.protocol, bound.key)
		}
	}
	for _, route := range slices.Sorted(maps.Keys(p.Release.MinConfidence)) {
		s.checkProtocol(keyPath{"release", "min_confidence", route}, route, append(Protocols(), ByRules))
		within(s, p.Release.MinConfidence[route], 0, 2, "release", "min_confidence", route)
	}
	within(s, p.Crossfire.MinGain, 0, 4, "crossfire", "min_gain")
	if applies("ensemble") {
		s.checkProtocol(keyPath{"ensemble", "protocol"}, p.Ensemble.Protocol, plainProtocols)
	}
	if applies("split") {
		s.checkSplit(p.Split)
	}
	if applies("committee") {
		s.checkCriteria(p.Committee.Criteria, p.Uses("committee"))
	}
	if p.Protocol == ByRules && len(p.Rules) == 0 {
		s.fail(keyPath{"rules"}, "the protocol rules needs at least one rule")
	}
	if p.Uses("react") && len(p.Tools) == 0 {
		s.fail(keyPath{"tools"}, "react looks things up, so it needs at least one tool")
	}
}

// MaxVotes is the largest size of a vote.
const MaxVotes = 31

func (s *source) checkSplit(split Split) {
	s.checkProtocol(keyPath{"split", "protocol"}, split.Protocol, plainProtocols)
	if count := len(split.Questions); count == 1 || count > maxParts {
		s.fail(keyPath{"split", "questions"}, "list from 2 to %d, or none to have a model find them", maxParts)
	}
	for i, question := range split.Questions {
		if question == "" {
			s.fail(keyPath{"split", "questions", strconv.Itoa(i)}, "the question is empty")
		}
	}
	if split.Protocol == "vote" && !split.KeepOutcomes {
		s.fail(keyPath{"split", "protocol"}, "a vote cannot count answers to an open question: set keep_outcomes")
	}
}

func (s *source) checkCriteria(criteria map[string]float64, needed bool) {
	total := 0.0
	for _, name := range slices.Sorted(maps.Keys(criteria)) {
		if strings.TrimSpace(name) == "" || len(name) > 64 {
			s.fail(keyPath{"committee", "criteria", name}, "name a criterion in up to 64 bytes")
		}
		within(s, criteria[name], 0, 1000, "committee", "criteria", name)
		total += criteria[name]
	}
	if len(criteria) > maxCriteria || total == 0 && (needed || len(criteria) > 0) {
		s.fail(keyPath{"committee", "criteria"}, "list up to %d, at least one with a weight above 0", maxCriteria)
	}
}

// Varied returns a playbook with a version of its own, which is p after a change to a copy of it.
// A protocol that the change brings into use gets its default settings.
func (p *Playbook) Varied(change func(*Playbook)) (*Playbook, error) {
	var contents stored
	if err := decodeStrictly(p.bundle, &contents); err != nil {
		return nil, err
	}
	next, preset := contents.Playbook, defaults()
	next.Crossfire, next.Review, next.React = cmp.Or(next.Crossfire, preset.Crossfire), cmp.Or(next.Review, preset.Review), cmp.Or(next.React, preset.React)
	next.Vote, next.Panel, next.Ensemble = cmp.Or(next.Vote, preset.Vote), cmp.Or(next.Panel, preset.Panel), cmp.Or(next.Ensemble, preset.Ensemble)
	if next.Split.Protocol == "" {
		next.Split = preset.Split
	}
	change(next)
	next.settleProtocols(p.Configures)
	bundle, err := contents.encode()
	if err != nil {
		return nil, err
	}
	return Open(bundle)
}

// Configures reports whether the playbook holds settings for a protocol other than debate.
func (p *Playbook) Configures(protocol string) bool {
	settings := map[string]any{
		"crossfire": p.Crossfire, "review": p.Review, "committee": p.Committee, "vote": p.Vote, "react": p.React, "panel": p.Panel,
		"ensemble": p.Ensemble, "split": p.Split, "pipeline": p.Stages,
	}[protocol]
	return settings != nil && !reflect.ValueOf(settings).IsZero()
}
