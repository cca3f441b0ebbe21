// Package changes turns a diff into cases that each fit a prompt, and joins their results.
package changes

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxBytes = 32 << 20

// Change is a diff with nothing left of how it was printed: the same change gives the same files.
type Change struct {
	files []*file
}

type file struct {
	names
	// notes are the header's lines on modes, and on a rename or a copy.
	notes []string
	// binary is set for a file whose content the diff does not show. Only its index line then tells one content from another.
	binary bool
	index  string
	hunks  []*hunk
}

type hunk struct {
	// starts has the number of its first line, before and after the change.
	starts [2]int
	lines  []string
}

var (
	colour     = regexp.MustCompile(`\x1b\[[0-9;]*[mK]`)
	firstSign  = regexp.MustCompile(`(?m)^((?:\x1b\[[0-9;]*m)*)(?:diff --git |--- )[^\n]*`)
	hunkHeader = regexp.MustCompile(`^@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@`)
	headerNote = regexp.MustCompile(`^(?:(?:old|new|new file|deleted file) mode \d+|(rename|copy) (from|to) (.+))$`)
	binaryNote = regexp.MustCompile(`^Binary files (.+) and (.+) differ$`)
	// emptyBlob matches the index line of a new or deleted empty file, under either of git's hashes.
	emptyBlob = regexp.MustCompile(`^index (?:0+|e69de\w+|473a0\w+)\.\.(?:0+|e69de\w+|473a0\w+)`)
	// longHash is cut to git's shortest, since its length varies with the command and the clone.
	longHash  = regexp.MustCompile(`([0-9a-f]{7})[0-9a-f]+`)
	mailStart = regexp.MustCompile(`^From [0-9a-f]{40,64} `)
	// unshown matches the ways in which diff and git name a change without showing it.
	unshown = regexp.MustCompile(`^(?:diff --cc |diff --combined |Only in .+: |Submodule \S+ (?:[0-9a-f]+\.\.|contains)|\* Unmerged path |Files .+ differ$)`)
)

// Read takes what git diff, git show, git format-patch or diff -u writes. It refuses a diff of which any line would go unread.
// A byte-order mark overrides the encoding, which may be nil for UTF-8.
func Read(source io.Reader, named encoding.Encoding) (Change, error) {
	if named == nil || named == unicode.UTF8 {
		named = encoding.Nop
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(named.NewDecoder())), maxBytes+1))
	if err != nil {
		return Change{}, err
	}
	if len(data) > maxBytes {
		return Change{}, fmt.Errorf("the diff is over the limit of %d MiB: leave out generated files, as in git diff -- . ':!vendor'", maxBytes>>20)
	}
	// The first header shows what was done to all of the diff. Otherwise an escape or a carriage return is the file's own.
	if header := firstSign.FindSubmatch(data); header != nil {
		if len(header[1]) > 0 {
			data = colour.ReplaceAll(data, nil)
		}
		if bytes.HasSuffix(header[0], []byte("\r")) {
			data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		}
	}
	p := parser{lines: strings.Split(strings.TrimSuffix(legible(data), "\n"), "\n")}
	for p.n < len(p.lines) {
		if err := p.next(); err != nil {
			return Change{}, fmt.Errorf("line %d: %w", min(p.n+1, len(p.lines)), err)
		}
	}
	if len(p.files) == 0 && len(bytes.TrimSpace(data)) > 0 {
		return Change{}, errors.New("this is not a unified diff, as `git diff` writes one")
	}
	return Change{p.files}, nil
}

// legible spells out the bytes that are not text, so that one file in another encoding does not stop the review of a change.
func legible(data []byte) string {
	var out strings.Builder
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == 0 || r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&out, `\x%02x`, data[0])
		} else {
			out.Write(data[:size])
		}
		data = data[size:]
	}
	return out.String()
}

type parser struct {
	lines []string
	n     int
	files []*file
	// inMessage is set from a mail's first line to its first file, where any text can stand.
	inMessage bool
}

// at is "" past the end.
func (p *parser) at(ahead int) string {
	if p.n+ahead >= len(p.lines) {
		return ""
	}
	return p.lines[p.n+ahead]
}

func (p *parser) atNames() bool {
	return strings.HasPrefix(p.at(0), "--- ") && strings.HasPrefix(p.at(1), "+++ ") && strings.HasPrefix(p.at(2), "@@")
}

