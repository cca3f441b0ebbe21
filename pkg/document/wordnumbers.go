package document

import (
	"strconv"
	"strings"
)

// wordLevels is how deep Word's lists go.
const wordLevels = 9

// wordStyles holds a Word file's styles by id.
type wordStyles map[string]*element

// find returns a property of a style, or of one that it is based on.
func (s wordStyles) find(id string, path ...string) *element {
	// A damaged file may base two styles on each other.
	for range 20 {
		if found := s[id].child(path...); found != nil || s[id] == nil {
			return found
		}
		id = s[id].child("basedOn").value()
	}
	return nil
}

// name is the same in every language of Word, as an id is not.
func (s wordStyles) name(id string) string { return strings.ToLower(s[id].child("name").value()) }

// wordNumbers counts Word's automatic numbers, which a file does not hold.
type wordNumbers struct {
	lists, definitions map[string]*element
	// counts is by definition: lists that share one count on from each other, unless one overrides its start.
	counts map[*element]*[wordLevels]count
	begun  map[*element]bool
}

type count struct {
	n       int
	running bool
}

func newWordNumbers(numbering *element) *wordNumbers {
	w := &wordNumbers{lists: map[string]*element{}, definitions: map[string]*element{}, counts: map[*element]*[wordLevels]count{}, begun: map[*element]bool{}}
	for _, e := range numbering.all() {
		switch e.name {
		case "num":
			w.lists[e.attribute("numId")] = e
		case "abstractNum":
			w.definitions[e.attribute("abstractNumId")] = e
			if style := e.child("styleLink"); style != nil {
				w.definitions["style "+style.value()] = e
			}
		}
	}
	return w
}

func (w *wordNumbers) definition(list string) *element {
	definition := w.definitions[w.lists[list].child("abstractNumId").value()]
	if link := definition.child("numStyleLink"); link != nil {
		return w.definitions["style "+link.value()]
	}
	return definition
}

func atLevel(parent *element, name string, depth int) *element {
	for _, e := range parent.all() {
		if e.name == name && e.attribute("ilvl") == strconv.Itoa(depth) {
			return e
		}
	}
	return nil
}

func (w *wordNumbers) level(list string, depth int) *element {
	if own := atLevel(w.lists[list], "lvlOverride", depth).child("lvl"); own != nil {
		return own
	}
	return atLevel(w.definition(list), "lvl", depth)
}

// depthOf returns the level of a list that is tied to a style.
func (w *wordNumbers) depthOf(list, style string) int {
	for depth := range wordLevels {
		if style != "" && w.level(list, depth).child("pStyle").value() == style {
			return depth
		}
	}
	return 0
}

// next counts a paragraph of a list, and returns the number or bullet that Word shows before it.
func (w *wordNumbers) next(list string, depth int) string {
	level, definition := w.level(list, depth), w.definition(list)
	if level == nil || depth < 0 || depth >= wordLevels {
		return ""
	}
	if w.counts[definition] == nil {
		w.counts[definition] = new([wordLevels]count)
	}
	counts := w.counts[definition]
	for d := range depth + 1 {
		override := atLevel(w.lists[list], "lvlOverride", d).child("startOverride")
		switch {
		case !counts[d].running, d == depth && override != nil && !w.begun[override]:
			counts[d], w.begun[override] = count{override.number(w.level(list, d).child("start").number(0)), true}, true
		case d == depth:
			counts[d].n++
		}
	}
	for d := depth + 1; d < wordLevels; d++ {
		if depth < w.level(list, d).child("lvlRestart").number(d) {
			counts[d].running = false
		}
	}
	label := strings.TrimSpace(printable(level.child("lvlText").value()))
	if label == "" || len(label) > 100 {
		return ""
	} else if level.child("numFmt").value() == "bullet" {
		return "-"
	}
	for d := range depth + 1 {
		format := w.level(list, d).child("numFmt").value()
		if level.child("isLgl").on() && format != "decimalZero" {
			format = "decimal"
		}
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(d+1), spell(counts[d].n, format))
	}
	return label
}
