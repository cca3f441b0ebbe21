package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// writeWhole gives a file its name only once it is whole and on disk.
func writeWhole(path string, replace bool, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file: name one, or pass - and redirect the output", path)
	} else if err == nil && !replace {
		return fmt.Errorf("%s exists: name another file, or pass --force", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err == nil {
		defer func() { _ = os.Remove(file.Name()) }() // After the rename there is nothing to remove.
		err = errors.Join(write(file), file.Sync(), file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return os.Rename(file.Name(), path)
}
