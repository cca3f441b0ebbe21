package rules

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/gate"
)

// Table is a schedule that rules look things up in: fee[category].percent.
type Table struct {
	// File is CSV or TSV, relative to the playbook. Loading a playbook puts it into Rows.
	File string `json:"file,omitempty"`
	// Keys are the columns that pick a row, in the order of the indexes.
	Keys []string `json:"keys"`
	// Bands maps a key to up_to or from. A number then picks the band that it falls in, whose bound belongs to it.
	Bands map[string]string   `json:"bands,omitempty"`
	Rows  []map[string]string `json:"rows,omitempty"`
}

const (
	upTo = "up_to"
	from = "from"
	// maxRows bounds a table.
	maxRows = 20_000
)

// ReadRows reads a table's file. Its header is the first line that names all the keys, whatever parts its cells.
func ReadRows(text string, keys []string) ([]map[string]string, error) {
	for _, separator := range ",;\t|" {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
		for {
			header, err := reader.Read()
			if errors.Is(err, io.EOF) {
				break
			}
			lacks := func(key string) bool {
				return !slices.ContainsFunc(header, func(name string) bool { return words.SameName(name, key) })
			}
			if err == nil && !slices.ContainsFunc(keys, lacks) {
				return readRows(reader, header)
			}
		}
	}
	return nil, fmt.Errorf("no line names the columns %s: save it as CSV, with a header", strings.Join(keys, ", "))
}

func readRows(reader *csv.Reader, header []string) (rows []map[string]string, _ error) {
	for i, name := range header {
		if header[i] = strings.TrimSpace(name); header[i] != "" && slices.ContainsFunc(header[:i], func(earlier string) bool { return words.SameName(earlier, name) }) {
			return nil, fmt.Errorf("two columns are named %s", header[i])
		}
	}
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		row := map[string]string{}
		for i, cell := range cells {
			switch cell = strings.TrimSpace(cell); {
			case cell == "":
			case i >= len(header) || header[i] == "" && i > 0:
				return nil, fmt.Errorf("line %d has a cell under no column's name: put text that holds %q in quotes", line, reader.Comma)
			case header[i] != "":
				row[header[i]] = cell
			}
		}
		if slices.EqualFunc(cells, header, words.SameName) {
			continue // A header may be repeated on each page.
		}
		if len(row) > 0 {
			rows = append(rows, row)
		}
		if len(rows) > maxRows {
			return nil, fmt.Errorf("the table has over %d rows", maxRows)
		}
	}
}

type table struct {
	Table
	name    string
	columns []string
	top     *level
}

// level holds the rows that share their first keys. At the last key it holds one row's cells.
type level struct {
	next map[string]*level
	// byValue finds a key that is no band by the number or the bool that it spells. 1.1 and 1.10 are two keys with one value.
	byValue map[any][]*level
	// bounds are those of a banded key, ascending.
	bounds []float64
	cells  map[string]any
}

var (
	// figure is what must be a number if it is anything, unlike a code with a zero in front.
	figure = regexp.MustCompile(`^[-+−(]?\p{Sc}? ?-?(0|[1-9]|[.,]\d)([\d.,' \x{a0}\x{202f}]*) ?[\p{Sc}%]?\)?$`)
	padded = regexp.MustCompile(`^0\d`)
)

// cellValue gives a number, a bool or text. 15% is 15.
func cellValue(text string, language *gate.Language) (any, error) {
	switch folded := words.Fold(text); {
	case folded == "true" || folded == "false":
		return folded == "true", nil
	case padded.MatchString(text):
		return text, nil
	}
	number, err := language.Parse(gate.Field{Type: "number"}, strings.TrimSuffix(text, "%"))
	if err != nil && (!figure.MatchString(text) || strings.Count(text, ".") > 1) {
		return text, nil
	}
	return number, err
}

// keyOf is equal for a cell and a value that should find it.
func keyOf(value any) string {
	if number, ok := value.(json.Number); ok {
		value, _ = number.Float64()
	}
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return words.NameKey(fmt.Sprint(value))
}

func newTable(name string, declared Table, language *gate.Language) (*table, error) {
	t := &table{Table: declared, name: name, top: &level{}}
	if len(t.Keys) == 0 || len(t.Rows) == 0 {
		return nil, errors.New("a table needs keys, and a file or rows with at least one row")
	}
	for _, key := range sortedKeys(t.Bands) {
		if !slices.Contains(t.Keys, key) {
			return nil, &gate.SpecError{Path: []string{"bands", key}, Message: unknown(key, "one of the keys", t.Keys).Error()}
		}
		if t.Bands[key] != upTo && t.Bands[key] != from {
			return nil, &gate.SpecError{Path: []string{"bands", key}, Message: "say which bound the column gives: up_to or from"}
		}
	}
	for i, row := range t.Rows {
		if err := t.add(row, language); err != nil {
			return nil, fmt.Errorf("row %d: %w", i+1, err)
		}
	}
	return t, nil
}

func (t *table) add(row map[string]string, language *gate.Language) error {
	cells, texts := map[string]any{}, map[string]string{}
	for _, column := range sortedKeys(row) {
		value, err := cellValue(row[column], language)
		if err != nil {
			return fmt.Errorf("%s: %w", column, err)
		}
		if t.columns = appendNew(t.columns, column); row[column] != "" {
			cells[words.NameKey(column)], texts[words.NameKey(column)] = value, row[column]
		}
	}
	at := t.top
	for _, column := range t.Keys {
		value, given := cells[words.NameKey(column)]
		if band := t.Bands[column]; band != "" {
			// An empty bound leaves the last band, or the first, open.
			bound := map[string]float64{upTo: math.Inf(1), from: math.Inf(-1)}[band]
			if number, isNumber := value.(json.Number); isNumber {
				bound, _ = number.Float64()
			} else if given {
				return fmt.Errorf("%s must be a number, or empty for a band with no end", column)
			}
			if i, found := slices.BinarySearch(at.bounds, bound); !found {
				at.bounds = slices.Insert(at.bounds, i, bound)
			}
			value = bound
		} else if !given {
			return fmt.Errorf("the key %s is empty", column)
		}
		if at.next == nil {
			at.next, at.byValue = map[string]*level{}, map[any][]*level{}
		}
		key := keyOf(value)
		if t.Bands[column] == "" {
			key = keyOf(texts[words.NameKey(column)])
		}
		if at.next[key] == nil {
			at.next[key] = &level{}
			if truth, err := language.Parse(gate.Field{Type: "bool"}, texts[words.NameKey(column)]); err == nil {
				at.byValue[truth] = append(at.byValue[truth], at.next[key])
			}
			if number, isNumber := value.(json.Number); isNumber {
				float, _ := number.Float64()
				at.byValue[float] = append(at.byValue[float], at.next[key])
			}
		}
		at = at.next[key]
	}
	if at.cells != nil {
		return fmt.Errorf("an earlier row has the same %s", strings.Join(t.Keys, " and "))
	}
	at.cells = cells
	return nil
}
