package changes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

const (
	mostParts = 200
	// partBytes leaves room in a case for the escapes of JSON.
	partBytes = ledger.MaxCaseBytes / 4
)

// Empty reports whether the diff changes no file.
func (c Change) Empty() bool { return len(c.files) == 0 }

// ID is that of the change's case or, if it has several parts, of their joined result.
func (c Change) ID() string {
	var text strings.Builder
	for _, f := range c.files {
		text.WriteString(f.header())
		for _, h := range f.hunks {
			text.WriteString(h.String())
		}
	}
	return idOf(text.String())
}

func idOf(diff string) string { return fmt.Sprintf("diff-%.32s", ledger.Hash([]byte(diff))) }

// Cases cuts the change into parts that a playbook's prompts hold whole. Each has its id from its own content,
// so a second push pays only for the parts that differ.
func (c Change) Cases(book *playbook.Playbook) (cases []ledger.Case, err error) {
	room := book.ContextTokens * 3 / 4
	if len(book.Policy) > 0 {
		room = book.ContextTokens / 2
	}
	parts := c.cut(room)
	if len(parts) > mostParts {
		return nil, fmt.Errorf("the change takes %d parts, and the limit is %d: leave out generated files, or raise the playbook's context_tokens", len(parts), mostParts)
	}
	exhibit := "diff"
	if len(book.Diffs) > 0 {
		exhibit = book.Diffs[0]
	} else if len(book.Gate.Evidence) == 1 {
		exhibit = book.Gate.Evidence[0].ID
	}
	for _, part := range parts {
		cases = append(cases, ledger.Case{ID: idOf(part), Playbook: book.Name, Evidence: []ledger.Evidence{{ID: exhibit, Text: part}}})
	}
	return cases, nil
}

// load is the share of a part that something takes.
type load = float64

// cut keeps a file whole if it fits a part, and else each of its hunks that does.
func (c Change) cut(roomTokens int) (parts []string) {
	var part strings.Builder
	var used load
	makeRoom := func(needed load) (fresh bool) {
		if fresh = part.Len() > 0 && used+needed > 1; fresh {
			parts, used = append(parts, part.String()), 0
			part.Reset()
		}
		return fresh
	}
	for _, f := range c.files {
		// Roles see each line behind its file and number.
		label := words.Tokens(f.after + ":10000 (removed)")
		weigh := func(lines ...string) (total load) {
			for _, line := range lines {
				total += max(load(label+words.Tokens(line))/load(roomTokens), load(len(line))/partBytes)
			}
			return total
		}
		header := f.header()
		whole := weigh(header)
		for _, h := range f.hunks {
			whole += weigh(h.lines...)
		}
		makeRoom(whole)
		part.WriteString(header)
		used += weigh(header)
		begun := false
		for _, h := range f.hunks {
			for _, piece := range h.pieces(weigh, 1-weigh(header)) {
				if begun && makeRoom(weigh(piece.lines...)) {
					part.WriteString(header)
					used += weigh(header)
				}
				part.WriteString(piece.String())
				used, begun = used+weigh(piece.lines...), true
			}
		}
	}
	makeRoom(2)
	return parts
}

// pieces cuts a hunk between lines, and numbers each piece as a hunk of its own.
func (h *hunk) pieces(weigh func(...string) load, room load) (pieces []*hunk) {
	next, used := h.starts, load(0)
	for _, line := range h.lines {
		takes := sides[line[0]]
		if used += weigh(line); pieces == nil || used > room && takes != [2]int{} {
			pieces, used = append(pieces, &hunk{starts: next}), weigh(line)
		}
		last := pieces[len(pieces)-1]
		last.lines, next = append(last.lines, line), [2]int{next[0] + takes[0], next[1] + takes[1]}
	}
	return pieces
}

func (h *hunk) String() string {
	starts, counts := h.starts, [2]int{}
	for side := range counts {
		for _, line := range h.lines {
			counts[side] += sides[line[0]][side]
		}
		if counts[side] == 0 {
			starts[side]--
		}
	}
	return fmt.Sprintf("@@ -%d,%d +%d,%d @@\n%s\n", starts[0], counts[0], starts[1], counts[1], strings.Join(h.lines, "\n"))
}

func (f *file) header() string {
	before, after := side("a/", f.before, f.added), side("b/", f.after, f.deleted)
	lines := slices.Concat([]string{"diff --git " + side("a/", f.before, false) + " " + side("b/", f.after, false)}, f.notes)
	if f.binary && f.index != "" {
		lines = append(lines, f.index)
	}
	if f.binary {
		lines = append(lines, "Binary files "+before+" and "+after+" differ")
	} else if len(f.hunks) > 0 {
		lines = append(lines, "--- "+before, "+++ "+after)
	}
	return strings.Join(lines, "\n") + "\n"
}
