package files

import (
	"archive/zip"
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func saved(t testing.TB, file *excelize.File) []byte {
	t.Helper()
	buffer, err := file.WriteToBuffer()
	must(t, err, file.Close())
	return buffer.Bytes()
}

// withSheet returns a workbook whose one sheet has the given XML for its rows.
func withSheet(t testing.TB, rows string) []byte {
	t.Helper()
	blank := saved(t, excelize.NewFile())
	in, err := zip.NewReader(bytes.NewReader(blank), int64(len(blank)))
	must(t, err)
	var buffer bytes.Buffer
	out := zip.NewWriter(&buffer)
	const sheet = "xl/worksheets/sheet1.xml"
	for _, part := range in.File {
		if part.Name != sheet {
			must(t, out.Copy(part))
		}
	}
	part, err := out.Create(sheet)
	must(t, err)
	_, err = part.Write([]byte(`<worksheet><sheetData><row><c t="inlineStr"><is><t>id</t></is></c></row>` + rows + `</sheetData></worksheet>`))
	must(t, err, out.Close())
	return buffer.Bytes()
}

func TestWorkbookCells(t *testing.T) {
	for name, tc := range map[string]struct {
		value  any
		format string
		want   string
	}{
		"text like a number": {"1.299", "", `"1.299"`},
		"number":             {1.299, "", `1.299`},
		"binary noise":       {0.30000000000000004, "", `0.3`},
		"money":              {1299.5, `[Red]#,##0.00 "dollars"`, `1299.5`},
		"long integer":       {int64(1234567890123456789), "", `1234567890123456789`},
		"padded":             {42, "00000", `"00042"`},
		"bool":               {false, "", `false`},
		"built-in date":      {time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC), "", `"2026-03-04"`},
		"day first":          {46085, "dd/mm/yy", `"2026-03-04"`},
		"Chinese date":       {46085, `yyyy"年"m"月"d"日"`, `"2026-03-04"`},
		"date and time":      {46085.395833333, "yyyy-mm-dd hh:mm", `"2026-03-04T09:30:00"`},
		"duration":           {1.5, "[h]:mm", `"36:00:00"`},
	} {
		t.Run(name, func(t *testing.T) {
			file := excelize.NewFile()
			must(t, file.SetCellValue("Sheet1", "A1", "Refunds"),
				file.SetSheetRow("Sheet1", "B3", &[]any{"ID", "X"}),
				file.SetSheetRow("Sheet1", "B5", &[]any{7, tc.value}))
			if tc.format != "" {
				style, err := file.NewStyle(&excelize.Style{CustomNumFmt: &tc.format})
				must(t, err, file.SetCellStyle("Sheet1", "C5", "C5", style))
			}
			expect(t, transcript(t, "cases.xlsx", string(saved(t, file)), Options{}), `5 {"id":"7","facts":{"x":`+tc.want+`}}`)
		})
	}
}

func TestWorkbookFindsItsSheetAndEpoch(t *testing.T) {
	file := excelize.NewFile()
	_, err := file.NewSheet("Cases")
	style, styleErr := file.NewStyle(&excelize.Style{NumFmt: 14})
	must(t, err, styleErr, file.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}),
		file.SetCellValue("Sheet1", "A1", "Read me first"),
		file.SetSheetRow("Cases", "A1", &[]any{"id", "day"}),
		file.SetSheetRow("Cases", "A2", &[]any{"a", 44623}),
		file.SetCellStyle("Cases", "B2", "B2", style))
	expect(t, transcript(t, "cases.xlsx", string(saved(t, file)), Options{}),
		`2 {"id":"a","facts":{"day":"2026-03-04"}}`, `notice: only the sheet "Cases" was read…`)
}

const faultyRows = `<row r="2"><c r="A2" t="e"><v>#N/A</v></c></row>
<row r="3"><c r="A3"><f>1+1</f></c></row>
<row r="4"><c r="A4"><v>1.23456789012345E+17</v></c></row>
<row r="5"/><row r="9"><c r="A9"><f>1+1</f><v>2</v></c></row>`

func TestWorkbookFaults(t *testing.T) {
	book := withSheet(t, faultyRows+"<row><c>")
	expect(t, transcript(t, "cases.xlsx", string(book), Options{}),
		"2 rejected…cell A2 holds the error #N/A", "3 rejected…never calculated", "4 rejected…only 15 digits",
		`9 {"id":"2"}`, "error: cannot read this as an xlsx workbook…")
	expect(t, transcript(t, "cases.xlsx", string(book[:100]), Options{}), "error: cannot read this as an xlsx workbook…")
}

func FuzzSheet(f *testing.F) {
	f.Add(faultyRows)
	f.Add(`<row><c t="s" s="3"><v>0</v></c><c t="b"><v>1</v></c></row>`)
	f.Fuzz(func(t *testing.T, rows string) {
		_ = readStream(bytes.NewReader(withSheet(t, rows)), func(row Row, _ error) bool {
			if err := row.Case.Validate(); row.Err == nil && err != nil {
				t.Errorf("accepted line %d: %v", row.Line, err)
			}
			return true
		})
	})
}
