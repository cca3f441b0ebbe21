package evidence

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gavel/gavel/internal/text/words"
)

// leadRunes is the most that an item repeats of each stretch of text that introduces it.
const leadRunes = 1000

var (
	itemLabel = regexp.MustCompile(`^[\s\p{Zs}>]*(?:[-*+] +)?(?:[(（](` + itemMark + `)[)）]|(` + itemMark + `)(?:([.)])(?:[\s\p{Zs}]|$)|(、)))`)
	// listGoesOn ends a line after which an item may come.
	listGoesOn = regexp.MustCompile(`(?:[,，、]|\b(?:and|or))$`)
)

const itemMark = `[0-9]{1,3}|[a-zA-Z]|[ivxl]{2,7}|[IVXL]{2,7}|[一二三四五六七八九十]{1,3}`

// rank is a place in a way of counting. The way is named by its first mark: 1, a, A, i, I or 一.
type rank struct {
	way string
	n   int
}

// ranksOf gives two ranks for a mark such as i, which is both a letter and a numeral.
func ranksOf(mark string) []rank {
	if n, err := strconv.Atoi(mark); err == nil {
		return []rank{{"1", n}}
	} else if n, ok := words.ChineseNumber(mark); ok {
		return []rank{{"一", n}}
	}
	var ranks []rank
	lower, ways := strings.ToLower(mark), "ai"
	if unicode.IsUpper(rune(mark[0])) {
		ways = "AI"
	}
	if len(mark) == 1 {
		ranks = append(ranks, rank{ways[:1], int(lower[0]-'a') + 1})
	}
	if strings.Trim(lower, "ivxl") == "" {
		total, values := 0, map[byte]int{'i': 1, 'v': 5, 'x': 10, 'l': 50}
		for i := range len(lower) {
			if i+1 < len(lower) && values[lower[i]] < values[lower[i+1]] {
				total -= values[lower[i]]
			} else {
				total += values[lower[i]]
			}
		}
		ranks = append(ranks, rank{ways[1:], total})
	}
	return ranks
}

// item is an item of a list inside a clause, from one of its lines to before another.
type item struct {
	rank
	mark string
	// dotted is set on "1.", and not on "(1)".
	dotted   bool
	from, to int
	// first is the first item of its list, and parent the item that this list is in.
	first, parent *item
	id            string
}

// findItems nests items by how they count, since only some formats keep their indents or their brackets.
func findItems(lines []line, from int) []*item {
	var marked []*item
	for i := from; i < len(lines); i++ {
		m := itemLabel.FindStringSubmatch(lines[i].text)
		if m == nil || lines[i].code {
			continue
		}
		if i > 0 && !lines[i].opens {
			above := strings.TrimSpace(lines[i-1].text)
			terse := lines[i-1].level > 0 || lines[i-1].listed() && !words.LeadsToNumber(above) || isRow(above) || len(above) < wrappedRunes && !words.LeadsToNumber(above)
			if !terse && !words.EndsSentence(above) && !listGoesOn.MatchString(above) && (words.LeadsToNumber(above) || !continues(marked, m[1]+m[2])) {
				continue
			}
		}
		marked = append(marked, &item{mark: m[1] + m[2], dotted: m[3] == "." || m[4] != "", from: i})
	}
	var items, open []*item
	for n, it := range marked {
		depth, sibling := it.placeAmong(open, marked[n+1:], lines)
		if depth < 0 {
			continue
		}
		for i, ended := range open[depth:] {
			if ended.to = it.from; i > 0 || !sibling {
				ended.to = ended.end(lines, it.from)
			}
		}
		if it.first = it; sibling {
			it.first = open[depth].first
		}
		if depth > 0 {
			it.parent = open[depth-1]
		}
		items, open = append(items, it), append(open[:depth], it)
	}
	for _, it := range open {
		it.to = it.end(lines, len(lines))
	}
	for _, it := range slices.Backward(items) {
		if it.parent != nil {
			it.parent.to = max(it.parent.to, it.to)
		}
	}
	return items
}

// continues reports whether a mark comes straight after the last.
func continues(marked []*item, mark string) bool {
	return len(marked) > 0 && slices.ContainsFunc(ranksOf(marked[len(marked)-1].mark), func(r rank) bool {
		return slices.Contains(ranksOf(mark), rank{r.way, r.n + 1})
	})
}

