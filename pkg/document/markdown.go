package document

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// rendering is Markdown or plain text as its reader sees it. It keeps the file's lines, because
// their layout tells a clause from a wrapped sentence, and errors point to them.
type rendering struct {
	// source has a zero in place of each hidden byte.
	source []byte
	// markdown is false for plain text, which shows its characters as they are.
	markdown bool
	starts   []int
	lines    []shownLine
	html     htmlState
}

// shownLine is what is shown of one line of the file.
type shownLine struct {
	// margin is the indent and the marks of lists, quotations and headings. It is all of a line that is no part of any prose.
	margin, text string
	// code is set in a fenced block, bold when the line begins in bold, and escaped when it begins with an escape.
	code, bold, escaped bool
	// linkEnd is the length of text after a link that opens the line and leads elsewhere on the page.
	linkEnd int
}

// indentedParagraphs reads indented text as prose: a policy indents its sub-clauses, and has no programs to show.
type indentedParagraphs struct{ parser.BlockParser }

func (indentedParagraphs) CanAcceptIndentedLine() bool { return true }

// newParser leaves out underlined headings, since a rule under a clause is more often a separator.
func newParser(markdown bool) parser.Parser {
	options := []parser.Option{parser.WithBlockParsers(
		util.Prioritized(parser.NewThematicBreakParser(), 1),
		util.Prioritized(parser.NewListParser(), 2),
		util.Prioritized(parser.NewListItemParser(), 3),
		util.Prioritized(parser.NewATXHeadingParser(parser.WithHeadingAttribute()), 4),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 5),
		util.Prioritized(parser.NewBlockquoteParser(), 6),
		util.Prioritized(parser.NewHTMLBlockParser(), 7),
		util.Prioritized(indentedParagraphs{parser.NewParagraphParser()}, 8),
	)}
	if markdown {
		options = append(options, parser.WithInlineParsers(parser.DefaultInlineParsers()...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...))
	}
	return parser.NewParser(options...)
}

var (
	tildeRule   = regexp.MustCompile(`(?m)^~{3,}$`)
	plainNumber = regexp.MustCompile(`^[0-9]+(?:\.[0-9]+)*[a-f]?$`)
	address     = regexp.MustCompile(`^$|[/#:]|\.[a-z]`)
	escape      = regexp.MustCompile(`\\[[:punct:]]|&#?[[:alnum:]]+;`)
)

// render gives the line of a comment that is never closed, or else 0.
func render(policy string, markdown bool) (lines []shownLine, openComment int) {
	if !markdown {
		policy = tildeRule.ReplaceAllLiteralString(policy, "---")
	}
	p := &rendering{source: []byte(policy), markdown: markdown}
	start := 0
	for written := range strings.SplitSeq(policy, "\n") {
		p.starts, start = append(p.starts, start), start+len(written)+1
	}
	document := newParser(markdown).Parse(text.NewReader([]byte(policy)))
	if offset := hide(p.source, document, markdown); offset >= 0 {
		return nil, p.lineAt(offset) + 1
	}
	for margin := range bytes.SplitSeq(p.source, []byte("\n")) {
		p.lines = append(p.lines, shownLine{margin: string(margin)})
	}
	p.block(document)
	return p.lines, 0
}

func (p *rendering) lineAt(offset int) int {
	n, exact := slices.BinarySearch(p.starts, offset)
	if exact {
		return n
	}
	return max(0, n-1)
}

func (p *rendering) block(node ast.Node) {
	segments := node.Lines().Sliced(0, node.Lines().Len())
	switch node := node.(type) {
	case *ast.FencedCodeBlock:
		for _, segment := range segments {
			p.lines[p.lineAt(segment.Start)].code = true
		}
	case *ast.LinkReferenceDefinition:
		// A footnote such as "[^1]: Excluded." has the same form, and is shown.
		if !bytes.HasPrefix(node.Label, []byte("^")) && address.Match(node.Destination) {
			for _, segment := range segments {
				p.lines[p.lineAt(segment.Start)].margin = "\x00"
			}
		}
	case *ast.HTMLBlock:
		if node.HasClosure() {
			segments = append(slices.Clone(segments), node.ClosureLine)
		}
		if p.markdown && len(segments) > 0 {
			p.clear(segments)
			p.writeHTML(segments)
		}
	case *ast.Paragraph, *ast.TextBlock, *ast.Heading:
		if p.markdown {
			p.clear(segments)
			p.inlines(node)
		}
	default:
		for child := node.FirstChild(); child != nil; child = child.NextSibling() {
			p.block(child)
		}
		if list, ok := node.(*ast.List); ok && list.IsOrdered() && p.markdown {
			p.renumber(list)
		}
	}
}

// clear leaves only the margin of each line, for its text to be written again.
func (p *rendering) clear(segments []text.Segment) {
	for _, segment := range segments {
		n := p.lineAt(segment.Start)
		p.lines[n].margin = string(p.source[p.starts[n]:segment.Start])
	}
}

func (p *rendering) inlines(parent ast.Node) {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		l := &p.lines[p.lineAt(child.Pos())]
		switch node := child.(type) {
		case *ast.Text:
			written := string(node.Segment.Value(p.source))
			if parent.Kind() == ast.KindCodeSpan {
				p.write(node.Segment.Start, strings.TrimSuffix(written, "\n"))
				continue
			}
			l.escaped = l.escaped || l.text == "" && strings.HasPrefix(written, `\`)
			p.write(node.Segment.Start, unescape(written))
		case *ast.RawHTML:
			p.writeHTML(node.Segments.Sliced(0, node.Segments.Len()))
		case *ast.AutoLink:
			p.write(node.Pos(), string(node.Label(p.source)))
		case *ast.Image:
		case *ast.Link:
			opens := l.text == "" || plainNumber.MatchString(strings.Trim(l.text, " .)"))
			if p.inlines(node); opens && bytes.HasPrefix(node.Destination, []byte("#")) {
				l.linkEnd = len(l.text)
			}
		case *ast.Emphasis:
			p.emphasis(node, l)
		default:
			p.inlines(node)
		}
	}
}

func (p *rendering) emphasis(node *ast.Emphasis, l *shownLine) {
	l.bold = l.bold || node.Level == 2 && l.text == ""
	// Without its stars, 40*30*20 would be one number.
	before, _ := utf8.DecodeLastRune(p.source[:max(0, node.Pos())])
	if node.Level == 1 && wordCharacter(before) {
		l.text += "*"
		defer func() { l.text += "*" }()
	}
	p.inlines(node)
}

// write adds text to the line that holds this offset of the source.
func (p *rendering) write(offset int, shown string) {
	if p.html.inRow {
		p.lines[p.html.row].text += strings.ReplaceAll(shown, "\n", " ")
	} else {
		p.lines[p.lineAt(offset)].text += shown
	}
}

func unescape(written string) string {
	if !strings.ContainsAny(written, `\&`) {
		return written
	}
	return escape.ReplaceAllStringFunc(written, func(m string) string {
		// In a table, a bar without its backslash would part two cells.
		if m == `\|` {
			return m
		}
		return string(util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations([]byte(m)))))
	})
}
