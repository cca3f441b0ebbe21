package files

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/gavel/gavel/pkg/ledger"
)

func (r *reader) readJSON(in *bufio.Reader) error {
	lines, err := isJSONLines(in)
	if err != nil {
		return err
	}
	if lines {
		return r.readLines(in)
	}
	return r.readDocument(in)
}

// isJSONLines goes by content, since either form is saved under either name.
func isJSONLines(in *bufio.Reader) (bool, error) {
	// A sound first line settles it, so a slow pipe's first case is not held up.
	for n := 1; n <= windowBytes; n++ {
		head, err := peek(in, n)
		if err != nil {
			return false, err
		}
		if len(head) < n || head[n-1] == '\n' {
			if isObject(bytes.TrimSpace(head)) {
				return true, nil
			}
			break
		}
	}
	// Inside a larger value, a whole object is never followed by another or by the end.
	head, err := peek(in, windowBytes)
	var previous []byte
	count := 0
	for line := range bytes.Lines(head) {
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		if line[0] == '{' && isObject(previous) {
			return true, err
		}
		previous = line
		count++
	}
	if len(head) < windowBytes {
		return isObject(previous), err
	}
	// An oversized first line hides whatever follows it.
	return count == 1 && previous[0] == '{', err
}

func isObject(text []byte) bool {
	return bytes.HasPrefix(text, []byte("{")) && json.Valid(text)
}

func (r *reader) readLines(in *bufio.Reader) error {
	for line := 1; ; line++ {
		text, err := in.ReadSlice('\n')
		// Where files were joined, each may have had a byte-order mark.
		text = bytes.TrimSuffix(bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF"))), []byte(","))
		size := len(text)
		for errors.Is(err, bufio.ErrBufferFull) {
			text, err = in.ReadSlice('\n')
			size = max(size, windowBytes) + len(text)
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if size > 0 {
			c, rejection := r.parse(text, size)
			if err := r.emit(line, c, rejection); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
	}
}

// parse reads a case of the given size, whose text is whole only if it is within the limit.
func (r *reader) parse(text []byte, size int) (ledger.Case, error) {
	if size > ledger.MaxCaseBytes {
		return ledger.Case{}, fmt.Errorf("the case is %d bytes; the limit is %d", size, ledger.MaxCaseBytes)
	}
	if err := r.checkText(text); err != nil {
		// Parsed only so that the rejection can name its id.
		c, _ := ledger.ParseCase(bytes.ToValidUTF8(text, []byte("\uFFFD")))
		return ledger.Case{ID: c.ID, Playbook: c.Playbook}, err
	}
	return ledger.ParseCase(text)
}

// readDocument reads a series of objects and arrays of objects. It finds their
// edges itself because json.Decoder buffers an element of any size, and cannot
// go on after a bad one.
func (r *reader) readDocument(in *bufio.Reader) error {
	scan := scanner{in: in, line: 1}
	arrayLine := 0
	for {
		b, err := scan.next()
		switch {
		case errors.Is(err, io.EOF) && arrayLine > 0:
			return fmt.Errorf("the array that opens on line %d is never closed: the file is cut short, or a bracket is missing", arrayLine)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case isSpace(b) || b == ',':
		case b == '[' && arrayLine == 0:
			arrayLine = scan.line
		case b == ']' && arrayLine > 0:
			arrayLine = 0
		default:
			start := scan.line
			if err := scan.value(b); err != nil {
				return err
			}
			c, rejection := r.parse(scan.text, scan.size)
			if rejection != nil && scan.unclosed && scan.line > start {
				rejection = fmt.Errorf("%w (a bracket is never closed, so no case after this one was read)", rejection)
			}
			if err := r.emit(start, c, rejection); err != nil {
				return err
			}
		}
	}
}

// scanner cuts JSON text into values without judging them.
type scanner struct {
	in   *bufio.Reader
	line int
	// The last value: its text up to the limit on a case, and its full size.
	text     []byte
	size     int
	unclosed bool
}

func (s *scanner) next() (byte, error) {
	b, err := s.in.ReadByte()
	if b == '\n' {
		s.line++
	}
	return b, err
}

// value reads the rest of the value that begins with b.
func (s *scanner) value(b byte) error {
	s.text, s.size, s.unclosed = s.text[:0], 0, false
	depth, quoted, escaped := 0, false, false
	for {
		if s.size++; s.size <= ledger.MaxCaseBytes {
			s.text = append(s.text, b)
		}
		switch {
		case escaped:
			escaped = false
		case quoted:
			// No string spans lines, so a lost quote does its damage on one.
			escaped, quoted = b == '\\', b != '"' && b != '\n'
		case b == '"':
			quoted = true
		case b == '{' || b == '[':
			depth++
		case b == '}' || b == ']':
			if depth--; depth <= 0 {
				return nil
			}
		}
		var err error
		if b, err = s.next(); errors.Is(err, io.EOF) {
			s.unclosed = depth > 0
			return nil
		} else if err != nil {
			return err
		}
		if depth == 0 && b == '\n' {
			return nil
		}
		if depth == 0 && !quoted && (b == ',' || b == ']') {
			return s.in.UnreadByte()
		}
	}
}
