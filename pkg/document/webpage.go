package document

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
)

// maxTags bounds the memory that a page's tree takes.
const maxTags = 600_000

var (
	unshownElements = strings.Fields("head script style template noscript select datalist rt rp")
	// breakingElements begin and end a paragraph.
	breakingElements = strings.Fields(`address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure
		footer form header hr legend li main nav p section summary`)
	listFormats = map[string]string{
		"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman", "1": "decimal",
		"lower-alpha": "lowerLetter", "lower-latin": "lowerLetter", "upper-alpha": "upperLetter", "upper-latin": "upperLetter",
		"lower-roman": "lowerRoman", "upper-roman": "upperRoman", "decimal": "decimal", "decimal-leading-zero": "decimalZero",
		"cjk-ideographic": "chineseCounting", "simp-chinese-informal": "chineseCounting", "trad-chinese-informal": "chineseCounting",
		"none": "none", "disc": "bullet", "circle": "bullet", "square": "bullet",
	}
	noteMark     = regexp.MustCompile(`^\[?([0-9]{1,4}|[ivx]{1,6}|[*†‡]{1,3})\]?$`)
	contentsName = regexp.MustCompile(`(?i)(?:^| )(?:toc|table[-_ ]of[-_ ]contents[0-9]*)(?: |$)`)
)

// webReader reads a page of HTML. It runs no script and fetches nothing.
type webReader struct {
	flow
	sheet styleSheet
	// notes gives the mark of each link to a footnote, and noteTexts that of each footnote.
	notes, noteTexts map[*html.Node]string
	hasMain          bool

	// block is being gathered, with its text and the number or bullet that is to go before it.
	block Block
	text  strings.Builder
	label string
	begun bool
}

// setting is what an element's content inherits.
type setting struct {
	kind                             Kind
	level, depth                     int
	bold, struck, link, note, inText bool
	list                             *webList
}

type webList struct {
	format     string
	next, step int
}

