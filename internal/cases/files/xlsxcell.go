package files

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

// exactDigits is how many significant digits a spreadsheet keeps of a number.
const exactDigits = 15

// numberFormat is what a cell's style says about the meaning of its number.
type numberFormat struct {
	date, clock bool
	// width is that of a format such as 00000, which shows leading zeros.
	width int
	// currency is the sign that it shows.
	currency string
}

// money is a number in a cell that shows a currency.
type money struct {
	number json.Number
	sign   string
}

func (m money) String() string { return m.number.String() }

// note keeps the sign beside the case's content, for the gate.
func (m money) note(c *ledger.Case, col column) {
	if col.section != sectionFacts {
		return
	}
	if c.Written.Money == nil {
		c.Written.Money = map[string]string{}
	}
	c.Written.Money[words.PathKey(col.name)] = m.String() + " " + m.sign
}

var (
	// formatLiterals matches the parts of a format code whose letters are not codes.
	formatLiterals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general`)
	// formatCurrency matches [$€-407], "EUR" and a bare sign, but not [$-407], which only names a language.
	formatCurrency = regexp.MustCompile(`\[\$([^-\]]*)[^\]]*\]|" ?([A-Z]{3}|[A-Z]{0,2}\p{Sc}|kr|zł|Kč|元|円)\.? ?"|_.|(\p{Sc})`)
	wholeNumber    = regexp.MustCompile(`^-?[1-9]\d*$`)
)

// cells types a row's values, and returns the first fault among them.
func (w *workbook) cells(row rowMarkup, values []string) (cells []any, fault error) {
	cells = make([]any, len(values))
	column := 0
	for _, markup := range row.Cells {
		column++
		if named, _, err := excelize.CellNameToCoordinates(markup.Ref); err == nil {
			column = named
		}
		if column > len(values) {
			continue
		}
		var err error
		if cells[column-1], err = w.cell(markup, values[column-1]); err != nil && fault == nil {
			fault = fmt.Errorf("cell %s %w", markup.Ref, err)
		}
	}
	return cells, fault
}

func (w *workbook) cell(markup cellMarkup, value string) (any, error) {
	switch {
	case markup.Formula != nil && (w.uncalculated || value == "" && markup.Type != "str"):
		return nil, errors.New("has a formula that was never calculated: open the workbook in a spreadsheet program and save it")
	case value == "":
		return nil, nil
	case markup.Type == "e":
		return nil, fmt.Errorf("holds the error %s: correct or clear it", value)
	case markup.Type == "b":
		return value == "1" || value == "true", nil
	case markup.Type == "d":
		return strings.TrimSuffix(strings.TrimSuffix(value, "T00:00:00Z"), "T00:00:00"), nil
	case markup.Type == "" || markup.Type == "n":
		return w.number(value, w.format(markup.Style))
	default:
		return textCell(value), nil
	}
}

func (w *workbook) number(value string, format numberFormat) (any, error) {
	number, err := strconv.ParseFloat(value, 64)
	if err != nil || math.IsInf(number, 0) || math.IsNaN(number) {
		return nil, errors.New("holds text where a number should be")
	}
	if format.date || format.clock {
		return w.moment(number, format)
	}
	if !wholeNumber.MatchString(value) {
		// A cell that shows 59.9 is stored as 59.899999999999999.
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'e', exactDigits-1, 64), 64)
		value = strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	if math.Abs(number) >= 1e15 && len(strings.Trim(value, "-0")) <= exactDigits {
		return nil, fmt.Errorf("holds a long number, of which a spreadsheet keeps only %d digits: format the column as text and enter it again", exactDigits)
	}
	if format.width > 1 && !strings.ContainsAny(value, "-.") {
		return strings.Repeat("0", max(0, format.width-len(value))) + value, nil
	}
	if format.currency != "" {
		return money{json.Number(value), format.currency}, nil
	}
	return json.Number(value), nil
}

func (w *workbook) moment(serial float64, format numberFormat) (any, error) {
	at, err := excelize.ExcelDateToTime(serial, w.date1904)
	if err != nil {
		return nil, errors.New("is formatted as a date, but its number is not one")
	}
	at = at.Round(time.Second)
	switch {
	case !format.date:
		// Without a date it may be a duration, whose hours run past 24.
		seconds := int64(math.Round(serial * 24 * 3600))
		return fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60), nil
	case format.clock && serial != math.Trunc(serial):
		return at.Format("2006-01-02T15:04:05"), nil
	default:
		return at.Format(time.DateOnly), nil
	}
}

func (w *workbook) format(styleID int) numberFormat {
	if format, ok := w.formats[styleID]; ok {
		return format
	}
	style, err := w.file.GetStyle(styleID)
	if err != nil {
		return numberFormat{} // A workbook need not have styles.
	}
	format := builtInFormat(style.NumFmt)
	if style.CustomNumFmt != nil {
		format = customFormat(*style.CustomNumFmt)
	}
	w.formats[styleID] = format
	return format
}

// builtInFormat knows the standard's format ids, the East Asian ones included.
func builtInFormat(id int) numberFormat {
	within := func(low, high int) bool { return low <= id && id <= high }
	return numberFormat{
		date:  within(14, 17) || id == 22 || within(27, 31) || id == 36 || within(50, 54) || within(57, 58),
		clock: within(18, 22) || within(32, 35) || within(45, 47) || within(55, 56),
	}
}

func customFormat(code string) numberFormat {
	if strings.Trim(code, "0") == "" {
		return numberFormat{width: len(code)}
	}
	currency := ""
	for _, match := range formatCurrency.FindAllStringSubmatch(code, -1) {
		currency = cmp.Or(currency, cmp.Or(match[1:]...))
	}
	code = strings.ReplaceAll(strings.ToLower(code), "[h]", "h")
	code = formatLiterals.ReplaceAllString(code, "")
	clock := strings.ContainsAny(code, "hs")
	return numberFormat{date: strings.ContainsAny(code, "yd") || !clock && strings.Contains(code, "m"), clock: clock, currency: currency}
}
