package files

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/gavel/gavel/internal/text/words"
)

// A section is the key of a case that a column fills.
type section string

const (
	sectionID         section = "id"
	sectionPlaybook   section = "playbook"
	sectionQuestion   section = "question"
	sectionOutcomes   section = "outcomes"
	sectionTags       section = "tags"
	sectionSupersedes section = "supersedes"
	sectionFacts      section = "facts"
	sectionEvidence   section = "evidence"
	sectionFile       section = "file"
	sectionMetadata   section = "metadata"
	sectionExpected   section = "expected"
	// sectionOpen is a fact or metadata, as the row's playbook decides.
	sectionOpen section = "open"
)

// column says where the cells under one heading go. The zero value has no heading.
type column struct {
	heading string
	section section
	// name is the dotted path within the section.
	name string
}

func parseHeading(heading string) column {
	name := plainName(heading)
	if isIDHeading(heading) {
		name = string(sectionID)
	}
	if name == "" {
		return column{}
	}
	switch whole := section(name); whole {
	case sectionID, sectionPlaybook, sectionQuestion, sectionOutcomes, sectionTags, sectionSupersedes:
		return column{heading: heading, section: whole}
	}
	prefix, rest, _ := strings.Cut(name, ".")
	switch within := section(strings.Trim(prefix, "_")); within {
	case sectionFacts, sectionEvidence, sectionFile, sectionMetadata, sectionExpected:
		if rest = strings.TrimLeft(rest, "_"); rest != "" {
			// These names come back in results, so they stay as they were typed,
			// unless capitals in the prefix show that the heading was restyled.
			typedPrefix, typed, _ := strings.Cut(norm.NFKC.String(heading), ".")
			if within != sectionFacts && within != sectionExpected && typedPrefix == strings.ToLower(typedPrefix) {
				rest = strings.Join(strings.Fields(typed), " ")
			}
			return column{heading: heading, section: within, name: rest}
		}
	}
	return column{heading: heading, section: sectionOpen, name: name}
}

func isIDHeading(heading string) bool {
	return words.SameName(heading, string(sectionID)) && len(strings.Fields(heading)) == 1
}

// plainName turns "Order ID" into order_id.
func plainName(heading string) string {
	return strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(heading))), "_")
}

// path splits a dotted name. The dot of "No. of items" or "Ref." is only a dot.
func (c column) path() []string {
	path := strings.Split(c.name, ".")
	if slices.Contains(path, "") || strings.Contains(c.heading, ". ") && strings.Contains(plainName(c.name), "._") {
		return []string{c.name}
	}
	return path
}

// resolve settles the open columns against a playbook's declared facts, and
// returns the headings that became metadata, and those that were taken to have lost a dot.
func resolve(header []column, names Names) (columns []column, undeclared, redotted []string) {
	columns, declared := slices.Clone(header), names.Declared
	for i := range columns {
		c := &columns[i]
		// A playbook's own fact, such as file.size, keeps its column.
		if fact := plainName(c.heading); c.section == sectionFile && slices.ContainsFunc(slices.Concat(declared, names.Mentioned), func(path string) bool { return words.Under(fact, path) }) {
			c.section, c.name = sectionOpen, fact
		}
		if c.section == sectionEvidence || c.section == sectionFile {
			c.name = respell(c.name, after(names.Mentioned, "evidence."))
		}
		if c.section != sectionOpen && c.section != sectionFacts {
			continue
		}
		match := slices.Index(declared, c.name)
		if match < 0 {
			loose := words.PathKey(c.name)
			match = slices.IndexFunc(declared, func(path string) bool { return words.PathKey(path) == loose })
		}
		within, rest := c.undotted(names)
		switch {
		case match >= 0:
			c.section, c.name = sectionFacts, declared[match]
		case within != "":
			c.section, c.name = within, rest
			redotted = append(redotted, fmt.Sprintf("%q as %s.%s", c.heading, within, rest))
		case c.section == sectionOpen && len(declared) > 0 && !c.wanted(header, names):
			c.section = sectionMetadata
			undeclared = append(undeclared, c.heading)
		default:
			c.section, c.name = sectionFacts, respell(c.name, names.Mentioned)
		}
	}
	return columns, undeclared, redotted
}

// wanted reports whether an undeclared column must still be a fact: the playbook reads or masks it,
// or it is nearly a declared fact that has no column, which the gate must then see in order to block.
func (c column) wanted(header []column, names Names) bool {
	return slices.ContainsFunc(names.Mentioned, func(path string) bool { return words.Under(c.name, path) }) ||
		slices.ContainsFunc(names.Declared, func(path string) bool {
			return words.Under(c.name, path) || words.NearMiss(c.name, path) &&
				!slices.ContainsFunc(header, func(other column) bool { return words.PathKey(other.name) == words.PathKey(path) })
		})
}

// undotted reads "Expected Outcome" as expected.outcome, which as a fact would show a model its label.
// Evidence must be one that the playbook knows, since evidence_count may well be a fact.
func (c column) undotted(names Names) (section, string) {
	if c.section != sectionOpen {
		return "", ""
	}
	if words.PathKey(c.name) == "expectedoutcome" {
		return sectionExpected, "outcome"
	}
	if rest, ok := strings.CutPrefix(c.name, "metadata_"); ok && rest != "" {
		return sectionMetadata, rest
	}
	for _, id := range after(names.Mentioned, "evidence.") {
		if loose := words.PathKey(c.name); loose == words.PathKey(id) || loose == words.PathKey("evidence"+id) {
			return sectionEvidence, id
		}
	}
	return "", ""
}

// holdsIDs reports whether a heading ends as "Order ID", orderId, "Card No." and 订单号 do.
var holdsIDs = regexp.MustCompile(`(?i:(?:^|[\s_.-])(?:id|no\.?|nr\.?|number|code|ref|sku|iban))$|[a-z]I[dD]$|[号號]$`).MatchString

// respell gives a dotted name the known spelling of itself, or of its longest known start.
func respell(name string, known []string) string {
	for end := len(name); end > 0 && !slices.Contains(known, name[:end]); end = strings.LastIndex(name[:end], ".") {
		if i := slices.IndexFunc(known, func(k string) bool { return words.PathKey(k) == words.PathKey(name[:end]) }); i >= 0 {
			return known[i] + name[end:]
		}
	}
	return name
}

// after returns what follows the prefix in the names that have it.
func after(names []string, prefix string) (rests []string) {
	for _, name := range names {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			rests = append(rests, rest)
		}
	}
	return rests
}

// checkDistinct refuses two columns that would fill the same place.
func checkDistinct(columns []column) error {
	seen := map[column]int{}
	for i, c := range columns {
		place := column{section: c.section, name: c.name}
		if earlier, ok := seen[place]; ok && c.section != "" {
			return fmt.Errorf("columns %d (%q) and %d (%q) name the same field: rename or remove one",
				earlier+1, columns[earlier].heading, i+1, c.heading)
		}
		seen[place] = i
	}
	return nil
}
