package document

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"

	"github.com/gavel/gavel/internal/text/words"
)

var itemNumber = regexp.MustCompile(`^([\s>]*)([0-9]+)[.)]`)

// renumber counts a list's items up from the first, whatever numbers they were
// written with. It leaves alone a list that starts again "1. 2." in the middle,
// which is plain text with a list inside a clause.
func (p *rendering) renumber(list *ast.List) {
	type item struct {
		line           *shownLine
		indent, digits string
		introduced     bool
	}
	var items []item
	for child := list.FirstChild(); child != nil; child = child.NextSibling() {
		n := p.lineAt(child.Pos())
		above := strings.TrimSpace(p.lines[max(0, n-1)].text)
		m := itemNumber.FindStringSubmatch(p.lines[n].margin)
		// A year or a reference may be wrapped to the start of a line.
		if m == nil || n > 0 && above != "" && !words.EndsSentence(above) && (len(m[2]) > 3 || words.LeadsToNumber(above) && len(items) > 0 && m[2] != items[0].digits) {
			continue
		}
		items = append(items, item{&p.lines[n], m[1], m[2], strings.HasSuffix(above, ":") || strings.HasSuffix(above, "：")})
	}
	inner := func(i int) bool { return len(items[i].indent) > len(items[0].indent)+1 }
	for i := 1; i+1 < len(items); i++ {
		if !inner(i) && items[i].digits == "1" && items[i+1].digits == "2" && (items[i].introduced || items[i-1].digits != "1") {
			return
		}
	}
	// Renderers differ on whether two spaces nest a list. Its writer means them to.
	next := map[bool]int{}
	for i, item := range items {
		if i == 0 || inner(i) && !inner(i-1) {
			next[inner(i)], _ = strconv.Atoi(item.digits) // A list's number has nine digits at most.
		}
		item.line.margin = item.indent + strconv.Itoa(next[inner(i)]) + item.line.margin[len(item.indent)+len(item.digits):]
		next[inner(i)]++
	}
}
