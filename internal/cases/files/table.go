package files

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	// maxTitleRows is how many rows of text may stand above the header.
	maxTitleRows = 50
	// maxLayouts keeps memory flat when every row names another playbook.
	maxLayouts = 256
)

var errNoHeader = errors.New("found no header row with a column named id: give that name to the column that identifies each case")

// rounded is what a spreadsheet writes in place of a long number.
var rounded = regexp.MustCompile(`^\d([.,]\d+)?E\+\d\d$`)

// totalIDs label a row of sums, but may be real ids too.
var totalIDs = []string{"total", "totals", "grand_total", "合计", "总计"}

// table turns rows of cells into cases. A cell is nil when empty, or else a
// string, a json.Number, money or a bool.
type table struct {
	*reader
	header    []column
	titleRows int
	// titleErr may explain why no header was found.
	titleErr error
	layouts  map[string][]column
}

func newTable(r *reader) *table {
	return &table{reader: r, layouts: map[string][]column{}}
}

func textCell(text string) any {
	if text = strings.TrimSpace(text); text != "" {
		return text
	}
	return nil
}

func textOf(cell any) string {
	if cell == nil {
		return ""
	}
	return fmt.Sprint(cell)
}

// add takes the next row, with any fault that its format found in it.
func (t *table) add(line int, cells []any, fault error) error {
	if fault == nil && !slices.ContainsFunc(cells, hasContent) {
		return nil
	}
	if t.header == nil {
		return t.findHeader(line, cells, fault)
	}
	if t.startsAgain(cells) {
		t.header, t.layouts = nil, map[string][]column{}
		return t.findHeader(line, cells, fault)
	}
	if t.hidesHeader(cells) {
		return fmt.Errorf("line %d seems to hold another header, so the rows after it cannot be read: give it a line of its own, with the first one's separator", line)
	}
	c := ledger.Case{ID: t.text(cells, sectionID), Playbook: t.text(cells, sectionPlaybook)}
	if fault == nil {
		fault = t.fill(&c, cells)
	}
	if fault == nil {
		fault = c.Validate()
	}
	return t.emit(line, c, fault)
}

// hasContent is false for an empty cell and for a ruled line or code fence.
func hasContent(cell any) bool {
	return strings.Trim(textOf(cell), "-=`") != ""
}

func (t *table) findHeader(line int, cells []any, fault error) error {
	if !slices.ContainsFunc(cells, func(cell any) bool { return isIDHeading(headingOf(cell)) }) {
		if len(cells) > 0 && strings.HasPrefix(textOf(cells[0]), "{") && t.titleErr == nil {
			t.titleErr = fmt.Errorf("%w; or, if this is JSON, as line %d seems to be, remove any comment or code fence", errNoHeader, line)
		}
		if fault != nil && t.titleErr == nil {
			t.titleErr = fmt.Errorf("%w (line %d: %w)", errNoHeader, line, fault)
		}
		if t.titleRows++; t.titleRows > maxTitleRows {
			return t.finish()
		}
		return nil
	}
	for cells[len(cells)-1] == nil {
		cells = cells[:len(cells)-1]
	}
	for _, cell := range cells {
		t.header = append(t.header, parseHeading(headingOf(cell)))
	}
	if err := cmp.Or(fault, checkDistinct(t.header)); err != nil {
		return fmt.Errorf("line %d: %w", line, err)
	}
	return nil
}

// finish reports a table that had text but no header.
func (t *table) finish() error {
	if t.header == nil && t.titleRows > 0 {
		return cmp.Or(t.titleErr, errNoHeader)
	}
	return nil
}

// headingOf drops the byte-order mark of a second export, and the quotes that it kept from being read.
func headingOf(cell any) string {
	if heading, marked := strings.CutPrefix(textOf(cell), "\uFEFF"); marked {
		return strings.Trim(heading, `"`)
	}
	return textOf(cell)
}

// headings counts the cells that are one of the header's.
func (t *table) headings(cells []any) (count int) {
	for _, cell := range cells {
		if cell != nil && slices.ContainsFunc(t.header, func(c column) bool { return words.SameName(c.heading, headingOf(cell)) }) {
			count++
		}
	}
	return count
}

// startsAgain is true where two exports were joined. A cell that says ID may also be Idaho or Indonesia.
func (t *table) startsAgain(cells []any) bool {
	if len(t.header) < 2 || !slices.ContainsFunc(cells, func(cell any) bool { return isIDHeading(headingOf(cell)) }) {
		return false
	}
	id := t.text(cells, sectionID)
	return isIDHeading(headingOf(id)) || t.headings(cells) > 1 && !strings.ContainsAny(id, "0123456789") || t.headings(cells) > 2
}

// hidesHeader is true of a header that was joined to the end of a row, or that has another separator.
func (t *table) hidesHeader(cells []any) bool {
	if len(cells) == 1 && len(t.header) > 1 {
		parts := strings.FieldsFunc(headingOf(cells[0]), func(r rune) bool { return strings.ContainsRune(",;\t|", r) })
		return len(parts) > 1 && slices.ContainsFunc(parts, isIDHeading)
	}
	beyond := cells[min(len(cells), len(t.header)):]
	return 2*t.headings(beyond) > len(beyond)
}

