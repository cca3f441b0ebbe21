package batch

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gavel/gavel/internal/cases/files"
	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	shownRows = 3
	// mostColumns and longestCell keep a reading short, whatever the file holds.
	mostColumns = 200
	longestCell = 120
)

// submitter is a client, or a dry run of one.
type submitter interface {
	PlaybookFor(ctx context.Context, submitted ledger.Case, fallback string) (string, error)
	Submit(ctx context.Context, submitted ledger.Case) (client.Receipt, error)
}

// ReadColumn is one column of a table, or one field of the cases in JSON, as it was read.
type ReadColumn struct {
	Heading string   `json:"heading,omitempty" doc:"Absent for JSON."`
	Field   string   `json:"field" doc:"Where it goes, such as facts.amount or metadata.note."`
	First   []string `json:"first" doc:"Its values in the first rows, as the gate reads them."`
}

// Reading gathers how a dry run read its files. It is safe for concurrent use.
type Reading struct {
	mu      sync.Mutex
	placed  []files.Placement
	samples []map[string]any
}

// Place is for files.Options.Placed.
func (r *Reading) Place(p files.Placement) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.placed) < mostColumns && !slices.Contains(r.placed, p) {
		r.placed = append(r.placed, p)
	}
}

// Note takes each outcome of the run.
func (r *Reading) Note(outcome Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.samples) == shownRows {
		return
	}
	fields := files.Fields(outcome.Row.Case)
	if forecast := outcome.Receipt.Forecast; forecast != nil {
		for path, value := range forecast.Values {
			if fields["facts."+path] != nil {
				fields["facts."+path] = value
			}
		}
	}
	r.samples = append(r.samples, fields)
}

// Columns gives the table's columns in order, and then any other fields of the first rows.
func (r *Reading) Columns() (columns []ReadColumn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	placed, others := slices.Clone(r.placed), map[string]any{}
	for _, sample := range r.samples {
		maps.Copy(others, sample)
	}
	idFirst := func(a, b string) int {
		return strings.Compare(strings.TrimPrefix(a, "id"), strings.TrimPrefix(b, "id"))
	}
	for _, field := range slices.SortedFunc(maps.Keys(others), idFirst) {
		if len(placed) < mostColumns && !slices.ContainsFunc(placed, func(p files.Placement) bool { return p.Field == field }) {
			placed = append(placed, files.Placement{Field: field})
		}
	}
	for _, p := range placed {
		column := ReadColumn{Heading: p.Heading, Field: p.Field, First: make([]string, len(r.samples))}
		for i, sample := range r.samples {
			if value := sample[p.Field]; value != nil {
				column.First[i] = words.Clip(caseview.Written(value), longestCell)
			}
		}
		columns = append(columns, column)
	}
	return columns
}
