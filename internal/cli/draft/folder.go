package draft

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/gavel/gavel/pkg/ledger"
)

// The files of a draft, beside the copies of its policy.
const (
	playbookFile = "playbook.yaml"
	notesFile    = "notes.txt"
	journalFile  = ".draft.jsonl"
	lockFile     = ".draft.lock"
)

const journalFormat = 1

// entry is a line of the journal: a model's reply, or the hash of a file that is about to be written.
type entry struct {
	Format int `json:"format"`
	// Asked is the hash of a question. It has a Reply, or else says why the model's was Unusable.
	Asked    string          `json:"asked,omitempty"`
	Reply    json.RawMessage `json:"reply,omitempty"`
	Unusable string          `json:"unusable,omitempty"`
	Usage    ledger.Usage    `json:"usage,omitzero"`
	Wrote    string          `json:"wrote,omitempty"`
}

// folder is where a draft goes. Its journal lets a later run pay for nothing twice, and tell the author's files from its own.
type folder struct {
	dir     string
	lock    *flock.Flock
	journal *os.File
	replies map[string]entry
	wrote   map[string]bool
}

func openFolder(dir string) (_ *folder, err error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	f := &folder{dir: dir, lock: flock.New(filepath.Join(dir, lockFile)), replies: map[string]entry{}, wrote: map[string]bool{}}
	if locked, err := f.lock.TryLock(); !locked {
		return nil, errors.Join(fmt.Errorf("cannot lock %s: is another draft being written there?", dir), err)
	}
	if f.journal, err = os.OpenFile(f.path(journalFile), os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600); err == nil {
		err = f.readJournal()
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *folder) readJournal() error {
	data, err := io.ReadAll(f.journal)
	if err != nil {
		return err
	}
	for line := range bytes.Lines(data) {
		var e entry
		// A crash can leave half a line, whose question is then asked again.
		if json.Unmarshal(line, &e) != nil {
			continue
		}
		if e.Format > journalFormat {
			return fmt.Errorf("a later Gavel wrote %s: upgrade, or choose another directory", f.journal.Name())
		}
		f.replies[e.Asked], f.wrote[e.Wrote] = e, true
	}
	return nil
}

func (f *folder) close() {
	_ = f.journal.Close() // Every line is synced.
	_ = f.lock.Unlock()
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) note(e entry) error {
	e.Format = journalFormat
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	f.replies[e.Asked], f.wrote[e.Wrote] = e, true
	// The line feed comes first, to end any half line.
	_, err = f.journal.Write(append([]byte("\n"), line...))
	return errors.Join(err, f.journal.Sync())
}

// mayWrite refuses a file that is there, unless it holds the content already or is just as an earlier run left it.
func (f *folder) mayWrite(name string, content []byte) (same bool, err error) {
	info, err := os.Lstat(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	var present []byte
	if err == nil && !info.IsDir() {
		present, err = os.ReadFile(f.path(name))
	}
	switch {
	case err != nil:
		return false, err
	case len(content) > 0 && bytes.Equal(present, content):
		return true, nil
	case info.Mode().IsRegular() && f.wrote[name+" "+ledger.Hash(present)]:
		return false, nil
	}
	return false, fmt.Errorf("%s is yours, and a draft overwrites nothing: move it, or choose another directory", f.path(name))
}

func (f *folder) write(name string, content []byte) error {
	if same, err := f.mayWrite(name, content); same || err != nil {
		return err
	}
	// The hash goes first, so that a crash leaves no file that the next run takes for the author's.
	if err := f.note(entry{Wrote: name + " " + ledger.Hash(content)}); err != nil {
		return err
	}
	partial := f.path(".draft.part")
	if err := os.WriteFile(partial, content, 0o644); err != nil { //nolint:gosec // a playbook holds no secret
		return err
	}
	return os.Rename(partial, f.path(name))
}
