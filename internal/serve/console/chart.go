package console

import (
	"fmt"
	"math"
	"slices"
)

// chart is a column for each day. Its measures are percentages, so that it fits any width.
type chart struct {
	Title, Top string
	Series     []series
	Columns    []column
}

// series names one colour of a chart.
type series struct{ Name, Class string }

type column struct {
	Day    string
	Values []string
	Blocks []block
}

type block struct{ Class, X, Y, Width, Height string }

// dayChart stacks each day's values, which are in the order of the series.
func dayChart(title string, all []series, days []day, values func(day) []float64, format func(float64) string) chart {
	var tallest float64
	for _, d := range days {
		var sum float64
		for _, value := range values(d) {
			sum += value
		}
		tallest = max(tallest, sum)
	}
	top, slot := roundedUp(tallest), 1/float64(len(days))
	c := chart{Title: title, Top: format(top), Series: all}
	for i, d := range days {
		col, base := column{Day: d.Date.Format("2 Jan")}, 1.0
		stacked := values(d)
		for s, colour := range all {
			value := stacked[s]
			col.Values = append(col.Values, format(value))
			if base -= value / top; value > 0 {
				col.Blocks = append(col.Blocks, block{colour.Class, share((float64(i) + 0.15) * slot), share(base), share(0.7 * slot), share(value / top)})
			}
		}
		c.Columns = append(c.Columns, col)
	}
	return c
}

// Ticks returns the days to write under the axis.
func (c chart) Ticks() []string { return []string{c.Columns[0].Day, c.Columns[len(c.Columns)-1].Day} }

// roundedUp returns 1, 2 or 5 times a power of ten.
func roundedUp(value float64) float64 {
	if value <= 0 {
		return 1
	}
	unit := math.Pow(10, math.Floor(math.Log10(value)))
	steps := []float64{1, 2, 5, 10}
	return unit * steps[max(0, slices.IndexFunc(steps, func(step float64) bool { return step*unit*1.000001 >= value }))]
}

func share(part float64) string { return fmt.Sprintf("%.2f%%", 100*part) }

// bar is one line of a horizontal chart.
type bar struct {
	Name, Note, Address string
	Value               int
	Width               string
}

func scaled(bars []bar) []bar {
	longest := 1
	for _, b := range bars {
		longest = max(longest, b.Value)
	}
	for i := range bars {
		bars[i].Width = share(float64(bars[i].Value) / float64(longest))
	}
	return bars
}
