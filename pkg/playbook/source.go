package playbook

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFaults bounds how many faults one error lists.
const maxFaults = 20

// keyPath leads to a value in a playbook. A list index counts from 0.
type keyPath []string

func (p keyPath) to(keys ...string) keyPath { return slices.Concat(p, keys) }

// id joins with a character that, unlike a dot, no usable key holds.
func (p keyPath) id() string { return strings.Join(p, "\x00") }

// source knows where each key of a playbook stands, and collects its faults.
type source struct {
	file string
	// lines is nil for a bundle.
	lines  map[string]int
	faults []fault
	// scope comes before every key, while a stage is checked as a playbook.
	scope keyPath
}

type fault struct {
	line int
	text string
}

// fail reports a fault at a key or, if that was left out, at the nearest key around it.
func (s *source) fail(path keyPath, format string, args ...any) {
	line, path := 0, s.scope.to(path...)
	for end := len(path); end >= 0 && line == 0; end-- {
		line = s.lines[path[:end].id()]
	}
	text := fmt.Sprintf(format, args...)
	if len(path) > 0 {
		text = strings.Join(path, ".") + ": " + text
	}
	s.failAt(line, text)
}

func (s *source) failAt(line int, text string) {
	if f := (fault{max(line, 1), text}); !slices.Contains(s.faults, f) {
		s.faults = append(s.faults, f)
	}
}

func (s *source) has(path ...string) bool { return s.lines[keyPath(path).id()] > 0 }

// err lists the faults, one a line, in the order of the file.
func (s *source) err() error {
	slices.SortStableFunc(s.faults, func(a, b fault) int { return cmp.Compare(a.line, b.line) })
	var errs []error
	for i, f := range s.faults {
		if i == maxFaults {
			errs = append(errs, fmt.Errorf("%s: and %d more", s.file, len(s.faults)-i))
			break
		}
		if s.lines == nil {
			errs = append(errs, fmt.Errorf("%s: %s", s.file, f.text))
		} else {
			errs = append(errs, fmt.Errorf("%s:%d: %s", s.file, f.line, f.text))
		}
	}
	return errors.Join(errs...)
}

// readText reads a file as an editor on any system saves it, with Unix line ends.
func readText(path string, limit int) (string, error) {
	file, err := openRegular(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), int64(limit)+1))
	text := string(data)
	switch {
	case err != nil:
		return "", err
	case len(text) > limit:
		return "", fmt.Errorf("%s is over the limit of %d KiB", path, limit>>10)
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return "", fmt.Errorf("%s is not UTF-8 text: save it as plain text in UTF-8", path)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), nil
}
