package document

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

var (
	frontMatter = regexp.MustCompile(`^(?:---\n[a-z_-]+:.*\n(?:(?:[\w-]+:.*|[ #-].*|)\n)*?---|\+\+\+\n(?:.*\n)*?\+\+\+)(?:\n|$)`)
	// hiddenStart skips an escape, and a range such as 3~~5. It finds the name of an element in group 1 or 2.
	hiddenStart = regexp.MustCompile(`\\.|[0-9]~~[0-9]|~{3,}|<!--|~~|(?i)<(del|s|strike|script|style|template)(?:\s[^<>]*)?>|` +
		`<([a-z][a-z0-9]*)\s(?:[^<>]*\s)?(?:hidden(?:[\s=][^<>]*)?|style=[^<>]*(?:display: ?none|line-through)[^<>]*)>`)
	// struckEnd finds the closing tildes, in group 1, or else the end of the paragraph.
	struckEnd = regexp.MustCompile(`[^\s~](~~)|\n[ \t]*\n|$`)
)

// hide puts zeros in place of what is no part of a policy: its front matter,
// comments, and text that is struck out. It returns the offset of a comment
// that is never closed, which would hide all the rest, or else -1.
func hide(source []byte, document ast.Node, markdown bool) (openComment int) {
	prose := bytes.Clone(source)
	for _, code := range codeIn(document) {
		fill(prose[code.Start:code.Stop], 'x')
	}
	if markdown {
		fill(source[:len(frontMatter.Find(source))], 0)
	}
	return zeroHidden(source, prose)
}

// zeroHidden changes source where prose, which is as long, hides something.
func zeroHidden(source, prose []byte) (openComment int) {
	if !bytes.Contains(prose, []byte("<")) && !bytes.Contains(prose, []byte("~~")) {
		return -1
	}
	// These spare a search to the end for each of many marks that never close.
	unstruck, lastEndTag := 0, bytes.LastIndex(prose, []byte("</"))
	for from := 0; ; {
		m := hiddenStart.FindSubmatchIndex(prose[from:])
		if m == nil {
			return -1
		}
		start, length := from+m[0], 0
		switch opening := string(prose[start : from+m[1]]); {
		case opening == "~~" && start >= unstruck && start+2 < len(prose) && prose[start+2] > ' ':
			if end := struckEnd.FindSubmatchIndex(prose[start:]); end[2] >= 0 {
				length = end[1]
			} else {
				unstruck = start + end[1]
			}
		case opening == "<!--":
			if length = bytes.Index(prose[start+2:], []byte("-->")) + len("<!-->"); length < len("<!-->") {
				return start
			}
		case opening[0] == '<' && start < lastEndTag:
			length = elementLength(prose[start:], string(prose[from+max(m[2], m[4]):from+max(m[3], m[5])]))
		}
		fill(source[start:start+length], 0)
		from = max(start+length, from+m[1])
	}
}

// elementLength returns the length of the element that html begins with, or 0 if it is never closed.
func elementLength(html []byte, name string) int {
	depth := 0
	for end := 0; ; {
		m := htmlTag.FindSubmatchIndex(html[end:])
		if m == nil {
			return 0
		}
		if strings.EqualFold(string(html[end+m[4]:end+m[5]]), name) {
			if depth++; m[3] > m[2] {
				depth -= 2
			}
		}
		if end += m[1]; depth == 0 {
			return end
		}
	}
}

func codeIn(node ast.Node) []text.Segment {
	if node.Kind() == ast.KindFencedCodeBlock {
		return node.Lines().Sliced(0, node.Lines().Len())
	}
	if span, ok := node.(*ast.Text); ok && node.Parent().Kind() == ast.KindCodeSpan {
		return []text.Segment{span.Segment}
	}
	var code []text.Segment
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		code = append(code, codeIn(child)...)
	}
	return code
}

// fill keeps the line breaks.
func fill(part []byte, with byte) {
	for i, c := range part {
		if c != '\n' {
			part[i] = with
		}
	}
}

// ShownFrom returns a clause's text from any offset, less what is hidden. An earlier release stored clauses with their Markdown.
func ShownFrom(clause string) func(offset int) string {
	source := []byte(clause)
	zeroHidden(source, []byte(clause))
	return func(offset int) string { return strings.ReplaceAll(string(source[offset:]), "\x00", "") }
}
