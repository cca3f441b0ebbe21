package files

import (
	"bufio"
	"bytes"
	"fmt"
	"hash/maphash"
	"io"
	"strings"
)

// mostLinesNamed keeps a message short where an id fills a whole column.
const mostLinesNamed = 10

// idUse is where one id stands in a file.
type idUse struct {
	content uint64
	lines   []int
	differs bool
}

// readWhole reads a file twice, first to find the ids that stand on several rows with different
// content: deciding the first of those would decide on a part of the case.
func (r *reader) readWhole(source io.Reader) error {
	file, start, err := rewindable(source)
	if err != nil {
		return err
	}
	seeker, ok := file.(io.Seeker)
	if !ok {
		return r.read(file)
	}
	seed, uses := maphash.MakeSeed(), map[[2]string]idUse{}
	survey := reader{name: r.name, opts: Options{Encoding: r.opts.Encoding, Names: r.opts.Names}, yield: func(row Row, _ error) bool {
		fingerprint, _ := row.Case.Fingerprint() // It was read from text.
		key, content := [2]string{row.Case.Playbook, strings.Clone(row.Case.ID)}, maphash.String(seed, fmt.Sprint(fingerprint, row.Err))
		use, seen := uses[key]
		use.content, use.differs = content, use.differs || seen && use.content != content
		if len(use.lines) <= mostLinesNamed {
			use.lines = append(use.lines, row.Line)
		}
		uses[key] = use
		return true
	}}
	_ = survey.read(file) // The second reading meets the same fault, after the rows before it.
	if _, err := seeker.Seek(start, io.SeekStart); err != nil {
		return err
	}
	yield := r.yield
	r.yield = func(row Row, err error) bool {
		if use := uses[[2]string{row.Case.Playbook, row.Case.ID}]; use.differs && row.Err == nil {
			row.Err = fmt.Errorf("%s have this id with different content, so none of them is decided: put the case on one line, or give each its own id", use.listed())
		}
		return yield(row, err)
	}
	return r.read(file)
}

func (u idUse) listed() string {
	lines := strings.Fields(strings.Trim(fmt.Sprint(u.lines), "[]"))
	last := len(lines) - 1
	if lines[0] == lines[last] {
		return "several cases on line " + lines[0]
	}
	if last == mostLinesNamed {
		lines[last] = "more"
	}
	return "lines " + strings.Join(lines[:last], ", ") + " and " + lines[last]
}

// rewindable returns a source that can seek, and where it starts. The exception is JSON from
// a pipe, which may be a feed that never ends: there each object is a submission of its own.
func rewindable(source io.Reader) (_ io.Reader, start int64, _ error) {
	if seeker, ok := source.(io.Seeker); ok {
		if start, err := seeker.Seek(0, io.SeekCurrent); err == nil {
			return source, start, nil
		}
	}
	pipe := bufio.NewReaderSize(source, windowBytes)
	if feed, err := beginsAsJSON(pipe); err != nil || feed {
		return pipe, 0, err
	}
	content, err := io.ReadAll(pipe)
	return bytes.NewReader(content), 0, err
}
