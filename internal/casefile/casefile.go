// Package casefile streams cases out of the files that people save.
package casefile

import (
	"bufio"
	"io"
	"iter"
	"os"

	"github.com/gavel/gavel/pkg/ledger"
)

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
	Encoding string
	// Declared returns the dotted paths of a playbook's declared facts.
	Declared func(playbook string) []string
	Notice   func(string)
}

// Read yields the rows of a file in order; "-" is standard input.
func Read(path string, _ Options) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		var in io.Reader = os.Stdin
		if path != "-" {
			file, err := os.Open(path)
			if err != nil {
				yield(Row{File: path}, err)
				return
			}
			defer file.Close()
			in = file
		}
		lines := bufio.NewScanner(in)
		lines.Buffer(nil, 2*ledger.MaxCaseBytes)
		for n := 1; lines.Scan(); n++ {
			c, err := ledger.ParseCase(lines.Bytes())
			if !yield(Row{File: path, Line: n, Case: c, Err: err}, nil) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(Row{File: path}, err)
		}
	}
}
