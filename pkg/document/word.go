package document

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
)

// wordReader reads a Word file with its tracked changes accepted.
type wordReader struct {
	flow
	styles  wordStyles
	numbers *wordNumbers
	// notes holds footnotes and endnotes by the name of their reference and their id.
	notes map[string]*element
	// cited are the notes that the text has referred to, in order.
	cited []citedNote
	// page is 0 unless Word has marked where it broke the pages.
	page int
	// fields are the instructions of the fields that are open, such as TOC.
	fields []string
	// carried is the text of a paragraph whose end was deleted, and which runs on into the next.
	carried string
	// links gives the parts that the body refers to, by id. It is nil elsewhere, since each part has ids of its own.
	links    map[string]string
	inMargin bool
	// embedded is set when the file holds text in another format, which Word converts only as it opens the file.
	embedded bool
}

type citedNote struct {
	note *element
	page int
}

func (d *Document) readWord(ctx context.Context, data []byte) error {
	parts, links, err := wordParts(ctx, data)
	if err != nil {
		return err
	}
	body := parts["document"].child("body")
	if body == nil {
		return fail(ErrUnsupported, "it is an archive or another kind of Office file")
	}
	r := &wordReader{styles: wordStyles{}, numbers: newWordNumbers(parts["numbering"]), notes: map[string]*element{}}
	for _, style := range parts["styles"].all() {
		r.styles[style.attribute("styleId")] = style
	}
	delete(r.styles, "")
	for _, note := range slices.Concat(parts["footnotes"].all(), parts["endnotes"].all()) {
		r.notes[note.name+"Reference"+note.attribute("id")] = note
	}
	if holds(body, "lastRenderedPageBreak") {
		r.page = 1
	}
	first := r.page
	r.readMargins(parts["header"])
	r.links, r.hasBody = links, false
	r.readBlocks(body)
	r.links = nil
	last := r.page
	for i, cited := range r.cited {
		r.addNote(strconv.Itoa(i+1), cited.page, r.aside(func() { r.readBlocks(cited.note) }))
	}
	r.page = last
	r.readMargins(parts["footer"])
	r.rankTitle()
	if err := r.fill(d, first, max(last, r.page)); err != nil {
		return err
	}
	d.Pages[0].Unread = d.Pages[0].Unread || r.embedded
	return nil
}

// wordParts parses the parts that hold text, and joins those of one kind.
func wordParts(ctx context.Context, data []byte) (parts map[string]*element, links map[string]string, _ error) {
	files, err := openArchive(data)
	if err != nil {
		return nil, nil, err
	}
	top, _, err := files.related(ctx, "")
	if err != nil || len(top["officeDocument"]) == 0 {
		return nil, nil, err
	}
	names, links, err := files.related(ctx, top["officeDocument"][0])
	if err != nil {
		return nil, nil, err
	}
	names["document"], parts = top["officeDocument"][:1], map[string]*element{}
	for _, kind := range []string{"document", "styles", "numbering", "footnotes", "endnotes", "header", "footer"} {
		parts[kind] = &element{}
		for _, name := range names[kind] {
			root, err := files.parse(ctx, name)
			if err != nil {
				return nil, nil, err
			} else if root == nil {
				return nil, nil, fail(ErrDamaged, "its part %q is missing", name)
			}
			parts[kind].children = append(parts[kind].children, root.children...)
		}
	}
	return parts, links, nil
}

func holds(e *element, name string) bool {
	return e.name == name || slices.ContainsFunc(e.children, func(c *element) bool { return holds(c, name) })
}

func (r *wordReader) readMargins(part *element) {
	seen := map[string]bool{}
	r.inMargin = true
	defer func() { r.inMargin = false }()
	for _, b := range r.aside(func() { r.readBlocks(part) }) {
		if !seen[b.Text] {
			seen[b.Text] = true
			r.add(Block{Kind: Margin, Text: b.Text, Page: b.Page})
		}
	}
}

// rankTitle puts the headings under the title, which until now has level 0.
func (r *wordReader) rankTitle() {
	if slices.ContainsFunc(r.blocks, func(b Block) bool { return b.Kind == Heading && b.Level == 0 }) {
		for i, b := range r.blocks {
			if b.Kind == Heading {
				r.blocks[i].Level++
			}
		}
	}
}

func (r *wordReader) readBlocks(parent *element) {
	for _, e := range parent.all() {
		switch e.name {
		case "p":
			r.readParagraph(e)
		case "tbl":
			r.readTable(e)
		case "altChunk":
			r.embedded = true
			r.addPicture(Picture{Page: r.page, Source: r.links[e.attribute("id")]}, false)
		case "del", "moveFrom", "Fallback":
		case "sdt":
			start := len(r.blocks)
			r.readBlocks(e.child("sdtContent"))
			if e.child("sdtPr", "docPartObj", "docPartGallery").value() == "Table of Contents" {
				for i := start; i < len(r.blocks); i++ {
					r.blocks[i].Kind = Contents
				}
			}
		default:
			r.readBlocks(e)
		}
	}
}

// within returns the rows of a table or the cells of a row, which content controls may wrap.
func within(parent *element, name string) []*element {
	var found []*element
	for _, e := range parent.all() {
		if e.name == name {
			found = append(found, e)
		} else {
			found = append(found, within(e, name)...)
		}
	}
	return found
}