func (d *Document) readHTML(ctx context.Context, data []byte) error {
	if bytes.Count(data, []byte("<")) > maxTags || bytes.Count(data, []byte("=")) > 2*maxTags {
		return fail(ErrTooLarge, "it has over %d tags, or twice as many attributes", maxTags)
	}
	// Left to itself, the decoder judges by the first kilobyte.
	if !utf8.Valid(data) {
		encoding, _, _ := charset.DetermineEncoding(data, "")
		data, _ = encoding.NewDecoder().Bytes(data) // A decoder replaces what it cannot read.
	}
	if bytes.ContainsRune(data, 0) {
		return fail(ErrDamaged, "it is not HTML")
	}
	root, err := html.Parse(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	if err != nil {
		return fail(ErrDamaged, "%v", err)
	}
	r := &webReader{sheet: readStyleSheets(root), notes: map[*html.Node]string{}, noteTexts: map[*html.Node]string{}}
	r.survey(root)
	r.children(ctx, root, setting{})
	r.flush()
	return cmp.Or(ctx.Err(), r.fill(d, 0, 0))
}

func attribute(n *html.Node, name string) (string, bool) {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

func valueOf(n *html.Node, name string) string {
	value, _ := attribute(n, name)
	return value
}

func numberIn(n *html.Node, name string, otherwise int) int {
	if number, err := strconv.Atoi(strings.TrimSpace(valueOf(n, name))); err == nil {
		return number
	}
	return otherwise
}

func textOf(n *html.Node) string {
	var text strings.Builder
	for inner := range n.Descendants() {
		if inner.Type == html.TextNode {
			text.WriteString(inner.Data)
		}
	}
	return text.String()
}

// survey finds the footnotes: each is the later target of a raised link that reads as a mark.
func (r *webReader) survey(root *html.Node) {
	waiting := map[string]*html.Node{}
	for n := range root.Descendants() {
		if n.Type != html.ElementNode {
			continue
		}
		r.hasMain = r.hasMain || n.Data == "main"
		id := cmp.Or(valueOf(n, "id"), valueOf(n, "name"))
		if link := waiting[id]; link != nil {
			note := n
			for note.Parent != nil && !slices.Contains(breakingElements, note.Data) {
				note = note.Parent
			}
			if note.Data != "body" {
				mark := noteMark.FindStringSubmatch(strings.TrimSpace(textOf(link)))[1]
				r.notes[link], r.noteTexts[note], r.notes[n] = mark, mark, ""
			}
		}
		target, inPage := strings.CutPrefix(valueOf(n, "href"), "#")
		if inPage && target != "" && n.FirstChild != nil && (n.Parent.Data == "sup" || n.FirstChild.Data == "sup" || strings.Contains(target, "ftn")) &&
			noteMark.MatchString(strings.TrimSpace(textOf(n))) {
			if first := waiting[target]; first != nil {
				r.notes[n] = noteMark.FindStringSubmatch(strings.TrimSpace(textOf(first)))[1]
			} else {
				waiting[target] = n
			}
		}
	}
}

func (r *webReader) children(ctx context.Context, parent *html.Node, s setting) {
	for n := range parent.ChildNodes() {
		switch {
		case ctx.Err() != nil:
			return
		case n.Type == html.TextNode && s.kind == Code:
			for i, line := range strings.Split(n.Data, "\n") {
				if i > 0 {
					r.flush()
				}
				r.write(printable(line), s)
			}
		case n.Type == html.TextNode:
			r.write(printable(unwrapUnspaced(n.Data)), s)
		case n.Type == html.ElementNode:
			r.element(ctx, n, s)
		}
	}
}

func (r *webReader) write(text string, s setting) {
	if hasWords(text) {
		r.block.Link = s.link && (r.block.Link || !r.begun)
	}
	if !r.begun && strings.TrimSpace(text) != "" {
		r.begun, r.block.Kind, r.block.Level, r.block.Bold = true, s.kind, s.level, s.bold
		if s.kind == Paragraph && r.label != "" {
			r.block.Kind, r.block.Level = Item, s.depth
		} else if s.kind == Paragraph && s.depth > 0 {
			r.block.Level = s.depth + 1
		}
	}
	if s.struck {
		text = struck(text)
	}
	r.text.WriteString(text)
}

func (r *webReader) flush() {
	if r.begun {
		if r.block.Text = r.text.String(); r.label != "" {
			r.block.Text = r.label + " " + strings.TrimSpace(r.block.Text)
		}
		r.add(r.block)
		r.label = ""
	}
	r.block, r.begun = Block{}, false
	r.text.Reset()
}

func (r *webReader) element(ctx context.Context, n *html.Node, s setting) {
	style := r.sheet.of(n)
	_, hidden := attribute(n, "hidden")
	inPage := strings.HasPrefix(valueOf(n, "href"), "#")
	switch mark := r.notes[n]; {
	case slices.Contains(unshownElements, n.Data):
		return
	case hidden, style["display"] == "none", style["visibility"] == "hidden":
		r.block.Cut = true
		return
	case mark != "":
		r.write("[^"+mark+"]", s)
		return
	case s.note && inPage && (!hasWords(textOf(n)) || noteMark.MatchString(strings.TrimSpace(textOf(n)))):
		// This leads back to the text.
		return
	case r.noteTexts[n] != "":
		r.flush()
		r.addNote(r.noteTexts[n], 0, r.aside(func() { r.children(ctx, n, setting{note: true}); r.flush() }))
		return
	}
	s = r.inherit(n, style, s)
	s.link = s.link || inPage
	switch n.Data {
	case "br":
		if r.text.WriteByte('\n'); s.kind == Code {
			r.flush()
		}
	case "img", "svg", "canvas", "iframe", "object", "embed", "video":
		r.readImage(n, style, s)
	case "input":
		if kind := valueOf(n, "type"); kind == "checkbox" || kind == "radio" {
			_, checked := attribute(n, "checked")
			r.write(map[bool]string{true: "[x] ", false: "[ ] "}[checked], s)
		} else if kind != "hidden" && kind != "password" {
			r.write(printable(valueOf(n, "value")), s)
		}
	case "sup":
		if text := textOf(n); n.FirstChild != nil && n.FirstChild.Data != "a" && raised(text) != text {
			r.write("^", s)
		}
		r.children(ctx, n, s)
	case "table":
		r.table(ctx, n, s)
	case "ol", "ul", "menu":
		s.list, s.depth = newWebList(n, style), s.depth+1
		r.apart(ctx, n, s)
	case "li":
		r.flush()
		r.label = s.list.labelOf(n, style)
		r.apart(ctx, n, s)
		r.label = ""
	case "h1", "h2", "h3", "h4", "h5", "h6", "pre":
		r.apart(ctx, n, s)
	default:
		if slices.Contains(breakingElements, n.Data) && style["display"] != "inline" || style["display"] == "block" {
			r.apart(ctx, n, s)
		} else {
			r.children(ctx, n, s)
		}
	}
}

// apart reads an element whose content shares no paragraph with what is around it.
func (r *webReader) apart(ctx context.Context, n *html.Node, s setting) {
	r.flush()
	r.children(ctx, n, s)
	r.flush()
}

func (r *webReader) inherit(n *html.Node, style map[string]string, s setting) setting {
	weight, _ := strconv.Atoi(style["font-weight"]) // A weight may be a word.
	s.bold = s.bold || n.Data == "b" || n.Data == "strong" || style["font-weight"] == "bold" || weight >= 600
	s.struck = s.struck || n.Data == "del" || n.Data == "s" || n.Data == "strike" ||
		strings.Contains(style["text-decoration"]+style["text-decoration-line"], "line-through")
	s.inText = s.inText || n.Data == "main" || n.Data == "article" || n.Data == "section" || n.Data == "blockquote"
	role, title := valueOf(n, "role"), valueOf(n, "title")
	switch {
	case s.kind == Margin || s.kind == Contents:
	case role == "doc-toc", n.Data != "body" && n.Data != "html" && contentsName.MatchString(valueOf(n, "id")+" "+valueOf(n, "class")):
		s.kind = Contents
	case n.Data == "nav", role == "navigation", role == "banner", role == "contentinfo", n.Data == "div" && (title == "header" || title == "footer"),
		!s.inText && (n.Data == "footer" || r.hasMain && (n.Data == "header" || n.Data == "aside")):
		s.kind = Margin
	case n.Data == "pre":
		s.kind = Code
	case len(n.Data) == 2 && n.Data[0] == 'h' && n.Data[1] >= '1' && n.Data[1] <= '6':
		s.kind, s.level = Heading, int(n.Data[1]-'0')
	}
	return s
}

func listFormat(n *html.Node, style map[string]string) string {
	for _, name := range append(strings.Fields(style["list-style-type"]+" "+style["list-style"]), valueOf(n, "type")) {
		if format := listFormats[name]; format != "" {
			return format
		}
	}
	return ""
}

func newWebList(n *html.Node, style map[string]string) *webList {
	list := &webList{format: "bullet", next: 1, step: 1}
	if n.Data == "ol" {
		list.format = "decimal"
	}
	if _, reversed := attribute(n, "reversed"); reversed {
		list.next, list.step = 0, -1
		for item := range n.ChildNodes() {
			if item.Data == "li" {
				list.next++
			}
		}
	}
	list.format, list.next = cmp.Or(listFormat(n, style), list.format), numberIn(n, "start", list.next)
	return list
}

func (l *webList) labelOf(item *html.Node, style map[string]string) string {
	if l == nil {
		return "-"
	}
	n := numberIn(item, "value", l.next)
	l.next = n + l.step
	switch format := cmp.Or(listFormat(item, style), l.format); format {
	case "bullet":
		return "-"
	case "none":
		return ""
	case "chineseCounting":
		return spell(n, format) + "、"
	default:
		return spell(n, format) + "."
	}
}

func (r *webReader) table(ctx context.Context, table *html.Node, s setting) {
	r.flush()
	var rows [][][]Block
	// spans counts, for each column, the rows that the cell above still covers.
	spans := map[int]int{}
	for group := range table.ChildNodes() {
		if group.Data == "caption" {
			r.element(ctx, group, s)
		}
		for tr := range group.ChildNodes() {
			if _, hidden := attribute(tr, "hidden"); tr.Type != html.ElementNode || tr.Data != "tr" || hidden || r.sheet.of(tr)["display"] == "none" {
				continue
			}
			var row [][]Block
			fillSpanned := func() {
				for len(rows) > 0 && spans[len(row)] > 0 && len(row) < len(rows[len(rows)-1]) {
					spans[len(row)]--
					row = append(row, r.repeat(rows[len(rows)-1][len(row)]))
				}
			}
			for td := range tr.ChildNodes() {
				if td.Type != html.ElementNode {
					continue
				}
				fillSpanned()
				cell := r.aside(func() { r.element(ctx, td, r.inherit(tr, r.sheet.of(tr), s)); r.flush() })
				for n := max(numberIn(td, "colspan", 1), 1); n > 0; n-- {
					spans[len(row)], row = numberIn(td, "rowspan", 1)-1, append(row, r.repeat(cell))
					if len(row) >= maxColumns {
						break
					}
				}
			}
			fillSpanned()
			rows = append(rows, row)
		}
	}
	start := len(r.blocks)
	r.addTable(rows)
	for i := start; i < len(r.blocks) && (s.kind == Margin || s.kind == Contents); i++ {
		r.blocks[i].Kind = s.kind
	}
}

var unspacedBreak = regexp.MustCompile(`([\p{Han}\x{3001}-\x{30ff}\x{ff01}-\x{ff60}])[ \t]*\n\s*([\p{Han}\x{3001}-\x{30ff}\x{ff01}-\x{ff60}])`)

// unwrapUnspaced joins the lines of Chinese and Japanese, which have no space where a line was wrapped.
func unwrapUnspaced(text string) string { return unspacedBreak.ReplaceAllString(text, "$1$2") }
