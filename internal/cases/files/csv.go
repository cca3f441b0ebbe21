package files

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

// separatorLine is how a file tells Excel its separator.
var separatorLine = regexp.MustCompile(`(?i)^"?sep=([,;\t|])`)

func (r *reader) readDelimited(in *bufio.Reader) error {
	separator, bareCR, err := findDialect(in)
	if err != nil {
		return err
	}
	source := &rowSource{in: in, bareCR: bareCR}
	records := newCSV(source, separator)
	t := newTable(r)
	for {
		fields, err := records.Read()
		if errors.Is(err, io.EOF) {
			return t.finish()
		}
		line, text := source.take(records.InputOffset())
		if errors.Is(err, errRowTooLong) {
			return fmt.Errorf("the row at line %d is far over the limit of %d bytes: look for a quote that is never closed", line, ledger.MaxCaseBytes)
		}
		if errors.Is(err, csv.ErrBareQuote) {
			fields, err = allowBareQuotes(text, separator, fields)
		}
		if _, malformed := errors.AsType[*csv.ParseError](err); malformed {
			last := line + bytes.Count(bytes.TrimRight(text, "\r\n"), []byte("\n"))
			err = fmt.Errorf(`a quoted cell is not closed properly, which spoils the text up to line %d: write a quote inside a cell as ""`, last)
		} else if err != nil {
			return err
		}
		cells := make([]any, len(fields))
		for i, field := range fields {
			cells[i] = textCell(unguarded(field))
		}
		if badText := r.checkText(text); badText != nil {
			err = badText
		}
		if err := t.add(line, cells, err); err != nil {
			return err
		}
	}
}

// unguarded reads ="007", which exports write so that a spreadsheet keeps the zeros.
func unguarded(field string) string {
	text, guarded := strings.CutPrefix(strings.TrimSpace(field), `="`)
	if text, closed := strings.CutSuffix(text, `"`); guarded && closed && !strings.Contains(text, `"`) {
		return text
	}
	return field
}

func newCSV(in io.Reader, separator rune) *csv.Reader {
	records := csv.NewReader(in)
	records.Comma = separator
	records.FieldsPerRecord = -1
	// Trimming would swallow the tabs around an empty cell.
	records.TrimLeadingSpace = separator != '\t'
	return records
}

// allowBareQuotes rereads one row that has a cell like 27" monitor. Reading the
// whole file this leniently would let an unclosed quote swallow rows in silence.
func allowBareQuotes(text []byte, separator rune, partial []string) ([]string, error) {
	records := newCSV(io.MultiReader(bytes.NewReader(text), strings.NewReader("\nend")), separator)
	records.LazyQuotes = true
	if rows, err := records.ReadAll(); err == nil && len(rows) == 2 {
		return rows[0], nil
	}
	return partial, &csv.ParseError{Err: csv.ErrQuote}
}

// findDialect reads no further than it must to see the header, so that a slow pipe's first row is not held up.
func findDialect(in *bufio.Reader) (separator rune, bareCR bool, err error) {
	const mostBytes = 64 << 10
	for seen := 0; ; {
		want := min(max(seen+1, in.Buffered()), mostBytes)
		head, err := peek(in, want)
		if err != nil {
			return 0, false, err
		}
		last, fresh := len(head) < want || len(head) == mostBytes, head[seen:]
		if seen = len(head); !last {
			// Only whole rows count, and a line that ends inside quotes is not one.
			head = head[:bytes.LastIndexByte(head, '\n')+1]
			if !bytes.Contains(fresh, []byte("\n")) || bytes.Count(head, []byte(`"`))%2 == 1 {
				continue
			}
		}
		bareCR = endsLinesWithCR(head)
		if separator, found := findSeparator(head, bareCR); found || last {
			return separator, bareCR, nil
		}
	}
}

// endsLinesWithCR goes by the first line end outside quotes, since a cell may hold either kind.
func endsLinesWithCR(head []byte) bool {
	quoted := false
	for i, b := range head {
		if quoted = quoted != (b == '"'); !quoted && (b == '\r' || b == '\n') {
			return b == '\r' && !bytes.HasPrefix(head[i+1:], []byte("\n"))
		}
	}
	return !bytes.Contains(head, []byte("\n"))
}

// findSeparator picks the one under which the header comes soonest and has the most columns.
func findSeparator(head []byte, bareCR bool) (_ rune, found bool) {
	if match := separatorLine.FindSubmatch(head); match != nil {
		return rune(match[1][0]), true
	}
	best, bestRow, bestWidth := ',', maxTitleRows, 0
	for _, separator := range ",;\t|" {
		records := newCSV(&rowSource{in: bytes.NewReader(head), bareCR: bareCR}, separator)
		for row := 0; row <= bestRow; row++ {
			fields, _ := records.Read() // A title may be any text.
			if slices.ContainsFunc(fields, isIDHeading) && (row < bestRow || len(fields) > bestWidth) {
				best, bestRow, bestWidth = separator, row, len(fields)
			}
		}
	}
	return best, bestWidth > 0
}

var errRowTooLong = errors.New("row too long")

// rowSource feeds a csv.Reader, keeping the text of the row being read and bounding its size.
type rowSource struct {
	in io.Reader
	// bareCR is set for the line ends of Excel's "Macintosh" CSV, and for CR CR LF.
	bareCR  bool
	pending []byte
	offset  int64
	lines   int
}

func (s *rowSource) Read(p []byte) (int, error) {
	if len(s.pending) > windowBytes {
		return 0, errRowTooLong
	}
	n, err := s.in.Read(p)
	for i := 0; s.bareCR && i < n; i++ {
		if p[i] == '\r' && (i+1 == n || p[i+1] != '\n') {
			p[i] = '\n'
		}
	}
	s.pending = append(s.pending, p[:n]...)
	return n, err
}

// take returns the first line and the text of the row that ends at the offset.
func (s *rowSource) take(offset int64) (int, []byte) {
	consumed := s.pending[:offset-s.offset]
	s.pending, s.offset = s.pending[len(consumed):], offset
	s.lines += bytes.Count(consumed, []byte("\n"))
	text := bytes.TrimLeft(consumed, "\r\n")
	return s.lines - bytes.Count(text, []byte("\n")) + 1, text
}
