package files

import (
	"cmp"
	"encoding/xml"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// merge is a range of cells that shows one value, which the file holds in the first alone.
type merge struct {
	left, top, right, bottom int
	value                    any
	fault                    error
}

// merges are those of a sheet that its rows have not yet passed, from the top down.
type merges []merge

// merges reads the ranges, which the file lists after its rows.
func (w *workbook) merges(sheet string) (found merges, _ error) {
	part, err := w.openSheet(sheet)
	if err != nil {
		return nil, err
	}
	defer func() { _ = part.Close() }()
	for markup := xml.NewDecoder(part); ; {
		token, err := markup.RawToken()
		// Reading the rows meets the same fault, after those before it.
		if err != nil {
			slices.SortFunc(found, func(a, b merge) int { return a.top - b.top })
			return found, nil
		}
		start, _ := token.(xml.StartElement)
		for _, attr := range start.Attr {
			if from, to, spans := strings.Cut(attr.Value, ":"); spans && start.Name.Local == "mergeCell" && attr.Name.Local == "ref" {
				left, top, errFrom := excelize.CellNameToCoordinates(from)
				right, bottom, errTo := excelize.CellNameToCoordinates(to)
				if err := cmp.Or(errFrom, errTo); err != nil {
					return nil, err
				}
				found = append(found, merge{left: left, top: top, right: right, bottom: bottom})
			}
		}
	}
}

// fill gives a row the values that merged cells show in it. Sideways, a value reaches only columns with a heading.
func (ms *merges) fill(line int, cells []any, fault error, header []column) ([]any, error) {
	for len(*ms) > 0 && (*ms)[0].bottom < line {
		*ms = (*ms)[1:]
	}
	// A row with nothing of its own is only the lower part of the one above.
	own := fault != nil || slices.ContainsFunc(cells, hasContent)
	for i := 0; own && i < len(*ms) && (*ms)[i].top <= line; i++ {
		m := &(*ms)[i]
		if m.top == line && m.left <= len(cells) {
			if m.value = cells[m.left-1]; m.value == nil {
				m.fault = fault
			}
		}
		if m.bottom < line {
			continue
		}
		fault = cmp.Or(fault, m.fault)
		for column := m.left; m.value != nil && column <= m.right; column++ {
			if column == m.left || column <= len(header) && header[column-1].section != "" {
				cells = append(cells, make([]any, max(0, column-len(cells)))...)
				cells[column-1] = m.value
			}
		}
	}
	return cells, fault
}
