package recall

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/rules"
)

// Change is one difference between two versions of a playbook.
type Change struct {
	// Kind is clause, rule or setting.
	Kind   string          `json:"kind"`
	Change evidence.Change `json:"change"`
	// ID is a clause's id, a rule's place from 1, or a setting's key. WasID is the earlier one, if that differs.
	ID    string `json:"id"`
	WasID string `json:"was_id,omitempty"`
	// Was and Now are a clause's text, and the JSON of anything else.
	Was string `json:"was,omitempty"`
	Now string `json:"now,omitempty"`
}

// ClauseChanges lists what differs between two policies.
func ClauseChanges(earlier, later *evidence.Corpus) []Change {
	var changes []Change
	for _, d := range evidence.Compare(earlier, later) {
		changes = append(changes, newChange("clause", d.Change, d.Was.ID, d.Now.ID, d.Was.Text, d.Now.Text))
	}
	return changes
}

func newChange(kind string, change evidence.Change, wasID, id, was, now string) Change {
	if id == "" || id == wasID {
		id, wasID = wasID, ""
	}
	return Change{Kind: kind, Change: change, ID: id, WasID: wasID, Was: was, Now: now}
}

// Changes lists what differs between two playbooks: clauses, then rules, then all else.
func Changes(earlier, later *playbook.Playbook) []Change {
	return slices.Concat(ClauseChanges(earlier.Corpus(), later.Corpus()), ruleChanges(earlier.Rules, later.Rules), settingChanges(earlier, later))
}

func asJSON(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It is part of a bundle, which is JSON.
	return strings.TrimSpace(out.String())
}

// effect is what a rule does, without what it says of itself.
func effect(r rules.Rule) string {
	r.Clause, r.Reason, r.When = nil, "", strings.TrimSpace(r.When)
	return asJSON(r)
}

func ruleChanges(was, now []rules.Rule) []Change {
	partners, claimed := slices.Repeat([]int{-1}, len(now)), make([]bool, len(was))
	for _, alike := range []func(i, j int) bool{
		func(i, j int) bool { return effect(now[i]) == effect(was[j]) },
		func(i, j int) bool { return now[i].When == was[j].When },
		func(i, j int) bool { return now[i].Clause != nil && slices.Equal(now[i].Clause, was[j].Clause) },
		func(i, j int) bool { return i == j },
	} {
		for i := range now {
			for j := 0; j < len(was) && partners[i] < 0; j++ {
				if !claimed[j] && alike(i, j) {
					partners[i], claimed[j] = j, true
				}
			}
		}
	}
	var changes []Change
	for i, j := range partners {
		place := strconv.Itoa(i + 1)
		switch {
		case j < 0:
			changes = append(changes, newChange("rule", evidence.Added, "", place, "", asJSON(now[i])))
		case asJSON(was[j]) != asJSON(now[i]):
			changes = append(changes, newChange("rule", evidence.Changed, strconv.Itoa(j+1), place, asJSON(was[j]), asJSON(now[i])))
		case slices.ContainsFunc(partners[i:], func(after int) bool { return after >= 0 && after < j }):
			changes = append(changes, newChange("rule", evidence.Moved, strconv.Itoa(j+1), place, asJSON(was[j]), asJSON(now[i])))
		}
	}
	for j, rule := range was {
		if !claimed[j] {
			changes = append(changes, newChange("rule", evidence.Removed, strconv.Itoa(j+1), "", asJSON(rule), ""))
		}
	}
	return changes
}

// settings gives each value of a playbook by its dotted key, but for its rules and its policy.
func settings(book *playbook.Playbook) map[string]any {
	var bundle struct{ Playbook, Prompts map[string]any }
	_ = json.Unmarshal(book.Bundle(), &bundle) // The playbook was opened from it.
	all := map[string]any{}
	var add func(key string, value any)
	add = func(key string, value any) {
		nested, ok := value.(map[string]any)
		if !ok {
			all[key] = value
		}
		for name, value := range nested {
			add(key+"."+name, value)
		}
	}
	add("prompts", bundle.Prompts)
	for key, value := range bundle.Playbook {
		if key != "rules" {
			add(key, value)
		}
	}
	return all
}

func settingChanges(earlier, later *playbook.Playbook) []Change {
	was, now := settings(earlier), settings(later)
	keys := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(now))
	slices.Sort(keys)
	var changes []Change
	for _, key := range slices.Compact(keys) {
		before, had := was[key]
		switch after, has := now[key]; {
		case !had:
			changes = append(changes, Change{Kind: "setting", Change: evidence.Added, ID: key, Now: asJSON(after)})
		case !has:
			changes = append(changes, Change{Kind: "setting", Change: evidence.Removed, ID: key, Was: asJSON(before)})
		case !reflect.DeepEqual(before, after):
			changes = append(changes, Change{Kind: "setting", Change: evidence.Changed, ID: key, Was: asJSON(before), Now: asJSON(after)})
		}
	}
	return changes
}

