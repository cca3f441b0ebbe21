package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

// folder is where the files that a case names are looked for.
type folder struct {
	// base is what their paths start from, and allowed lists the folders that they may lie in.
	base    string
	allowed []string
}

// folderOf is for the cases in a file. Standard input has no folder but the one that is named.
func folderOf(path, under string) folder {
	f := folder{base: under}
	if path != "-" {
		f.base = filepath.Dir(path)
	}
	f.allowed = slices.DeleteFunc([]string{f.base, under}, func(dir string) bool { return dir == "" })
	return f
}

var (
	errOutside  = errors.New("it is outside the folder of the file that names it: move it there, or name a folder that holds it with --files-under")
	errNoFolder = errors.New("standard input has no folder: name the one that holds the files with --files-under")
)

// attach gives each exhibit that names a file that file.
func (f folder) attach(items []ledger.Evidence) error {
	for i, item := range items {
		if item.File == "" {
			continue
		}
		attached, err := ledger.AttachFrom(item.ID, item.File, func() ([]byte, error) { return f.load(item.File) })
		if err != nil {
			return ledger.FileError{Exhibit: item.ID, File: item.File, Err: err}
		}
		if item.Text != "" {
			return ledger.FileError{Exhibit: item.ID, File: item.File, Err: ledger.ErrTextAndFile}
		}
		items[i] = attached
	}
	return nil
}

func (f folder) load(name string) ([]byte, error) {
	if f.base == "" {
		return nil, errNoFolder
	}
	// A sheet that was filled in on Windows may be read anywhere.
	if name = filepath.FromSlash(strings.ReplaceAll(name, `\`, "/")); !filepath.IsAbs(name) {
		name = filepath.Join(f.base, name)
	}
	target, missing := resolved(name)
	for _, dir := range f.allowed {
		top, _ := resolved(dir)
		if missing != nil {
			top, _ = filepath.Abs(dir)
		}
		if within, err := filepath.Rel(top, target); err == nil && filepath.IsLocal(within) {
			data, err := loadWithin(top, within)
			return data, withoutPath(cmp.Or(missing, err))
		}
	}
	return nil, errOutside
}

// resolved returns a path's absolute form and, if it exists, with its links followed.
func resolved(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	target, err := filepath.EvalSymlinks(path)
	return cmp.Or(target, path), err
}

// loadWithin goes through os.Root, so that a link which has been swapped in since the check leads nowhere.
func loadWithin(dir, name string) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	// Opening a named pipe would wait for ever.
	switch info, err := root.Stat(name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is a folder or a device, and not a file")
	case info.Size() > ledger.MaxFileBytes:
		return nil, ledger.ErrFileTooLarge
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return Load(file)
}

// Load reads the file of an exhibit, and stops at the limit.
func Load(file io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(file, ledger.MaxFileBytes+1))
	if len(data) > ledger.MaxFileBytes {
		return nil, ledger.ErrFileTooLarge
	}
	return data, err
}

// withoutPath keeps the machine's own paths out of a rejection, which is published.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("it cannot be opened: %w", failure.Err)
	}
	return err
}

// Exhibit attaches a file that the user has named themselves, wherever it is; "-" is standard input.
func Exhibit(id, path string) (ledger.Evidence, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return ledger.Evidence{}, err
		}
		defer func() { _ = file.Close() }()
	}
	data, err := Load(file)
	if err != nil {
		return ledger.Evidence{}, ledger.FileError{Exhibit: id, File: path, Err: withoutPath(err)}
	}
	return ledger.Attach(id, path, data), nil
}
