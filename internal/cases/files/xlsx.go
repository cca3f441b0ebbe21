package files

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A zip archive cannot be read from the front, so its packed bytes are held in
// memory. Its rows are streamed.
const (
	maxWorkbookBytes = 128 << 20
	maxUnpackedBytes = 2 << 30
)

type workbook struct {
	file     *excelize.File
	archive  *zip.Reader
	date1904 bool
	// uncalculated is set where the saved results of formulas are only placeholders.
	uncalculated bool
	formats      map[int]numberFormat
}

// readWorkbook reads the first visible sheet that has a header.
func (r *reader) readWorkbook(in io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(in, maxWorkbookBytes+1))
	if err != nil {
		return err
	}
	if len(data) > maxWorkbookBytes {
		return fmt.Errorf("the workbook is over the limit of %d MiB: save it as CSV", maxWorkbookBytes>>20)
	}
	book, err := openWorkbook(data)
	if err != nil {
		return errUnreadable(err)
	}
	defer func() { _ = book.file.Close() }()

	sheets := slices.DeleteFunc(book.file.GetSheetList(), func(sheet string) bool {
		visible, err := book.file.GetSheetVisible(sheet)
		return err != nil || !visible
	})
	var noHeader error
	for _, sheet := range sheets {
		t := newTable(r)
		err := cmp.Or(book.readSheet(sheet, t), t.finish())
		if errors.Is(err, errNoHeader) {
			noHeader = err
		} else if err != nil || t.header != nil {
			if len(sheets) > 1 && err == nil {
				r.notice("only the sheet %q was read, of %s", sheet, quoteAll(sheets))
			}
			return err
		}
	}
	return noHeader
}

func errUnreadable(err error) error {
	return fmt.Errorf("cannot read this as an xlsx workbook (%w): save it again as .xlsx or CSV", err)
}

func openWorkbook(data []byte) (*workbook, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	file, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{RawCellValue: true, UnzipSizeLimit: maxUnpackedBytes})
	if err != nil {
		return nil, err
	}
	props, err := file.GetWorkbookProps()
	if err == nil && file.SheetCount == 0 {
		err = errors.New("it has no sheets")
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	calc := file.WorkBook.CalcPr
	return &workbook{
		file: file, archive: archive, date1904: props.Date1904 != nil && *props.Date1904, formats: map[int]numberFormat{},
		uncalculated: calc != nil && calc.FullCalcOnLoad != nil && *calc.FullCalcOnLoad,
	}, nil
}

// rowMarkup is what excelize's row iterator leaves out: each cell's type and
// style. Asking excelize for those would load the whole sheet, so they are read
// from the sheet's XML in step with it.
type rowMarkup struct {
	Number int          `xml:"r,attr"`
	Cells  []cellMarkup `xml:"c"`
}

type cellMarkup struct {
	Ref     string    `xml:"r,attr"`
	Type    string    `xml:"t,attr"`
	Style   int       `xml:"s,attr"`
	Formula *struct{} `xml:"f"`
}

func (w *workbook) readSheet(sheet string, t *table) error {
	merged, err := w.merges(sheet)
	if err != nil {
		return errUnreadable(err)
	}
	part, err := w.openSheet(sheet)
	if err != nil {
		return errUnreadable(err)
	}
	defer func() { _ = part.Close() }()
	rows, err := w.file.Rows(sheet)
	if err != nil {
		return errUnreadable(err)
	}
	defer func() { _ = rows.Close() }()

	markup := xml.NewDecoder(part)
	for line := 0; ; {
		row, err := nextRow(markup)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return errUnreadable(err)
		}
		var values []string
		for target := max(row.Number, line+1); line < target; line++ {
			if !rows.Next() {
				return errUnreadable(cmp.Or(rows.Error(), io.ErrUnexpectedEOF))
			}
			if values, err = rows.Columns(); err != nil {
				return errUnreadable(err)
			}
		}
		cells, fault := w.cells(row, values)
		cells, fault = merged.fill(line, cells, fault, t.header)
		if err := t.add(line, cells, fault); err != nil {
			return err
		}
	}
}

func nextRow(markup *xml.Decoder) (rowMarkup, error) {
	var row rowMarkup
	for {
		token, err := markup.Token()
		if err != nil {
			return row, err
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "row" {
			err := markup.DecodeElement(&row, &start)
			return row, err
		}
	}
}

// openSheet finds a sheet's XML through the workbook's relationships.
func (w *workbook) openSheet(sheet string) (fs.File, error) {
	data, err := fs.ReadFile(w.archive, "xl/_rels/workbook.xml.rels")
	if err != nil {
		return nil, err
	}
	var index struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		}
	}
	if err := xml.Unmarshal(data, &index); err != nil {
		return nil, err
	}
	for _, listed := range w.file.WorkBook.Sheets.Sheet {
		for _, related := range index.Relationship {
			if listed.Name != sheet || listed.ID != related.ID {
				continue
			}
			if name, absolute := strings.CutPrefix(related.Target, "/"); absolute {
				return w.archive.Open(name)
			}
			return w.archive.Open(path.Join("xl", related.Target))
		}
	}
	return nil, fmt.Errorf("the sheet %q is missing", sheet)
}
