package document

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/text"
)

var (
	htmlTag   = regexp.MustCompile(`<(/?)([a-zA-Z][a-zA-Z0-9]*)(\s[^<>]*|/)?>`)
	listStart = regexp.MustCompile(`\bstart=["']?([0-9]{1,9})`)

	// Any other name in angle brackets, such as <your name>, is taken for text.
	inlineElements = strings.Fields("a abbr b big cite code em font i img ins kbd mark q small span strong sub sup tt u wbr")
	blockElements  = strings.Fields(`article aside blockquote body br caption center col colgroup dd details div dl dt figcaption figure
		footer header hr html main nav p pre section summary table tbody tfoot thead`)
)

// htmlState is what a rendering must remember between one tag and the next.
type htmlState struct {
	// A table's row is written on the line where it opens.
	inRow bool
	row   int
	// lists holds the next number of each open list, or -1 for bullets.
	lists []int
}

func (p *rendering) writeHTML(segments []text.Segment) {
	// A tag may run over lines, so the block is searched as one, less its margins.
	from := segments[0].Start
	block := []byte(strings.Repeat("\n", segments[len(segments)-1].Stop-from))
	for _, segment := range segments {
		copy(block[segment.Start-from:], p.source[segment.Start:segment.Stop])
	}
	end := 0
	writeUpTo := func(stop int) {
		for shown := range strings.Lines(string(block[end:stop])) {
			if p.write(from+end, unescape(strings.TrimSuffix(shown, "\n"))); p.html.inRow && strings.HasSuffix(shown, "\n") {
				p.write(from+end, " ")
			}
			end += len(shown)
		}
	}
	for _, m := range htmlTag.FindAllSubmatchIndex(block, -1) {
		writeUpTo(m[0])
		if p.writeTag(from+m[0], strings.ToLower(string(block[m[4]:m[5]])), string(block[m[0]:m[1]])) {
			end = m[1]
		}
	}
	writeUpTo(len(block))
}

// writeTag writes what Markdown has for the tag, and reports whether it is an element at all.
func (p *rendering) writeTag(offset int, name, tag string) bool {
	h, opens, n := &p.html, tag[1] != '/', p.lineAt(offset)
	switch {
	case name == "tr" || name == "table":
		if h.inRow {
			p.write(offset, " |")
		}
		h.inRow = false
		p.write(offset, "\n")
		h.inRow, h.row = opens && name == "tr", n
	case name == "td" || name == "th":
		if opens {
			p.write(offset, " | ")
		}
	case name == "ol" || name == "ul" || name == "li":
		p.write(offset, h.listMark(name, tag))
	case len(name) == 2 && name[0] == 'h' && name[1] >= '1' && name[1] <= '6':
		if p.write(offset, "\n"); opens {
			p.write(offset, strings.Repeat("#", int(name[1]-'0'))+" ")
		}
	case name == "sup" && opens && strings.TrimRight(p.lines[n].text, "0123456789") != p.lines[n].text:
		// A footnote's number must not join the amount before it.
		p.write(offset, "^")
	case slices.Contains(inlineElements, name):
		p.lines[n].bold = p.lines[n].bold || (name == "b" || name == "strong") && p.lines[n].text == ""
	case slices.Contains(blockElements, name) && strings.Contains(p.lines[n].text, "|"):
		p.write(offset, " ")
	case slices.Contains(blockElements, name):
		// An item's mark stays with its first paragraph.
		if shown := p.lines[n].text; !emptyItem.MatchString(shown[strings.LastIndex(shown, "\n")+1:]) {
			p.write(offset, "\n")
		}
	default:
		return false
	}
	return true
}

var emptyItem = regexp.MustCompile(`^ *(?:-|[0-9]+\.) $`)

func (h *htmlState) listMark(name, tag string) string {
	depth := len(h.lists)
	switch {
	case tag[1] == '/':
		if name != "li" {
			h.lists = h.lists[:max(0, depth-1)]
		}
	case name == "ul" || name == "ol" && strings.Contains(tag, "type=") && !strings.Contains(tag, "1"):
		h.lists = append(h.lists, -1)
	case name == "ol":
		first := 1
		if m := listStart.FindStringSubmatch(tag); m != nil {
			first, _ = strconv.Atoi(m[1]) // It has nine digits at most.
		}
		h.lists = append(h.lists, first)
	case depth > 0 && h.lists[depth-1] >= 0:
		h.lists[depth-1]++
		return "\n" + strings.Repeat("   ", depth-1) + strconv.Itoa(h.lists[depth-1]-1) + ". "
	default:
		return "\n" + strings.Repeat("   ", max(0, depth-1)) + "- "
	}
	return "\n"
}
