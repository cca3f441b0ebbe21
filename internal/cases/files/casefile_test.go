package files

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/gavel/gavel/pkg/ledger"
)

// transcript reads a file and describes each row, notice and error on a line.
func transcript(t *testing.T, name, content string, opts Options) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	var lines []string
	opts.Notice = func(message string) { lines = append(lines, "notice"+strings.TrimPrefix(message, path)) }
	for row, err := range Read(path, opts) {
		switch {
		case err != nil:
			lines = append(lines, "error"+strings.TrimPrefix(err.Error(), path))
		case row.Err != nil:
			lines = append(lines, fmt.Sprintf("%d rejected %q: %v", row.Line, row.Case.ID, row.Err))
		default:
			row.Case.Written = ledger.Written{}
			encoded, _ := json.Marshal(row.Case)
			lines = append(lines, fmt.Sprintf("%d %s", row.Line, encoded))
		}
	}
	return lines
}

// expect compares lines, where one … in a wanted line stands for any text.
func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	same := len(got) == len(want)
	for i := 0; same && i < len(want); i++ {
		before, after, cut := strings.Cut(want[i], "…")
		same = got[i] == want[i] || cut && strings.HasPrefix(got[i], before) && strings.Contains(got[i], after)
	}
	if !same {
		t.Errorf("got:\n%.2000s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func readStream(in io.Reader, yield func(Row, error) bool) error {
	r := reader{name: "stream", yield: yield, noticed: map[string]bool{}}
	return r.read(in)
}

func TestEncodings(t *testing.T) {
	const text, want = "id,city\n订单-7,北京\n", `2 {"id":"订单-7","facts":{"city":"北京"}}`
	gbk, _ := simplifiedchinese.GBK.NewEncoder().String(text)
	marked, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	unmarked, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(text)
	for name, tc := range map[string]struct{ content, encoding, want string }{
		"UTF-8 mark":         {"\uFEFF" + text, "", want},
		"UTF-16 mark":        {marked, "", want},
		"mark beats option":  {marked, "gbk", want},
		"named":              {gbk, "GBK", want},
		"named UTF-16":       {unmarked, "utf-16le", want},
		"unnamed":            {gbk, "", "2 rejected…--encoding"},
		"unnamed UTF-16":     {unmarked, "", "error…--encoding utf-16le"},
		"misnamed as UTF-8":  {gbk, "utf-8", "2 rejected…--encoding"},
		"bad after the mark": {"\uFEFF" + gbk, "", "2 rejected…--encoding"},
		"bad in named":       {"id,a\nr,\x81\x20b\n", "gbk", `2 rejected "r"…not valid gbk`},
		"bad header":         {"id,caf\xe9\nr,1\n", "", "error: line 1…--encoding"},
		"bad JSON":           {"{\"id\":\"r\",\"question\":\"caf\xe9\"}", "", `1 rejected "r"…--encoding`},
		"unknown name":       {text, "klingon", `error: unknown --encoding "klingon"…`},
		"old workbook":       {"\xd0\xcf\x11\xe0\xa1", "", "error…save it as .xlsx"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, transcript(t, "cases", tc.content, Options{Encoding: tc.encoding}), tc.want)
		})
	}
}

func TestUnreadablePathIsNamedOnce(t *testing.T) {
	for _, path := range []string{t.TempDir(), filepath.Join(t.TempDir(), "absent.csv")} {
		var errs []error
		for _, err := range Read(path, Options{}) {
			errs = append(errs, err)
		}
		if len(errs) != 1 || errs[0] == nil || strings.Count(errs[0].Error(), path) != 1 {
			t.Errorf("%s: got %v", path, errs)
		}
	}
}

func TestStandardInputYieldsALineBeforeTheNextArrives(t *testing.T) {
	in, out, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	stdin := os.Stdin
	os.Stdin = in
	t.Cleanup(func() { os.Stdin, _, _ = stdin, in.Close(), out.Close() })
	if _, err := out.WriteString(`{"id":"a"}` + "\n"); err != nil {
		t.Fatal(err)
	}
	var first Row
	for row, err := range Read("-", Options{}) {
		must(t, err)
		first = row
		break
	}
	if first.Case.ID != "a" || first.File != "standard input" {
		t.Errorf("got %+v", first)
	}
}

func TestMemoryDoesNotGrowWithTheInput(t *testing.T) {
	const copies = 32 << 10
	filler := strings.Repeat("x", 1<<10)
	object := `{"id":"a","question":"` + filler + `"}`
	for name, tc := range map[string]struct {
		head, repeated, tail string
		rows                 int
	}{
		"lines":        {"", object + "\n", "", copies},
		"array":        {"[", object + ",", object + "]", copies + 1},
		"table":        {"id,text\n", "a," + filler + "\n", "", copies},
		"huge line":    {`{"id":"`, filler, "\"}\n" + object, 2},
		"huge element": {`[{"id":"`, filler, `"},` + object + "]", 2},
	} {
		t.Run(name, func(t *testing.T) {
			parts := []io.Reader{strings.NewReader(tc.head)}
			for range copies {
				parts = append(parts, strings.NewReader(tc.repeated))
			}
			rows := 0
			var memory runtime.MemStats
			err := readStream(io.MultiReader(append(parts, strings.NewReader(tc.tail))...), func(Row, error) bool {
				if rows++; rows == tc.rows-1 {
					runtime.GC()
					runtime.ReadMemStats(&memory)
				}
				return true
			})
			if err != nil || rows != tc.rows || memory.HeapAlloc > 16<<20 {
				t.Errorf("%d rows, %d bytes live, error %v", rows, memory.HeapAlloc, err)
			}
		})
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte("[\n{\"id\":\"a\"},\n{\"id\":1}\n]"))
	f.Add([]byte("{\"id\":\"a\"}\n{\"id\":"))
	f.Add([]byte("sep=;\r\nID;a.b;tags\r\n1;\"x\n\"\"y\";2\" p\r\n"))
	f.Add([]byte("\xff\xfei\x00d\x00\n\x001\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		last := 1
		_ = readStream(bytes.NewReader(data), func(row Row, _ error) bool {
			if row.Line < last {
				t.Errorf("line %d comes after line %d", row.Line, last)
			}
			last = row.Line
			if row.Err == nil {
				encoded, _ := json.Marshal(row.Case)
				if _, err := ledger.ParseCase(encoded); err != nil && len(encoded) <= ledger.MaxCaseBytes {
					t.Errorf("accepted %s: %v", encoded, err)
				}
			}
			return true
		})
	})
}