func (t *table) text(cells []any, s section) string {
	i := slices.IndexFunc(t.header, func(c column) bool { return c.section == s })
	if i < 0 || i >= len(cells) {
		return ""
	}
	return textOf(cells[i])
}

func (t *table) layout(playbook string) ([]column, error) {
	if columns, ok := t.layouts[playbook]; ok {
		return columns, nil
	}
	var names Names
	if t.opts.Names != nil {
		names = t.opts.Names(playbook)
	}
	columns, undeclared, redotted := resolve(t.header, names)
	if err := checkDistinct(columns); err != nil {
		return nil, err
	}
	t.noteLayout(columns)
	if len(undeclared) > 0 {
		t.notice("columns that the playbook does not declare are kept as metadata, which no model sees: %s. To show one, head it facts.NAME or evidence.NAME", quoteAll(undeclared))
	}
	if len(redotted) > 0 {
		t.notice("reading the column %s", strings.Join(redotted, ", and "))
	}
	if len(t.layouts) < maxLayouts {
		t.layouts[playbook] = columns
	}
	return columns, nil
}

func (t *table) fill(c *ledger.Case, cells []any) error {
	if slices.Contains(totalIDs, plainName(c.ID)) {
		t.notice("the row with the id %q is read as a case: remove it if it only sums the others", c.ID)
	}
	columns, err := t.layout(c.Playbook)
	if err != nil {
		return err
	}
	for i, cell := range cells {
		if cell == nil {
			continue
		}
		if i >= len(columns) {
			return fmt.Errorf("column %d has a value but the header has %d columns: add a heading, or put quotes around a cell that holds the separator", i+1, len(columns))
		}
		if amount, ok := cell.(money); ok {
			cell = amount.number
			amount.note(c, columns[i])
		}
		if err := t.checkDigits(columns[i], cell); err != nil {
			return err
		}
		if columns[i].section == "" {
			t.notice("column %d has no heading and is left out", i+1)
		} else if !store(c, columns[i], cell) {
			return fmt.Errorf("column %q clashes with another: a field cannot have both a value and fields within it", columns[i].heading)
		}
	}
	noteOrder(c, columns)
	return nil
}

// noteOrder keeps the order of the columns as that of the facts.
func noteOrder(c *ledger.Case, columns []column) {
	keys := map[string][]string{}
	for _, col := range columns {
		if col.section != sectionFacts {
			continue
		}
		at, object := string(sectionFacts), c.Facts
		for _, key := range col.path() {
			if object[key] != nil && !slices.Contains(keys[at], key) {
				keys[at] = append(keys[at], key)
			}
			at += "." + key
			object, _ = object[key].(map[string]any)
		}
	}
	for at, order := range keys {
		c.Written.Note(at, order)
	}
}

// checkDigits refuses an id that has lost digits. In another column, such a number may be meant.
func (t *table) checkDigits(col column, cell any) error {
	if text, _ := cell.(string); col.section == "" || !strings.Contains(text, "E+") || !rounded.MatchString(text) {
		return nil
	}
	if col.section == sectionID || holdsIDs(col.heading) {
		return fmt.Errorf("the value in the column %q is a long number that a spreadsheet has rounded: format the column as text and enter it again", col.heading)
	}
	t.notice("the column %q has numbers like 1.2E+17: if they were ids, a spreadsheet has rounded them", col.heading)
	return nil
}

// store puts a cell in its place, unless that is taken.
func store(c *ledger.Case, col column, cell any) bool {
	switch col.section {
	case sectionQuestion:
		c.Question = textOf(cell)
	case sectionSupersedes:
		c.Supersedes = textOf(cell)
	case sectionOutcomes:
		c.Outcomes = ledger.SplitList(textOf(cell))
	case sectionTags:
		c.Tags = ledger.SplitList(textOf(cell))
	case sectionEvidence:
		c.Evidence = append(c.Evidence, ledger.Evidence{ID: col.name, Text: textOf(cell)})
	case sectionFile:
		c.Evidence = append(c.Evidence, ledger.Evidence{ID: col.name, File: textOf(cell)})
	case sectionFacts:
		return put(&c.Facts, col.path(), cell)
	case sectionMetadata:
		return put(&c.Metadata, col.path(), cell)
	case sectionExpected:
		return put(&c.Expected, col.path(), cell)
	}
	return true
}

func put(root *map[string]any, path []string, value any) bool {
	if *root == nil {
		*root = map[string]any{}
	}
	fields, last := *root, path[len(path)-1]
	for _, key := range path[:len(path)-1] {
		if fields[key] == nil {
			fields[key] = map[string]any{}
		}
		var ok bool
		if fields, ok = fields[key].(map[string]any); !ok {
			return false
		}
	}
	if fields[last] != nil {
		return false
	}
	fields[last] = value
	return true
}

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("%q", name)
	}
	return strings.Join(quoted, ", ")
}