// Reach says which verdicts under an earlier playbook a later one may decide otherwise.
type Reach struct {
	// Sources are the ids by which they cite a clause that was changed or removed.
	Sources []string
	// Added are the new clauses that no rule or finding names. No verdict can have cited them.
	Added []string
	// rules holds, by place from 1, the earlier rules whose cases may now go another way.
	rules map[int]bool
	// clauses are those of the rules that changed, which a verdict that several rules agree on names.
	clauses map[string]bool
}

// ReachOf compares two versions.
func ReachOf(earlier, later *playbook.Playbook) Reach {
	r := Reach{rules: map[int]bool{}, clauses: map[string]bool{}}
	named := map[string]bool{}
	for _, rule := range later.Rules {
		markNamed(named, later, rule.Clause)
	}
	for _, finding := range later.Findings {
		markNamed(named, later, finding.Clause)
	}
	gone := map[string]bool{}
	for _, d := range evidence.Compare(earlier.Corpus(), later.Corpus()) {
		if d.Change == evidence.Added && !named[d.Now.ID] {
			r.Added = append(r.Added, d.Now.ID)
		} else if d.Change == evidence.Changed || d.Change == evidence.Removed {
			gone[d.Was.ID], gone[d.Was.Within] = true, true
		}
	}
	delete(gone, "")
	r.Sources = withInner(gone, earlier.Corpus())
	// A finding is read in the light of its clauses.
	altered := map[string]bool{}
	for name, finding := range earlier.Findings {
		read := map[string]bool{}
		markNamed(read, earlier, finding.Clause)
		altered[name] = slices.ContainsFunc(r.Sources, func(id string) bool { return read[id] })
	}
	maps.DeleteFunc(altered, func(_ string, changed bool) bool { return !changed })
	r.findRules(earlier, later, alteredNames(earlier, later, altered))
	return r
}

func markNamed(ids map[string]bool, book *playbook.Playbook, names []string) {
	for _, name := range names {
		for _, clause := range book.Corpus().Named(name) {
			ids[clause.ID], ids[clause.Within] = true, true
		}
	}
}

// withInner adds to some clauses their items and aliases. A change to one item, or to the words after them, may bear on all.
func withInner(ids map[string]bool, policy *evidence.Corpus) []string {
	var all []string
	for _, source := range policy.Citable() {
		if ids[source.ID] || ids[source.Within] {
			all = append(all, source.ID)
		}
	}
	return all
}

// findRules uses that the first rule that holds decides: a case keeps its verdict
// if its rule does the same, and every rule now above it was tried on it before.
func (r Reach) findRules(earlier, later *playbook.Playbook, altered map[string]bool) {
	tried := map[string]bool{}
	for j, rule := range earlier.Rules {
		i := slices.IndexFunc(later.Rules, func(now rules.Rule) bool { return effect(now) == effect(rule) })
		if i < 0 || mentions(altered, rule.When+" "+strings.Join(slices.Collect(maps.Values(rule.Outputs)), " ")) {
			r.rules[j+1] = true
			markNamed(r.clauses, earlier, rule.Clause)
		} else if slices.ContainsFunc(later.Rules[:i], func(above rules.Rule) bool { return !tried[above.When] || mentions(altered, above.When) }) {
			r.rules[j+1] = true
		}
		tried[rule.When] = true
	}
	// Under rules that are new, no verdict has one.
	if len(earlier.Rules) == 0 && len(later.Rules) > 0 {
		r.rules[0] = true
	}
}

var identifier = regexp.MustCompile(`[\pL_][\pL\pN_]*`)

func mentions(names map[string]bool, expression string) bool {
	return slices.ContainsFunc(identifier.FindAllString(expression, -1), func(name string) bool { return names[name] })
}

// definitionKey finds the name in the key of a setting that an expression may read.
var definitionKey = regexp.MustCompile(`^(?:findings|tables|let|gate\.[a-z_]+)\.([^.]+)`)

// alteredNames adds the findings, tables, values and facts whose definitions changed, and those that are made from them.
func alteredNames(earlier, later *playbook.Playbook, altered map[string]bool) map[string]bool {
	for _, change := range settingChanges(earlier, later) {
		if m := definitionKey.FindStringSubmatch(change.ID); m != nil && !strings.HasSuffix(change.ID, ".clause") && !strings.HasSuffix(change.ID, ".description") {
			altered[m[1]] = true
		}
	}
	definitions := settings(later)
	for before := -1; before != len(altered); {
		before = len(altered)
		for key, value := range definitions {
			expression, _ := value.(string)
			if m := definitionKey.FindStringSubmatch(key); m != nil && !strings.HasPrefix(key, "findings.") && mentions(altered, expression) {
				altered[m[1]] = true
			}
		}
	}
	return altered
}

// TouchesRules reports whether any rule's cases may go another way.
func (r Reach) TouchesRules() bool { return len(r.rules) > 0 }

// TouchesRule reports whether a verdict that this rule gave may change. One that no rule gave was left to discretion, perhaps by a rule that changed.
func (r Reach) TouchesRule(rule *ledger.RuleRef) bool {
	if rule == nil {
		return r.TouchesRules()
	}
	return r.rules[rule.Index] || slices.ContainsFunc(rule.Clauses, func(id string) bool { return r.clauses["policy:"+strings.TrimPrefix(id, "policy:")] })
}