// next reads one file, or one line between files.
func (p *parser) next() error {
	line, f := p.at(0), &file{}
	binary := binaryNote.FindStringSubmatch(line)
	switch {
	case strings.HasPrefix(line, "diff --git "):
		if err := p.gitHeader(f); err != nil {
			return err
		}
	case p.atNames():
		f.names = plainNames(line[4:], p.at(1)[4:])
	case binary != nil && !p.inMessage:
		f.names, f.binary = plainNames(binary[1], binary[2]), true
		p.n++
	case strings.HasPrefix(line, "@@") && !p.inMessage:
		return errors.New("this hunk belongs to no file")
	case unshown.MatchString(line) && !p.inMessage:
		return fmt.Errorf("%.60q names a change and does not show it: compare two commits with git diff --submodule=short, or two folders with diff -ruN", line)
	default:
		p.inMessage = p.inMessage || mailStart.MatchString(line)
		p.n++
		return nil
	}
	if f.before == "" || f.after == "" {
		return errors.New("the header names no file")
	}
	p.files, p.inMessage = append(p.files, f), false
	if err := p.hunks(f); err != nil {
		return err
	}
	if len(f.hunks)+len(f.notes) == 0 && !f.binary {
		return fmt.Errorf("the diff shows no change to %s: was it cut short?", f.after)
	}
	return nil
}

func (p *parser) gitHeader(f *file) error {
	f.names = gitNames(strings.TrimPrefix(p.at(0), "diff --git "))
	changed := false
	for p.n++; ; p.n++ {
		line := p.at(0)
		switch note := headerNote.FindStringSubmatch(line); {
		case note != nil && note[1] != "":
			name := unquote(note[3])
			if f.notes = append(f.notes, note[1]+" "+note[2]+" "+quote(name)); note[2] == "from" {
				f.before = name
			} else {
				f.after = name
			}
		case note != nil:
			f.notes = append(f.notes, line)
			f.added, f.deleted = f.added || strings.HasPrefix(line, "new file"), f.deleted || strings.HasPrefix(line, "deleted file")
		case strings.HasPrefix(line, "index "):
			f.index, changed = longHash.ReplaceAllString(line, "$1"), !emptyBlob.MatchString(line)
		case strings.HasPrefix(line, "similarity index "), strings.HasPrefix(line, "dissimilarity index "):
		case binaryNote.MatchString(line), line == "GIT binary patch":
			f.binary = true
		case p.atNames():
			if f.after == "" {
				f.names = plainNames(line[4:], p.at(1)[4:])
			}
			return nil
		case changed && !f.binary && !f.deleted:
			return fmt.Errorf("the content of %s changes, and no hunk shows how: was the diff cut short?", f.after)
		default:
			return nil
		}
	}
}

func (p *parser) hunks(f *file) error {
	if f.binary || !p.atNames() {
		return nil
	}
	for p.n += 2; strings.HasPrefix(p.at(0), "@@"); {
		h, err := p.hunk()
		if err != nil {
			return err
		}
		f.hunks = append(f.hunks, h)
		for p.n < len(p.lines) && strings.TrimSpace(p.at(0)) == "" {
			p.n++
		}
	}
	const signature = "--"
	if line := p.at(0); line != "" && sides[line[0]] != [2]int{} && !p.atNames() && strings.TrimSpace(line) != signature {
		return errors.New("the hunk is longer than its header says")
	}
	return nil
}

// hunk goes by the header's counts, since a changed line can look like any header.
func (p *parser) hunk() (*hunk, error) {
	header := hunkHeader.FindStringSubmatch(p.at(0))
	if header == nil {
		return nil, errors.New("this is not a hunk's header")
	}
	h, left := &hunk{}, [2]int{1, 1}
	for side := range left {
		h.starts[side], _ = strconv.Atoi(header[1+2*side]) // The pattern takes only digits.
		if count := header[2+2*side]; count != "" {
			left[side], _ = strconv.Atoi(count)
		}
		// An empty side is numbered by the line before it.
		if left[side] == 0 {
			h.starts[side]++
		}
	}
	for p.n++; left != [2]int{} || strings.HasPrefix(p.at(0), `\`); p.n++ {
		line := p.at(0)
		if line == "" || line == "\r" {
			line = " " + line // Mail and editors trim the space of an empty line.
		}
		takes, known := sides[line[0]]
		if left[0], left[1] = left[0]-takes[0], left[1]-takes[1]; !known || p.n == len(p.lines) || min(left[0], left[1]) < 0 {
			return nil, errors.New("the hunk does not have the lines that its header counts: was the diff cut short, or made with --word-diff?")
		}
		h.lines = append(h.lines, line)
	}
	if len(h.lines) == 0 {
		return nil, errors.New("the hunk has no lines")
	}
	return h, nil
}

// sides says, by a line's first character, whether it stands in the file before the change and after it.
var sides = map[byte][2]int{' ': {1, 1}, '-': {1, 0}, '+': {0, 1}, '\\': {}}
