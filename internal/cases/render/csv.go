package render

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// cellRunes stays within Excel's 32,767 UTF-16 units, past which a cell spills into the next row.
const cellRunes = 16000

// formulaStart finds where a spreadsheet could begin a formula. One that is set for decimal
// commas splits a row at semicolons whatever its quotes, so a cell can begin there too.
var formulaStart = regexp.MustCompile(`(^|;)([\s"\pZ\p{Cf}]*[-=+@－＝＋＠−])`)

// CSV writes results as a table for a spreadsheet, one line each.
type CSV struct {
	out              io.Writer
	outputs, amounts []string
	begun            bool
}

// NewCSV gives each output of the playbooks a column.
func NewCSV(out io.Writer, books []*playbook.Playbook) *CSV {
	var outputs, amounts []string
	for _, book := range books {
		outputs = slices.AppendSeq(outputs, maps.Keys(book.Outputs))
		amounts = append(amounts, book.Amounts()...)
	}
	slices.Sort(outputs)
	slices.Sort(amounts)
	return &CSV{out: out, outputs: slices.Compact(outputs), amounts: slices.Compact(amounts)}
}

// Begin writes the header, once.
func (c *CSV) Begin() error {
	if c.begun {
		return nil
	}
	c.begun = true
	// Without a byte-order mark, Excel takes the file to be in the system's old encoding.
	if _, err := io.WriteString(c.out, "\uFEFF"); err != nil {
		return err
	}
	return c.line(c.fields(ledger.Result{}), func(f field) string { return inert(f.heading) })
}

// Write adds a result.
func (c *CSV) Write(result ledger.Result) error {
	if err := c.Begin(); err != nil {
		return err
	}
	return c.line(c.fields(result), field.cell)
}

func (c *CSV) line(fields []field, text func(field) string) error {
	cells := make([]string, len(fields))
	for i, f := range fields {
		cells[i] = text(f)
	}
	w := csv.NewWriter(c.out)
	w.UseCRLF = true
	return w.WriteAll([][]string{cells})
}

type field struct {
	heading string
	value   any
}

func (c *CSV) fields(r ledger.Result) []field {
	fields := []field{{"id", r.ID}, {"playbook", r.Playbook}, {"status", string(r.Status)}, {"outcome", r.Outcome}}
	// A case keeps its playbook's version, which may have had other outputs.
	others := maps.Clone(r.Outputs)
	for _, name := range c.outputs {
		fields = append(fields, field{"outputs." + name, r.Outputs[name]})
		delete(others, name)
	}
	var proposed, row string
	if r.Proposed != nil {
		proposed = r.Proposed.Outcome
	}
	if r.File != "" {
		row = r.File + ":" + strconv.Itoa(r.Line)
	}
	var sources []string
	for _, citation := range r.Citations {
		if source := citation.Source + onPage(citation.Page); citation.Verified && !slices.Contains(sources, source) {
			sources = append(sources, source)
		}
	}
	return slices.Concat(fields, []field{
		{"decision", r.Decision}, {"summary", r.Summary}, {"citations", sources},
		{"missing", r.Missing}, {"reasons", r.Reasons}, {"flags", r.Flags}, {"proposed", proposed}, {"supersedes", r.Supersedes},
		{"route", r.Route}, {"at", r.At.UTC().Format(time.RFC3339)}, {"calls", r.Usage.Calls}, {"cost", r.Usage.Cost},
		{"metadata", r.Metadata}, {"other_outputs", others}, {"rejected_row", row}, {"record_hash", r.RecordHash},
	}, c.chainFields(r))
}

// chainFields come last, so that the columns before them keep their places.
func (c *CSV) chainFields(r ledger.Result) []field {
	var inForce string
	if r.InForce != nil {
		inForce = r.InForce.ID
	} else if r.Status == ledger.Decided && !r.Replaced() {
		inForce = r.ID
	}
	fields := []field{{"superseded_by", r.SupersededBy}, {"in_force", inForce}}
	for _, path := range c.amounts {
		fields = append(fields, field{"change." + path, r.Change[path]})
	}
	var reversal string
	if r.Reversal != nil {
		reversal = signed(r.Reversal.Change, r.Reversal.Currency)
	}
	return append(fields, field{"reversal", reversal}, field{"letter", r.Letter}, field{"currency", r.Currency})
}

func (f field) cell() string {
	switch value := f.value.(type) {
	case nil:
		return ""
	case json.Number:
		return value.String() // A negative number is no formula, and must still add up.
	case float64, int:
		return caseview.Written(value) // A negative number is no formula, and must still add up.
	case []string:
		return inert(strings.Join(value, " | "))
	case map[string]any:
		if len(value) == 0 {
			return ""
		}
	}
	return inert(caseview.Written(f.value))
}

// inert makes text into one line in which no spreadsheet finds a formula.
func inert(text string) string {
	text = strings.ReplaceAll(Safe(text), "\n", " ")
	return words.Clip(formulaStart.ReplaceAllString(text, "$1'$2"), cellRunes)
}
