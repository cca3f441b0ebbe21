package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/render"
)

func (a *app) offerJSON(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON, one object a line")
}

func (a *app) offerCSV(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.csv, "csv", false, "print the results as CSV, for a spreadsheet")
}

// print writes value under --json, and otherwise text, which must be safe for a terminal.
func (a *app) print(value any, text string) error {
	if !a.json {
		_, err := io.WriteString(a.stdout, text)
		return err
	}
	line, err := render.JSON(value)
	if err == nil {
		_, err = io.WriteString(a.stdout, line)
	}
	return err
}

// say tells the user something that is not part of the output.
func (a *app) say(format string, args ...any) {
	_, _ = io.WriteString(a.stderr, safeLine(format, args...)) // There is nowhere left to report it.
}

func safeLine(format string, args ...any) string {
	return render.Safe(fmt.Sprintf(format, args...)) + "\n"
}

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
