// Package files streams cases out of the files that people save: JSON
// Lines, JSON, CSV, TSV and xlsx.
package files

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gavel/gavel/pkg/ledger"
)

// windowBytes bounds both the look ahead and the text of one table row.
const windowBytes = 4 * ledger.MaxCaseBytes

// Row is one case and the place where it starts.
type Row struct {
	File string
	Line int
	// Case holds whatever could be read, even when Err is set.
	Case ledger.Case
	// Err rejects this row alone. It does not repeat the file or the line.
	Err error
}

// Options adjusts how a file is read. The zero value reads UTF-8.
type Options struct {
	// Encoding is a name such as gbk or windows-1252. A byte-order mark overrides it.
	Encoding string
	// Names returns what a playbook calls things. The name is empty for a row that names no playbook.
	Names func(playbook string) Names
	// FilesUnder is a folder in which the files that cases name may lie, besides that of the cases.
	FilesUnder string
	// Notice hears of what was read in a way that the user may not expect.
	Notice func(string)
	// Placed hears where each column of a table goes, once for each playbook that its rows name.
	Placed func(Placement)
}

// Names are a playbook's own spellings, which a heading takes on when it nearly matches one.
type Names struct {
	// Declared has the dotted paths of the declared facts, if there are any.
	Declared []string
	// Mentioned has other paths, and evidence as "evidence.ID". A mask must be among
	// them, or a column that is spelt otherwise would reach a model.
	Mentioned []string
}

// errStopped unwinds a reader whose caller has left the loop.
var errStopped = errors.New("stopped")

// Read yields the rows of a file in order; "-" is standard input. An error
// names the file, comes last and means that no more of it can be read.
func Read(path string, opts Options) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		beside := folderOf(path, opts.FilesUnder)
		r := reader{name: path, opts: opts, noticed: map[string]bool{}, yield: func(row Row, err error) bool {
			if row.Err == nil {
				row.Err = beside.attach(row.Case.Evidence)
			}
			return yield(row, err)
		}}
		if path == "-" {
			r.name = "standard input"
		}
		err := r.readPath(path)
		if err == nil && r.rows == 0 {
			r.notice("there are no cases in it")
		}
		if err != nil && !errors.Is(err, errStopped) {
			if pathErr, ok := errors.AsType[*os.PathError](err); ok && pathErr.Path == path {
				err = pathErr.Err
			}
			yield(Row{File: r.name}, fmt.Errorf("%s: %w", r.name, err))
		}
	}
}

// reader is the state that every format shares.
type reader struct {
	name    string
	opts    Options
	yield   func(Row, error) bool
	noticed map[string]bool
	rows    int
	// decodedFrom names the encoding, unless it is UTF-8.
	decodedFrom string
}

func (r *reader) readPath(path string) error {
	if path == "-" {
		return r.readWhole(os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return r.readWhole(file)
}

func (r *reader) read(source io.Reader) error {
	raw := bufio.NewReader(source)
	magic, err := peek(raw, 4)
	if err != nil {
		return err
	}
	switch string(magic) {
	case "PK\x03\x04":
		return r.readWorkbook(raw)
	case "\xd0\xcf\x11\xe0":
		return errors.New("this is an old .xls workbook or one with a password: save it as .xlsx without a password, or as CSV")
	}
	text, err := r.decode(raw, magic)
	if err != nil {
		return err
	}
	isJSON, err := beginsAsJSON(text)
	if err != nil {
		return err
	}
	switch strings.ToLower(filepath.Ext(r.name)) {
	case ".csv", ".tsv":
		return r.readDelimited(text)
	case ".json", ".jsonl", ".ndjson":
		return r.readJSON(text)
	}
	if isJSON {
		return r.readJSON(text)
	}
	return r.readDelimited(text)
}

// decode returns the file as UTF-8 without its byte-order mark. Input that is
// meant to be UTF-8 passes untouched, so that checkText sees its faults.
func (r *reader) decode(raw io.Reader, magic []byte) (*bufio.Reader, error) {
	unmarked := encoding.Nop
	if r.opts.Encoding != "" {
		named, err := Encoding(r.opts.Encoding)
		if err != nil {
			return nil, err
		}
		if named != unicode.UTF8 {
			unmarked, r.decodedFrom = named, r.opts.Encoding
		}
	}
	switch {
	case bytes.HasPrefix(magic, []byte("\xff\xfe")), bytes.HasPrefix(magic, []byte("\xfe\xff")):
		r.decodedFrom = "UTF-16"
	case r.decodedFrom == "" && bytes.IndexByte(magic, 0) >= 0:
		return nil, errors.New("this is not UTF-8 text: if it is UTF-16, pass --encoding utf-16le or --encoding utf-16be")
	}
	return bufio.NewReaderSize(transform.NewReader(raw, unicode.BOMOverride(unmarked.NewDecoder())), windowBytes), nil
}

// Encoding looks up a name for Options.Encoding.
func Encoding(name string) (encoding.Encoding, error) {
	named, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("unknown --encoding %q: use a name such as windows-1252, gbk, shift_jis or utf-16le", name)
	}
	return named, nil
}

// checkText refuses bytes that were not text in the file's encoding. A decoder
// leaves U+FFFD in their place.
func (r *reader) checkText(text []byte) error {
	const fix = "name the file's encoding with --encoding (such as windows-1252, gbk or shift_jis), or save it as UTF-8"
	if !utf8.Valid(text) {
		return errors.New("the text is not valid UTF-8: " + fix)
	}
	if r.decodedFrom != "" && bytes.Contains(text, []byte("\uFFFD")) {
		return fmt.Errorf("the text is not valid %s: %s", r.decodedFrom, fix)
	}
	return nil
}

func (r *reader) emit(line int, c ledger.Case, rejection error) error {
	if r.rows++; !r.yield(Row{File: r.name, Line: line, Case: c, Err: rejection}, nil) {
		return errStopped
	}
	return nil
}

// notice says each thing once.
func (r *reader) notice(format string, args ...any) {
	message := r.name + ": " + fmt.Sprintf(format, args...)
	if r.opts.Notice != nil && !r.noticed[message] {
		r.noticed[message] = true
		r.opts.Notice(message)
	}
}

// peek returns up to n bytes without consuming them.
func peek(in *bufio.Reader, n int) ([]byte, error) {
	head, err := in.Peek(n)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head, err
}

// beginsAsJSON tells an object or an array of them from a title such as "[Q1] Refunds".
// It waits for no more input than it needs.
func beginsAsJSON(in *bufio.Reader) (bool, error) {
	inArray := false
	for n := 1; n <= windowBytes; n++ {
		head, err := peek(in, n)
		if err != nil || len(head) < n {
			return inArray, err
		}
		switch b := head[n-1]; {
		case isSpace(b):
		case b == '[':
			inArray = true
		default:
			return b == '{' || inArray && (b == ']' || b == '"'), nil
		}
	}
	return inArray, nil
}

func isSpace(b byte) bool {
	return b == ' ' || b == '\t' || b == '\r' || b == '\n'
}

// ReadUpload is Read for a file that is not on disk. Its name gives the format, where the content does not.
func ReadUpload(name string, content io.Reader, opts Options) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		r := reader{name: name, opts: opts, yield: yield, noticed: map[string]bool{}}
		if err := r.readWhole(content); err != nil && !errors.Is(err, errStopped) {
			yield(Row{File: name}, fmt.Errorf("%s: %w", name, err))
		}
	}
}
