package protocol

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/gavel/gavel/pkg/playbook"
)

// edge joins two nodes, each known by its text.
type edge struct{ from, to, label string }

// The nodes that lie outside any one route.
const (
	entry   = "entry"
	exit    = "release checks"
	blocked = "needs_info"
)

func chain(nodes ...string) (edges []edge) {
	for i := range nodes[1:] {
		edges = append(edges, edge{from: nodes[i], to: nodes[i+1]})
	}
	return edges
}

func atMost(rounds int) string { return fmt.Sprintf("at most %d rounds", rounds) }

func redNode(act string, book *playbook.Playbook) string {
	return strings.TrimSpace("red: " + act + "\n" + strings.Join(slices.Sorted(maps.Keys(book.RedPool)), ", "))
}

func judgeNode(book *playbook.Playbook) string {
	if jurors := len(book.Jury.Models); jurors > 0 && book.Jury.When == "" {
		return fmt.Sprintf("judge: %d jurors rule twice", jurors)
	} else if jurors > 0 {
		return fmt.Sprintf("judge: rule twice\n%d jurors when %s", jurors, book.Jury.When)
	}
	return "judge: rule twice"
}

func closingChart(book *playbook.Playbook, from string) []edge {
	return append([]edge{{from, "facts: check", "stop"}}, chain("facts: check", judgeNode(book), exit)...)
}

// Mermaid draws the ways that a case can take through a playbook.
func Mermaid(book *playbook.Playbook) string {
	d := drawing{ids: map[string]string{}}
	d.lines = []string{"flowchart TD"}
	front := []string{"case", "gate"}
	if len(book.Extract.Fields) > 0 {
		front = []string{"case", "prefilter: extract", "gate"}
	}
	d.draw("", append(chain(front...), edge{"gate", blocked, "incomplete"}))
	if prefilters(book) {
		d.draw("", chain("gate", "prefilter: risk"))
		d.route(book, book.Prefilter.LowRoute, "prefilter: risk", "low")
		d.route(book, book.Protocol, "prefilter: risk", "high")
	} else {
		d.route(book, book.Protocol, "gate", "")
	}
	d.draw("", []edge{{exit, "decided", "pass"}, {exit, "needs_review", "fail"}})
	return strings.Join(d.lines, "\n  ") + "\n"
}

type drawing struct {
	lines []string
	ids   map[string]string
}

func (d *drawing) route(book *playbook.Playbook, name, from, label string) {
	for _, e := range flowNamed(name).chart(book) {
		if e.from == entry {
			d.link(d.node("", from), d.node(name, e.to), strings.TrimSpace(label+" "+e.label))
		} else {
			d.draw(name, []edge{e})
		}
	}
}

func (d *drawing) draw(route string, edges []edge) {
	for _, e := range edges {
		d.link(d.node(route, e.from), d.node(route, e.to), e.label)
	}
}

func (d *drawing) link(from, to, label string) {
	if label != "" {
		to = "|" + mermaidText(label) + "| " + to
	} else {
		to = " " + to
	}
	d.lines = append(d.lines, from+" -->"+to)
}

// node gives a node's text the first time, and its id alone after that.
func (d *drawing) node(route, text string) string {
	key := route + "\x00" + text
	if text == exit || text == blocked {
		key = "\x00" + text
	}
	if id, drawn := d.ids[key]; drawn {
		return id
	}
	d.ids[key] = fmt.Sprint("n", len(d.ids))
	return d.ids[key] + "[" + mermaidText(text) + "]"
}

// mermaidText writes as entities the marks that Mermaid or HTML would read.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\n':
			out.WriteString("<br>")
		case strings.ContainsRune("\"#<>&|`%\\", r) || !unicode.IsGraphic(r):
			fmt.Fprintf(&out, "#%d;", r)
		default:
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}
