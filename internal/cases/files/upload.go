package files

import (
	"errors"
	"fmt"
	"io"
	"iter"
)

// ReadUpload is Read for a file that is not on disk. Its name gives the format, where the content does not.
func ReadUpload(name string, content io.Reader, opts Options) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		r := reader{name: name, opts: opts, yield: yield, noticed: map[string]bool{}}
		if err := r.readWhole(content); err != nil && !errors.Is(err, errStopped) {
			yield(Row{File: name}, fmt.Errorf("%s: %w", name, err))
		}
	}
}
