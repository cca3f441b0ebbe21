package document

import (
	"slices"
	"strconv"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

const (
	// tagDepth is how far down a file's tags a table is looked for.
	tagDepth = 40
	// absentTags is how many children in a row may be on other pages before the rest are taken to be so too.
	absentTags = 64
)

// slot is the cell that a tagged file says a word is in. Places alone cannot tell the cells of a tight table.
type slot struct {
	// row is the path to the row's tag, which is the same on each page that it reaches.
	row             string
	column, columns int
}

// mayHaveTable spares most pages the reading of their tags, which takes longer the longer the file is.
func (s *sheet) mayHaveTable() bool {
	for i, l := range s.lines {
		if i > 0 && (cell{{line: s.lines[i-1]}}).beside(piece{line: l}) {
			return true
		}
		for n := 1; n < len(l.words); n++ {
			if l.words[n].left-l.words[n-1].right > 0.5*l.size {
				return true
			}
		}
	}
	return false
}

// setSlots tells words their cells. Tags that cannot be read leave the table to be found by its places.
func (s *sheet) setSlots(text *pdfText, page requests.Page) {
	if !s.mayHaveTable() {
		return
	}
	slots := text.file.readSlots(page)
	if len(slots) == 0 {
		return
	}
	heights := map[*slot]int{}
	for _, l := range s.lines {
		for i := range l.words {
			w := &l.words[i]
			if w.slot = slots[text.contentID(w.index)]; w.slot == nil {
				break // The line is in no table, and each word costs calls.
			} else if i == 0 || l.words[i-1].slot != w.slot {
				heights[w.slot]++
			}
		}
	}
	laysOutPage := map[string]bool{}
	for at, lines := range heights {
		laysOutPage[at.row] = laysOutPage[at.row] || lines > cellLines
	}
	for _, l := range s.lines {
		if slices.ContainsFunc(l.words, func(w word) bool { return w.slot == nil || laysOutPage[w.slot.row] }) {
			for i := range l.words {
				l.words[i].slot = nil
			}
		}
	}
}

// contentID returns the number by which tags refer to a character, or -1.
func (t *pdfText) contentID(index int) int {
	t.file.handles++
	object, err := t.file.FPDFText_GetTextObject(&requests.FPDFText_GetTextObject{TextPage: t.page, Index: index})
	if err != nil {
		return -1
	}
	found, err := t.file.FPDFPageObj_GetMarkedContentID(&requests.FPDFPageObj_GetMarkedContentID{PageObject: object.TextObject})
	if err != nil {
		return -1
	}
	return found.MarkedContentID
}

// tagWalk gathers the slots of one page, by content id.
type tagWalk struct {
	*pdfFile
	slots map[int]*slot
}

func (f *pdfFile) readSlots(page requests.Page) map[int]*slot {
	tree, err := f.FPDF_StructTree_GetForPage(&requests.FPDF_StructTree_GetForPage{Page: page})
	if err != nil {
		return nil
	}
	defer func() { _, _ = f.FPDF_StructTree_Close(&requests.FPDF_StructTree_Close{StructTree: tree.StructTree}) }()
	roots, err := f.FPDF_StructTree_CountChildren(&requests.FPDF_StructTree_CountChildren{StructTree: tree.StructTree})
	if err != nil {
		return nil
	}
	walk := tagWalk{f, map[int]*slot{}}
	walk.children("", roots.Count, func(i int) bool {
		root, err := f.FPDF_StructTree_GetChildAtIndex(&requests.FPDF_StructTree_GetChildAtIndex{StructTree: tree.StructTree, Index: i})
		if err == nil {
			walk.visit(root.StructElement, strconv.Itoa(i), tagDepth, nil)
		}
		return err == nil
	})
	return walk.slots
}

// children tries each child that may be on the page. A tag may have one for every paragraph of the
// file, so a long list is entered where the last page entered it.
func (w tagWalk) children(path string, count int, onPage func(int) bool) {
	from, found, absent := w.tagsEntered[path], false, 0
	for n := 0; n < count && absent < absentTags; n++ {
		i := (from + n) % count
		switch {
		case onPage(i):
			if !found && count > absentTags {
				w.tagsEntered[path] = i
			}
			found, absent = true, 0
		case found:
			absent++
		}
	}
}

func (w tagWalk) visit(tag references.FPDF_STRUCTELEMENT, path string, depth int, within *slot) {
	w.handles++
	count, err := w.FPDF_StructElement_CountChildren(&requests.FPDF_StructElement_CountChildren{StructElement: tag})
	if err != nil || depth == 0 {
		return
	}
	isRow := false
	if within == nil && count.Count > 1 && count.Count <= maxColumns {
		kind, err := w.FPDF_StructElement_GetType(&requests.FPDF_StructElement_GetType{StructElement: tag})
		isRow = err == nil && kind.Type == "TR"
	}
	w.children(path, count.Count, func(i int) bool {
		at := within
		if isRow {
			at = &slot{path, i, count.Count}
		}
		child, err := w.FPDF_StructElement_GetChildAtIndex(&requests.FPDF_StructElement_GetChildAtIndex{StructElement: tag, Index: i})
		if err == nil {
			w.visit(child.StructElement, path+"/"+strconv.Itoa(i), depth-1, at)
			return true
		}
		if at == nil {
			return false
		}
		content, err := w.FPDF_StructElement_GetChildMarkedContentID(&requests.FPDF_StructElement_GetChildMarkedContentID{StructElement: tag, Index: i})
		if err == nil {
			w.slots[content.ChildMarkedContentID] = at
		}
		return err == nil
	})
}
