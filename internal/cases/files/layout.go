package files

import (
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

// Placement says where the cells under one of a table's headings go.
type Placement struct {
	Heading string
	// Field is a key of a case, such as id, or a path in it, such as facts.amount.
	Field string
}

func (t *table) noteLayout(columns []column) {
	for _, c := range columns {
		if t.opts.Placed != nil && c.section != "" {
			t.opts.Placed(Placement{c.heading, strings.TrimSuffix(string(c.section)+"."+c.name, ".")})
		}
	}
}

// Fields returns what a case holds, under the names that a Placement gives.
func Fields(c ledger.Case) map[string]any {
	fields := ledger.Case{Facts: map[string]any{
		string(sectionID): c.ID, string(sectionPlaybook): c.Playbook, string(sectionQuestion): c.Question, string(sectionSupersedes): c.Supersedes,
		string(sectionOutcomes): strings.Join(c.Outcomes, ", "), string(sectionTags): strings.Join(c.Tags, ", "),
		string(sectionFacts): c.Facts, string(sectionMetadata): c.Metadata, string(sectionExpected): c.Expected,
	}}.Leaves()
	for _, item := range c.Evidence {
		if item.File != "" {
			fields[string(sectionFile)+"."+item.ID] = item.File
		} else {
			fields[string(sectionEvidence)+"."+item.ID] = item.Text
		}
	}
	return fields
}