// placeAmong settles an item's rank, and returns its depth among the open items, or -1 if it is none.
func (it *item) placeAmong(open, later []*item, lines []line) (depth int, sibling bool) {
	ranks := ranksOf(it.mark)
	// After (h), an (i) is a numeral only if (ii) comes next.
	if len(ranks) == 2 && len(later) > 0 && strings.EqualFold(it.mark+later[0].mark, "iii") && len(it.mark) == 1 {
		ranks = ranks[1:]
	}
	follows := func(gap int) int {
		for depth, o := range slices.Backward(open) {
			outdented := lines[it.from].indent+1 < lines[o.from].indent && slices.ContainsFunc(open[:depth], func(outer *item) bool { return outer.way == o.way })
			for _, r := range ranks {
				if r.way == o.way && r.n > o.n && r.n <= o.n+gap && !outdented && (r.way != "1" || it.dotted == o.dotted) {
					it.rank = r
					return depth
				}
			}
		}
		return -1
	}
	if depth := follows(1); depth >= 0 {
		return depth, true
	}
	if i := slices.IndexFunc(ranks, func(r rank) bool { return r.n == 1 }); i >= 0 && len(open) < 8 {
		it.rank = ranks[i]
		for depth, o := range open {
			if o.way == it.way && o.dotted == it.dotted && lines[it.from].indent <= lines[o.from].indent+1 || o.end(lines, it.from) < it.from-1 && depth == len(open)-1 && !o.goesOn(later) {
				return depth, false
			}
		}
		return len(open), false
	}
	// An item may have been struck out.
	if depth := follows(3); depth >= 0 || len(ranks) == 0 || !lines[it.from].afterGap {
		return depth, true
	}
	it.rank = ranks[len(ranks)-1]
	return len(open), false
}

// goesOn reports whether an item's list has another item soon.
func (it *item) goesOn(later []*item) bool {
	return slices.ContainsFunc(later[:min(len(later), 50)], func(l *item) bool { return slices.Contains(ranksOf(l.mark), rank{it.way, it.n + 1}) })
}

// end finds where the last item of a list ends: what follows at the margin, such as a proviso, belongs to the whole list.
func (it *item) end(lines []line, limit int) int {
	for i := it.from + 1; i < limit; i++ {
		l, above := lines[i], lines[i-1]
		if l.text == "" || above.text != "" && !l.opens {
			continue
		}
		if above.text == "" {
			above = lines[max(it.from, i-2)]
		}
		introduced := strings.HasSuffix(above.text, ":") || strings.HasSuffix(above.text, "：") || isRow(above.text) && isRow(l.text)
		if l.indent <= lines[it.from].indent+1 && !introduced {
			return i
		}
	}
	return limit
}

// lead returns the text that introduces an item's list.
func (it *item) lead(lines []line) string {
	from, to := 0, it.first.from
	if it.parent != nil {
		from = it.parent.from
	}
	for to > from && lines[to-1].text == "" {
		to--
	}
	start := to
	for size := 0; start > from && size < 4*leadRunes && (lines[start-1].text != "" || it.parent != nil); start-- {
		size += len(lines[start-1].text)
	}
	text := []rune(textOfLines(lines[start:to]))
	if len(text) > leadRunes {
		return "… " + string(text[len(text)-leadRunes:]) + "\n"
	} else if len(text) == 0 {
		return ""
	}
	return string(text) + "\n"
}

// addItems adds the items of a clause. Where two lists would give the same id, neither has it.
func (n *namer) addItems(id, above string, lines []line, from int, holder func(line int) string) {
	items := findItems(lines, from)
	uses := map[string]int{}
	for _, it := range items {
		outer, mark := id, clauseNumber(it.mark)
		if it.parent != nil {
			outer = it.parent.id
		}
		if it.id = under(outer, mark); !it.dotted || it.way != "1" && it.way != "一" || strings.HasSuffix(outer, ")") || n.taken[words.Fold(it.id)] {
			it.id = outer + "(" + mark + ")"
		}
		uses[it.id]++
	}
	for _, it := range items {
		lead, unique := "", true
		for outer := it; outer != nil && unique; outer = outer.parent {
			if unique = uses[outer.id] == 1; unique {
				lead = outer.lead(lines) + lead
			}
		}
		own := textOfLines(lines[it.from:it.to])
		if !unique || !hasWords(itemLabel.ReplaceAllString(own, "")) || n.elsewhere[words.Fold(it.id)] {
			continue
		}
		start := lines[it.from]
		n.taken[words.Fold(it.id)] = true
		n.inner = append(n.inner, Source{
			ID: it.id, Text: n.notes.addTo(above + lead + own), Page: start.page, Within: holder(start.n), Lead: len(above + lead),
		})
	}
}
