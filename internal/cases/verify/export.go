// Package verify writes a case's whole record as one file, and checks such a file with no server and no model.
package verify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

// The versions of an export. Only one that holds a case's files needs the later.
const (
	plainFormat = 1
	format      = 2
)

// MaxBytes bounds a file that is read for verification. It is well above the largest policy, log and files.
const MaxBytes = 512 << 20

// File is an export. Each part holds the bytes that were stored, apart from white space between tokens.
type File struct {
	Format int `json:"gavel_export"`
	// Hash is that of the last record.
	Hash string `json:"record_hash"`
	// InForce is the latest verdict of the case's chain when the file was written, if that is another's. Nothing in the file proves it.
	InForce *ledger.InForce `json:"in_force,omitempty"`
	// Event is the verdict event as it was published, if it has been.
	Event json.RawMessage `json:"event,omitempty"`
	Log
	// Side holds the logs of the case's sample and of its legal holds, by namespace.
	Side     map[string]Log  `json:"side_logs,omitempty"`
	Playbook json.RawMessage `json:"playbook"`
	// Files holds the originals of the exhibits, and Texts the texts that are too long for a record, each by its hash.
	Files map[string][]byte `json:"files,omitempty"`
	Texts map[string]string `json:"texts,omitempty"`
}

// Log is a case's records, with the logs of the child cases that it heard from, by namespace.
type Log struct {
	Records  []json.RawMessage `json:"records"`
	Children map[string]Log    `json:"children,omitempty"`
}

// Count is the number of records, with those of the children.
func (l Log) Count() int {
	count := len(l.Records)
	for _, child := range l.Children {
		count += child.Count()
	}
	return count
}

func readLog(ctx context.Context, b *bus.Bus, head bus.Entry) (log Log, err error) {
	history, err := b.History(ctx, head)
	if err != nil {
		return log, err
	}
	log.Children = map[string]Log{}
	for _, entry := range history {
		log.Records = append(log.Records, entry.Data)
		report := entry.Turn.Report
		if report == nil || report.Hash == "" || log.Children[report.Namespace].Records != nil {
			continue
		}
		child, err := b.Head(ctx, head.In(report.Namespace).Key())
		if err == nil {
			log.Children[report.Namespace], err = readLog(ctx, b, child)
		}
		if err != nil {
			return log, fmt.Errorf("%s: %w", report.Name, err)
		}
	}
	return log, nil
}

// Export reads a case out of the store.
func Export(ctx context.Context, b *bus.Bus, ref ledger.Ref) (File, error) {
	head, err := b.Head(ctx, ref.Key())
	if err != nil {
		return File{}, err
	}
	if head.Ledger.Status == ledger.Erased {
		return File{}, errors.New("the case was erased, so there is nothing to export")
	}
	if head.Ledger.Parent != nil {
		return File{}, errors.New("a child case is exported with its parent")
	}
	file := File{Format: plainFormat, Hash: head.Hash}
	if file.Log, err = readLog(ctx, b, head); err != nil {
		return File{}, err
	}
	if err := file.addFiles(ctx, b, head); err != nil {
		return File{}, err
	}
	if file.Side, err = readSideLogs(ctx, b, head); err != nil {
		return File{}, err
	}
	if file.Playbook, err = b.Playbook(ctx, head.PlaybookVersion); err != nil {
		return File{}, err
	}
	if slices.Contains(head.Events, ledger.EventVerdict) {
		if file.Event, err = b.Published(ctx, head, ledger.EventVerdict); !errors.Is(err, bus.ErrNotFound) {
			return file, err
		}
	}
	return file, nil
}

// Write writes the file, indented for reading.
func (f File) Write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	return encoder.Encode(f)
}

// Parse reads an export.
func Parse(data []byte) (File, error) {
	var f File
	switch err := json.Unmarshal(data, &f); {
	case f.Format > format:
		return f, fmt.Errorf("the export has format %d and this Gavel reads up to %d: upgrade Gavel", f.Format, format)
	case err != nil:
		return f, fmt.Errorf("this is not a whole file from `gavel export`: %w", err)
	case f.Format < 1 || f.Hash == "" || len(f.Records) == 0 || len(f.Playbook) == 0:
		return f, errors.New("this is not a file from `gavel export`: it needs gavel_export, record_hash, records and playbook")
	}
	return f, nil
}

func compact(part json.RawMessage) []byte {
	var out bytes.Buffer
	_ = json.Compact(&out, part) // It has been parsed already.
	return out.Bytes()
}
