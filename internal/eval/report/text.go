package report

import (
	"strings"

	"github.com/rivo/uniseg"

	"github.com/gavel/gavel/internal/cases/render"
)

// Text sets the report out for a terminal. A table with no title is only for the JSON.
func (r Report) Text() string {
	safe := func(text string) string { return render.Safe(strings.Join(strings.Fields(text), " ")) }
	lines := []string{safe(r.Title)}
	for _, table := range r.Tables {
		if table.Title == "" || len(table.Rows) == 0 {
			continue
		}
		grid := table.Grid()
		widths := make([]int, len(grid[0]))
		for _, line := range grid {
			for i, cell := range line {
				widths[i] = max(widths[i], uniseg.StringWidth(safe(cell.String())))
			}
		}
		lines = append(lines, "", safe(table.Title))
		for _, cells := range grid {
			var line strings.Builder
			for i, cell := range cells {
				text := safe(cell.String())
				line.WriteString("  " + text + strings.Repeat(" ", widths[i]-uniseg.StringWidth(text)))
			}
			lines = append(lines, strings.TrimRight(line.String(), " "))
		}
	}
	for _, paragraph := range [][]string{r.Conclusions, r.Notes} {
		if len(paragraph) > 0 {
			lines = append(lines, "")
		}
		for _, sentence := range paragraph {
			lines = append(lines, safe(sentence))
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