func (r *wordReader) readTable(table *element) {
	var rows [][][]Block
	for _, tr := range within(table, "tr") {
		if tr.child("trPr", "del") != nil {
			continue
		}
		row := make([][]Block, min(max(tr.child("trPr", "gridBefore").number(0), 0), maxColumns))
		start, end := r.page, r.page
		for _, tc := range within(tr, "tc") {
			// Word marks a break in each cell of the row that it falls in.
			r.page = start
			cell := r.aside(func() { r.readBlocks(tc) })
			end = max(end, r.page)
			if merge := tc.child("tcPr", "vMerge"); merge != nil && merge.value() != "restart" && len(rows) > 0 && len(row) < len(rows[len(rows)-1]) {
				cell = r.repeat(rows[len(rows)-1][len(row)])
			}
			row = append(row, cell)
			for n := min(tc.child("tcPr", "gridSpan").number(1), maxColumns); n > 1 && len(row) < maxColumns; n-- {
				row = append(row, r.repeat(cell))
			}
		}
		r.page, rows = end, append(rows, row)
	}
	r.addTable(rows)
}

// paragraph is the text of a paragraph while its runs are read.
type paragraph struct {
	Block
	style string
	text  strings.Builder
	// boxes are the text boxes that are anchored in it.
	boxes []*element
	begun bool
}

func (r *wordReader) readParagraph(e *element) {
	properties := e.child("pPr")
	p := &paragraph{style: properties.child("pStyle").value(), Block: Block{Page: r.page}}
	property := func(path ...string) *element {
		return cmp.Or(properties.child(path...), r.styles.find(p.style, append([]string{"pPr"}, path...)...))
	}
	r.readRuns(e, p)
	text := r.carried + p.text.String()
	if r.carried = ""; properties.child("rPr", "del") != nil || properties.child("rPr", "moveFrom") != nil ||
		properties.child("rPr", "vanish").on() && !p.begun {
		r.carried = text
		return
	}
	list := property("numPr", "numId").value()
	depth := property("numPr", "ilvl").number(r.numbers.depthOf(list, p.style))
	label := r.numbers.next(list, depth)
	name, outline := r.styles.name(p.style), property("outlineLvl").number(wordLevels)
	if n, err := strconv.Atoi(strings.TrimPrefix(name, "heading ")); err == nil && strings.HasPrefix(name, "heading ") {
		outline = n - 1
	}
	switch {
	case p.Kind == Contents, strings.HasPrefix(name, "toc "), name == "contents heading":
		p.Kind = Contents
	case name == "title":
		p.Kind = Heading
	// Contracts give whole numbered clauses a heading's style, for its numbers.
	case outline >= 0 && outline < wordLevels && (label == "" || !readsAsProse(text)):
		p.Kind, p.Level = Heading, outline+1
		text = strings.ReplaceAll(text, "\n", " ")
	case label != "":
		p.Kind, p.Level = Item, depth+1
	case r.numbers.level(list, depth) != nil:
		p.Level = depth + 2
	}
	if label != "" && p.begun {
		text = label + " " + text
	}
	p.Text = text
	r.add(p.Block)
	for _, box := range p.boxes {
		r.readBlocks(box)
	}
}

func (r *wordReader) readRuns(parent *element, p *paragraph) {
	for _, e := range parent.all() {
		switch e.name {
		case "pPr", "del", "moveFrom", "Fallback":
		case "r":
			r.readRun(e, p)
		default:
			r.readRuns(e, p)
		}
	}
}

func (r *wordReader) readRun(run *element, p *paragraph) {
	property := func(name string) *element {
		return cmp.Or(run.child("rPr", name), r.styles.find(run.child("rPr", "rStyle").value(), "rPr", name), r.styles.find(p.style, "rPr", name))
	}
	var shown strings.Builder
	for _, e := range run.children {
		if e.name == "lastRenderedPageBreak" && r.page > 0 {
			if r.page++; !p.begun {
				p.Page = r.page
			}
		}
		if r.readField(e); property("vanish").on() {
			p.Cut = p.Cut || e.name == "t"
		} else {
			shown.WriteString(r.shows(e, p))
		}
	}
	text := shown.String()
	if !p.begun && strings.TrimSpace(text) != "" {
		p.begun, p.Bold = true, property("b").on()
		if slices.ContainsFunc(r.fields, func(field string) bool { return strings.HasPrefix(strings.TrimSpace(field), "TOC ") }) {
			p.Kind = Contents
		}
	}
	if property("vertAlign").value() == "superscript" {
		text = raised(text)
	}
	if property("strike").on() || property("dstrike").on() {
		text = struck(text)
	}
	p.text.WriteString(text)
}

func (r *wordReader) readField(e *element) {
	switch open := len(r.fields); {
	case e.attribute("fldCharType") == "begin" && open < maxDepth:
		r.fields = append(r.fields, "")
	case e.attribute("fldCharType") == "end" && open > 0:
		r.fields = r.fields[:open-1]
	case e.name == "instrText" && open > 0 && len(r.fields[open-1]) < 100:
		r.fields[open-1] += e.text
	}
}

// shows returns the text of one part of a run.
func (r *wordReader) shows(e *element, p *paragraph) string {
	switch e.name {
	case "t":
		return printable(e.text)
	case "tab", "ptab":
		return " "
	case "br", "cr":
		return "\n"
	case "noBreakHyphen":
		return "-"
	case "sym":
		// A symbol may be a tick or a minus: that it is there must show.
		return "\ufffd"
	case "footnoteReference", "endnoteReference":
		if note := r.notes[e.name+e.attribute("id")]; note != nil {
			delete(r.notes, e.name+e.attribute("id"))
			r.cited = append(r.cited, citedNote{note, r.page})
			return "[^" + strconv.Itoa(len(r.cited)) + "]"
		}
	case "ruby":
		r.readRuns(e.child("rubyBase"), p)
	case "drawing", "pict", "object", "contentPart", "AlternateContent":
		e = cmp.Or(e.child("Choice"), e)
		p.boxes = append(p.boxes, within(e, "txbxContent")...)
		r.readDrawing(e, p)
	}
	return ""
}
