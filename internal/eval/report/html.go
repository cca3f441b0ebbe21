package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"

	"github.com/gavel/gavel/internal/text/words"
)

//go:embed page.html
var pageText string

var page = template.Must(template.New("").Parse(pageText))

// WriteHTML writes a page that needs no other file and runs no script.
func (r Report) WriteHTML(w io.Writer) error { return page.Execute(w, r) }

// The frame of a plot, in its own units.
const (
	plotLeft, plotWidth = 64.0, 280.0
	plotTop, plotHeight = 12.0, 150.0
	ticks               = 4
)

// Plot draws one figure for each row, as a point with its interval.
type Plot struct {
	Title  string
	Points []Point
	Ticks  []Point
	// Line joins the points of a curve.
	Line string
}

// Point is a place in a plot, with its label.
type Point struct {
	X, Y, Low, High float64
	Label, Value    string
	Shown           bool
}

// Drawn returns the table's plots.
func (t Table) Drawn() (plots []Plot) {
	for _, key := range t.Plots {
		if plot, ok := t.plot(key); ok {
			plots = append(plots, plot)
		}
	}
	return plots
}

func (t Table) plot(key string) (plot Plot, any bool) {
	var top float64
	var unit Unit
	for _, row := range t.Rows {
		if f := row.Get(key); defined(f.Value) {
			if top, unit, plot.Title, any = max(top, f.Value), f.Unit, f.Label, true; defined(f.High) {
				top = max(top, f.High)
			}
		}
	}
	if top = roundUp(top); unit == Percent {
		top = 1
	}
	y := func(value float64) float64 { return math.Round(plotTop + plotHeight*(1-value/top)) }
	for i := range ticks + 1 {
		value := top * float64(i) / ticks
		plot.Ticks = append(plot.Ticks, Point{Y: y(value), Label: unit.write(value)})
	}
	for i, row := range t.Rows {
		f := row.Get(key)
		p := Point{X: math.Round(plotLeft + plotWidth*(float64(i)+0.5)/float64(len(t.Rows))), Label: words.Clip(row.Name, 48/len(t.Rows)), Value: f.String()}
		if p.Shown = defined(f.Value); p.Shown {
			if p.Y, p.Low, p.High = y(f.Value), y(f.Value), y(f.Value); defined(f.Low) {
				p.Low, p.High = y(f.Low), y(f.High)
			}
			if t.Curve {
				plot.Line += fmt.Sprintf("%g,%g ", p.X, p.Y)
			}
		}
		plot.Points = append(plot.Points, p)
	}
	return plot, any
}

// roundUp gives an axis an end that divides well.
func roundUp(top float64) float64 {
	if top <= 0 {
		return 1
	}
	step := 2 * math.Pow(10, math.Floor(math.Log10(top)))
	return step * math.Ceil(top/step)
}
