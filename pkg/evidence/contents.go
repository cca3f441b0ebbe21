package evidence

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gavel/gavel/internal/text/words"
)

var (
	pageNumber    = regexp.MustCompile(`(?:(?:\s*[.…·_]){2,}|…|\t|\s\s)\s*[0-9]+$`)
	contentsTitle = regexp.MustCompile(`(?i)\bcontents\b|\bon this page\b|目\s*[录錄]`)
)

// subjectOf returns the folded words of a heading or of its entry in a table of contents.
func subjectOf(text string) string {
	_, title := splitLabel(pageNumber.ReplaceAllString(strings.TrimSpace(text), ""))
	return strings.Trim(words.Fold(title), " -–—:*+•.")
}

// markContents takes the numbers off a table of contents: two or more short
// lines in a row, which links or later headings show to be entries.
func markContents(lines []line) {
	var shown []*line
	for i := range lines {
		if lines[i].text != "" {
			shown = append(shown, &lines[i])
		}
	}
	targets := entryTargets(shown)
	for start := 0; start < len(shown); start++ {
		if targets[start] == 0 {
			continue
		}
		// An entry may be out of date, so one without a target does not end the table.
		end, found, spread, firstTarget := start, 0, false, targets[start]
		for i := start; i < min(firstTarget, len(shown)) && shown[i].couldBeEntry(); i++ {
			if targets[i] == 0 && (shown[i].n > shown[i-1].n+1 || shown[i].style == unnumbered || i > end) {
				break
			}
			if targets[i] != 0 {
				// A list that merely comes twice has nothing between its items the second time either.
				spread = spread || shown[i].link || found > 0 && targets[i]-targets[end-1] > i-(end-1)
				found, end = found+1, i+1
			}
		}
		introduced := start > 0 && strings.HasSuffix(shown[start-1].text, ":") && !contentsTitle.MatchString(shown[start-1].text)
		if found >= 2 && spread && (!introduced || shown[start].link) {
			if end < min(firstTarget, len(shown)) && shown[end].couldBeEntry() && shown[end].n == shown[end-1].n+1 && follows(shown[end].number, shown[end-1].number) {
				end++
			}
			for _, l := range shown[start:end] {
				*l = line{n: l.n, page: l.page, text: l.text, contents: true}
			}
		}
		start = max(start, end-1)
	}
}

func (l line) couldBeEntry() bool {
	if l.code || l.level > 0 && !plainHeading.MatchString(l.text) || utf8.RuneCountInString(l.text) > headingRunes {
		return false
	}
	return l.link || !endsStatement(l.text) || l.style != unnumbered && titleCase(strings.TrimSuffix(l.title, "."))
}

// entryTargets gives for each line the later one that it would point to as an entry, or 0.
// A link points beyond the last.
func entryTargets(lines []*line) []int {
	targets := make([]int, len(lines))
	// Each holds the nearest line so far, going up.
	numbered, headings := map[string]int{}, map[string]int{}
	for i, l := range slices.Backward(lines) {
		if l.couldBeEntry() {
			subject := subjectOf(l.text)
			n, again := numbered[l.number]
			switch {
			case subject == "":
			case again && strings.HasPrefix(subjectOf(lines[n].text), subject):
				targets[i] = n
			case headings[subject] != 0:
				targets[i] = headings[subject]
			case l.link:
				targets[i] = len(lines)
			}
		}
		// An item of a list inside a clause would hide the clause of the same number.
		if l.style != unnumbered && (l.style != listed || !startsLower(l.title)) {
			numbered[l.number] = i
		}
		if l.level > 0 || titleLike(l.text) || l.style != unnumbered && titleLike(l.title) {
			headings[subjectOf(l.text)] = i
		}
	}
	return targets
}

// markListsOfHeadings finds the paragraphs that only repeat the policy's headings.
func markListsOfHeadings(sources []Source, layouts []layout) {
	known, seen := map[string]bool{}, map[string]bool{}
	for _, l := range layouts {
		for _, heading := range l.headings {
			if !seen[heading] {
				seen[heading], known[subjectOf(heading)] = true, true
			}
		}
	}
	for n, source := range sources {
		previous := sourceAt(sources, n-1).Text
		if !strings.HasPrefix(source.ID, policyKind) || labelOf(source.ID) != "" || source.Within != "" && !source.Alias || strings.HasSuffix(previous, ":") && !contentsTitle.MatchString(previous) {
			continue
		}
		entries, others := 0, 0
		for text := range strings.Lines(source.Text[layouts[n].own:]) {
			switch {
			case known[subjectOf(text)]:
				entries++
			case contentsTitle.MatchString(text) && len(text) < 30:
			case words.EndsSentence(strings.TrimSpace(text)):
				others = len(source.Text)
			default:
				others++
			}
		}
		if entries > max(1, 2*others) {
			layouts[n].body, layouts[n].hollow = len(source.Text), true
		}
	}
}
