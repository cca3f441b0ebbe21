package archive_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/gavel/gavel/internal/store/archive"
	"github.com/gavel/gavel/pkg/bus"
)

// The suite that both kinds of database pass is in pkg/bus.
func TestFormat1OpensWhole(t *testing.T) {
	dir := t.TempDir()
	stored, err := os.ReadFile(filepath.Join("testdata", "format1.db"))
	if err = errors.Join(err, os.WriteFile(filepath.Join(dir, "archive.db"), stored, 0o600)); err != nil {
		t.Fatal(err)
	}
	db := archive.InDir(dir)
	defer db.Close()
	if err := db.Bind(t.Context(), "S3FJCM7RVQLY7PDOB3TNQQZAKZ", false); err != nil {
		t.Fatal(err)
	}

	cases, err := db.Cases(t.Context(), 0)
	var got []string
	for _, c := range cases {
		// Once unsealed, packed records begin with their format and Zstandard's mark.
		got = append(got, fmt.Sprintf("%.4s %t %t", c.Key, c.Erased, bytes.HasPrefix(c.Data, []byte("\x01\x28\xb5\x2f\xfd"))))
	}
	if want := "[3ee5 true true ed2a true true cf63 false true]"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("the cases are %v, %v; want %s", got, err, want)
	}

	events, err := db.Events(t.Context(), bus.EventQuery{From: 1})
	got = nil
	for _, e := range events {
		got = append(got, fmt.Sprint(e.Seq, " ", e.Header.Get("ce-subject"), " ", bytes.Contains(e.Data, []byte(`"playbook":"kettle"`))))
	}
	if want := "[1 blocked true 3 archived true 5 archived true]"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("the events are %v, %v; want %s", got, err, want)
	}
}
