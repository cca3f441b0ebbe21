package document

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// cacheAge is how long a reading is kept.
const cacheAge = 30 * 24 * time.Hour

func cacheDir(name string) (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, "gavel", name)
	return dir, os.MkdirAll(dir, 0o700)
}

// ReadOnce is Read for a file that is read again and again, such as a policy: what a PDF
// shows is kept in the user's cache directory. It is not for evidence, which must be erasable.
func ReadOnce(ctx context.Context, name string, data []byte) (*Document, error) {
	if FormatOf(name, data) != PDF {
		return Read(ctx, name, data)
	}
	path, err := cachePath(data)
	if err != nil {
		return Read(ctx, name, data)
	}
	var kept Document
	if encoded, err := os.ReadFile(path); err == nil && json.Unmarshal(encoded, &kept) == nil && len(kept.Pages) > 0 {
		kept.Name = name
		return &kept, nil
	}
	doc, err := Read(ctx, name, data)
	if err == nil {
		keep(path, doc)
	}
	return doc, err
}

// cachePath depends on the program too, since another release may read the file better.
func cachePath(data []byte) (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	info, err := os.Stat(program)
	if err != nil {
		return "", err
	}
	dir, err := cacheDir("documents")
	return filepath.Join(dir, fmt.Sprintf("%x-%x-%x.json", sha256.Sum256(data), info.Size(), info.ModTime().UnixNano())), err
}

// keep ignores errors: a reading that is missing or half written is only made again.
func keep(path string, doc *Document) {
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > cacheAge {
			_ = os.Remove(filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
	if encoded, err := json.Marshal(doc); err == nil {
		_ = os.WriteFile(path, encoded, 0o600)
	}
}
