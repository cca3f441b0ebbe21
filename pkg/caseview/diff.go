package caseview

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sourcegraph/go-diff/diff"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

// Lines maps each file of a diff to the numbers of its lines that the diff shows.
type Lines map[string][]int

// numbered writes each line of a unified diff behind its file and number, since models miscount hunks.
// Numbers are those after the change or, in a deleted file, those before it.
// What happens to a file as a whole, such as a new mode or name, is its line 0.
func numbered(text string, lines Lines) (string, error) {
	var out strings.Builder
	// Each file is parsed alone, since the parser drops the header of one that has no hunks.
	for i, section := range strings.Split("\n"+strings.TrimPrefix(text, "\ufeff"), gitHeader) {
		header, hunks, hasHunks := strings.Cut(section, "\n@@ ")
		if notes := fileNote.FindAllString(header, -1); i > 0 && len(notes) > 0 {
			// The hunks of an ordinary file show that it is added or deleted.
			if name, said := nameIn(header), strings.Join(notes, "; "); !hasHunks || !strings.HasSuffix(said, "file mode 100644") {
				fmt.Fprintf(&out, "%s:0 (%s)\n", name, said)
				lines[name] = append(lines[name], 0)
			}
		}
		if !hasHunks {
			continue
		}
		if i > 0 {
			section = gitHeader[1:] + header + "\n@@ " + shield.Replace(hunks)
		}
		if err := numberHunks(&out, strings.TrimPrefix(section, "\n"), lines); err != nil {
			return "", err
		}
	}
	if out.Len() == 0 {
		return "", errors.New("it changes no file")
	}
	return out.String(), nil
}

const gitHeader = "\ndiff --git "

var (
	// The parser would take a removed "-- comment" for the next file's header, and drop it.
	shield   = strings.NewReplacer("\n---", "\n-\x00--", "\n+++", "\n+\x00++")
	unshield = strings.NewReplacer("\n-\x00--", "\n---", "\n+\x00++", "\n+++")

	fileNote = regexp.MustCompile(`(?m)^(?:(?:old|new|new file|deleted file) mode|rename|copy|Binary files|GIT binary)[^\r\n]*`)
	newName  = regexp.MustCompile(`(?m)^(?:rename|copy) to ([^\r\n]+)`)
)

// binaryLine cannot match a line of a hunk, which begins with its mark.
var binaryLine = regexp.MustCompile(`(?m)^(?:GIT binary patch|Binary files .+ and (.+) differ)\r?$`)

// binariesIn lists the files whose new content a diff does not show. A deleted one has none.
func binariesIn(text string) (names []string) {
	const mostListed = 200
	for i, section := range strings.Split("\n"+text, gitHeader) {
		for _, found := range binaryLine.FindAllStringSubmatch(section, mostListed-len(names)) {
			switch {
			case found[1] == "/dev/null", strings.Contains(section, "\ndeleted file mode "):
			case i > 0:
				names = append(names, words.Clip(nameIn(section), 300))
			default:
				names = append(names, words.Clip(found[1], 300))
			}
		}
	}
	return names
}

// nameIn takes the file's name from a header. Unless the file is renamed, its first line has the name twice.
func nameIn(header string) string {
	if renamed := newName.FindStringSubmatch(header); renamed != nil {
		return unquoted(renamed[1])
	}
	names, _, _ := strings.Cut(header, "\n")
	names = strings.TrimSpace(names)
	return strings.TrimPrefix(unquoted(strings.TrimSpace(names[len(names)/2:])), "b/")
}

func unquoted(name string) string {
	if plain, err := strconv.Unquote(name); err == nil {
		return plain
	}
	return name
}

func numberHunks(out *strings.Builder, text string, lines Lines) error {
	files, err := diff.ParseMultiFileDiff([]byte(text + "\n"))
	if err != nil {
		return err
	}
	for _, file := range files {
		name, gone := strings.TrimPrefix(file.NewName, "b/"), "-"
		if file.NewName == "/dev/null" {
			name, gone = strings.TrimPrefix(file.OrigName, "a/"), "+"
		}
		for _, hunk := range file.Hunks {
			n, count := int(hunk.NewStartLine), int(hunk.NewLines)
			if gone == "+" {
				n, count = int(hunk.OrigStartLine), int(hunk.OrigLines)
			}
			end := n + count
			for line := range strings.Lines(unshield.Replace("\n" + string(hunk.Body))[1:]) {
				switch line = strings.TrimSuffix(line, "\n"); {
				case strings.HasPrefix(line, gone):
					fmt.Fprintf(out, "%s (removed) %s\n", name, line)
				case n < end || line != "":
					fmt.Fprintf(out, "%s:%d %s\n", name, n, line)
					lines[name], n = append(lines[name], n), n+1
				}
			}
		}
	}
	return nil
}

// withDiffs returns the case with its diffs numbered, the lines that they show, and what is wrong with any.
func (d View) withDiffs() (c ledger.Case, lines Lines, problems []ledger.Problem) {
	if c = d.Case; len(d.book.Diffs) == 0 {
		return c, nil, nil
	}
	c.Evidence, lines = slices.Clone(c.Evidence), Lines{}
	for i, item := range c.Evidence {
		if !slices.Contains(d.book.Diffs, item.ID) || strings.TrimSpace(item.Text) == "" {
			continue
		}
		text, err := numbered(item.Text, lines)
		if err != nil {
			name := "evidence." + item.ID
			problems = append(problems, ledger.Problem{Fields: []string{name}, Message: fmt.Sprintf("%s is not a unified diff, as `git diff` writes one: %.200s", name, err)})
			continue
		}
		c.Evidence[i].Text = text
	}
	return c, lines, problems
}

// DiffLines returns the places that a finding can point to. It is nil where the playbook lists no diffs.
func (d View) DiffLines() Lines {
	_, lines, _ := d.withDiffs()
	return lines
}
