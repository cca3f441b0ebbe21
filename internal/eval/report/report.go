// Package report sets out an evaluation's figures as text, as JSON and as one HTML page.
package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/eval/stats"
)

// Report is the result of one study.
type Report struct {
	Study, Title string
	// Conclusions are for the reader to act on, and Notes say how the figures were made.
	Conclusions, Notes []string
	Tables             []Table
	// Transcripts are only in the HTML page.
	Transcripts []Transcript
}

// Transcript is one case as `gavel show` prints it.
type Transcript struct{ Title, Text string }

// Table is a list of rows that have the same figures. Key names it in JSON.
type Table struct {
	Key, Title string
	Rows       []Row
	// Across sets the rows side by side, for few rows with many figures.
	Across bool
	// Plots are the keys of the figures to draw. With Curve, the rows are points along a line.
	Plots []string
	Curve bool
}

// Row is an arm, a comparison or a case.
type Row struct {
	Name    string
	Figures []Figure
}

// Unit says how a figure is written.
type Unit int

// The units. A Text figure has no estimate.
const (
	Count Unit = iota
	Percent
	Decimal
	Money
	Text
)

// Figure is one cell. One with no Label is only in the JSON.
type Figure struct {
	Key, Label string
	Unit       Unit
	stats.Estimate
	Text string
}

// Get returns the row's figure of a key.
func (r Row) Get(key string) Figure {
	if i := slices.IndexFunc(r.Figures, func(f Figure) bool { return f.Key == key }); i >= 0 {
		return r.Figures[i]
	}
	return Figure{Estimate: stats.Exact(math.NaN())}
}

// Add appends a figure.
func (r *Row) Add(key, label string, unit Unit, estimate stats.Estimate) {
	r.Figures = append(r.Figures, Figure{Key: key, Label: label, Unit: unit, Estimate: estimate})
}

// Count appends a whole number.
func (r *Row) Count(key, label string, n int) { r.Add(key, label, Count, stats.Exact(n)) }

// Say appends some text.
func (r *Row) Say(key, label, text string) {
	r.Figures = append(r.Figures, Figure{Key: key, Label: label, Unit: Text, Text: text})
}

// Conclude appends a conclusion.
func (r *Report) Conclude(format string, args ...any) {
	r.Conclusions = append(r.Conclusions, fmt.Sprintf(format, args...))
}

func defined(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

func (u Unit) write(value float64) string {
	switch {
	case !defined(value):
		return "-"
	case u == Percent:
		return fmt.Sprintf("%.1f%%", 100*value)
	case u == Decimal:
		return fmt.Sprintf("%.3f", value)
	case u == Money && value != 0:
		return render.Cost(value)
	case math.Abs(value) >= 100:
		return humanize.Commaf(math.Round(value))
	}
	return humanize.Commaf(math.Round(10*value) / 10)
}

// Main is the figure without its interval.
func (f Figure) Main() string {
	if f.Unit == Text {
		return f.Text
	}
	return f.Unit.write(f.Value)
}

// Interval is "" where there is none to show.
func (f Figure) Interval() string {
	if f.Unit == Text || !defined(f.Value) || !defined(f.Low) || f.Low == f.High {
		return ""
	}
	return "(" + strings.TrimSuffix(f.Unit.write(f.Low), "%") + " to " + strings.TrimSuffix(f.Unit.write(f.High), "%") + ")"
}

func (f Figure) String() string { return strings.TrimSpace(f.Main() + " " + f.Interval()) }

// Grid lays a table out, headings first and with each line's name in front.
func (t Table) Grid() [][]Figure {
	text := func(s string) Figure { return Figure{Unit: Text, Text: s} }
	grid := [][]Figure{{text("")}}
	for i, row := range t.Rows {
		grid = append(grid, []Figure{text(row.Name)})
		for _, figure := range row.Figures {
			if figure.Label == "" {
				continue
			}
			if grid[i+1] = append(grid[i+1], figure); i == 0 {
				grid[0] = append(grid[0], text(figure.Label))
			}
		}
	}
	if !t.Across {
		return grid
	}
	turned := make([][]Figure, len(grid[0]))
	for _, line := range grid {
		for i, cell := range line {
			turned[i] = append(turned[i], cell)
		}
	}
	return turned
}

// members is a JSON object that keeps its order: a key, then its value.
type members []any

func (m members) MarshalJSON() ([]byte, error) {
	var parts [][]byte
	for pair := range slices.Chunk(m, 2) {
		value, err := json.Marshal(pair[1])
		if err != nil {
			return nil, err
		}
		parts = append(parts, fmt.Appendf(nil, "%q:%s", pair[0], value))
	}
	return slices.Concat([]byte("{"), bytes.Join(parts, []byte(",")), []byte("}")), nil
}

// MarshalJSON gives each figure as a number or null, with any interval under KEY_interval.
func (r Row) MarshalJSON() ([]byte, error) {
	object := members{"name", r.Name}
	for _, f := range r.Figures {
		switch {
		case f.Unit == Text:
			object = append(object, f.Key, f.Text)
		case !defined(f.Value):
			object = append(object, f.Key, nil)
		case defined(f.Low) && defined(f.High):
			object = append(object, f.Key, f.Value, f.Key+"_interval", []float64{f.Low, f.High})
		default:
			object = append(object, f.Key, f.Value)
		}
	}
	return object.MarshalJSON()
}

// MarshalJSON gives each table under its key.
func (r Report) MarshalJSON() ([]byte, error) {
	object := members{"study", r.Study}
	for _, table := range r.Tables {
		object = append(object, table.Key, append([]Row{}, table.Rows...))
	}
	return append(object, "conclusions", append([]string{}, r.Conclusions...), "notes", append([]string{}, r.Notes...)).MarshalJSON()
}
