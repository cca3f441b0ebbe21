package eval

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/gavel/gavel/pkg/playbook"
)

// ThresholdLine is the YAML that goes under release.
func ThresholdLine(thresholds map[string]float64) string {
	var pairs []string
	for _, route := range slices.Sorted(maps.Keys(thresholds)) {
		pairs = append(pairs, fmt.Sprintf("%s: %g", route, thresholds[route]))
	}
	return "min_confidence: {" + strings.Join(pairs, ", ") + "}"
}

// WriteThresholds edits the file that a playbook was loaded from, and keeps its comments. It leaves the
// file alone unless the result loads as exactly that playbook with the thresholds.
func WriteThresholds(path string, book *playbook.Playbook, thresholds map[string]float64) error {
	want, err := book.Varied(func(p *playbook.Playbook) { p.Release.MinConfidence = thresholds })
	if err != nil {
		return err
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	info, badInfo := os.Stat(path)
	text, badText := os.ReadFile(path)
	if err := errors.Join(badInfo, badText); err != nil {
		return err
	}
	draft := path + ".calibrated"
	defer func() { _ = os.Remove(draft) }() // It is gone once it is renamed.
	if err := os.WriteFile(draft, withLine(text, ThresholdLine(thresholds)), info.Mode()); err != nil {
		return err
	}
	if got, err := playbook.Load(draft); err != nil || got.Version() != want.Version() {
		return fmt.Errorf("%s is laid out in a way that cannot be edited safely: put this under release by hand: %s", path, ThresholdLine(thresholds))
	}
	return os.Rename(draft, path)
}

// withLine changes only the lines that it must, found by the parser's positions.
func withLine(text []byte, line string) []byte {
	end := "\n"
	if bytes.Contains(text, []byte("\r\n")) {
		end = "\r\n"
	}
	lines := strings.Split(strings.TrimRight(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n"), "\n")
	file, err := parser.ParseBytes([]byte(strings.TrimPrefix(strings.Join(lines, "\n"), "\ufeff")), 0)
	if err != nil || len(file.Docs) == 0 {
		return text
	}
	release := entryOf(file.Docs[0].Body, "release")
	var settings *ast.MappingNode
	if release != nil {
		settings, _ = release.Value.(*ast.MappingNode)
	}
	switch {
	case release == nil:
		lines = append(lines, "", "release:", "  "+line)
	case settings == nil:
		lines = slices.Insert(lines, release.Key.GetToken().Position.Line, "  "+line)
	case settings.IsFlowStyle:
		pairs := []string{line}
		for _, entry := range slices.DeleteFunc(settings.Values, func(e *ast.MappingValueNode) bool { return e.Key.String() == "min_confidence" }) {
			pairs = append(pairs, strings.TrimSpace(entry.String()))
		}
		first, last := settings.Start.Position, settings.End.Position
		rest := []rune(lines[last.Line-1])
		joined := string([]rune(lines[first.Line-1])[:first.Column]) + strings.Join(pairs, ", ") + string(rest[min(last.Column-1, len(rest)):])
		lines = slices.Replace(lines, first.Line-1, last.Line, joined)
	default:
		at := settings.Values[0].Key.GetToken().Position
		from, to := at.Line-1, at.Line-1
		if old := entryOf(settings, "min_confidence"); old != nil {
			from, to = old.Key.GetToken().Position.Line-1, old.Key.GetToken().Position.Line
			for _, value := range ast.Filter(ast.MappingValueType, old) {
				to = max(to, value.GetToken().Position.Line)
			}
		}
		lines = slices.Replace(lines, from, to, strings.Repeat(" ", at.Column-1)+line)
	}
	return []byte(strings.Join(lines, end) + end)
}

func entryOf(node ast.Node, key string) *ast.MappingValueNode {
	if mapping, ok := node.(*ast.MappingNode); ok {
		for _, entry := range mapping.Values {
			if entry.Key.String() == key {
				return entry
			}
		}
	}
	return nil
}
