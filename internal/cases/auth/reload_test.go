package auth

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAFileCountsOnceItIsWholeAndGood(t *testing.T) {
	const secret = "0123456789abcdef01234567"
	door := NewDoor(Tokens{}, nil)
	file := &File{Path: filepath.Join(t.TempDir(), "tokens"), Apply: door.SetTokens}
	for _, step := range []struct {
		text     string
		readings int
		holder   string
		fails    bool
	}{
		{"ana:viewer:" + secret, 2, "ana", false},
		{"half:admin:" + secret, 1, "ana", false},
		{"ben:viewer:" + secret, 2, "ben", false},
		{"ben viewer", 2, "ben", true},
		{"ben viewer", 2, "ben", false},
		{"removed", 2, "ben", true},
		{"", 2, "", false},
	} {
		err := os.WriteFile(file.Path, []byte(step.text), 0o600)
		if step.text == "removed" {
			err = os.Remove(file.Path)
		}
		if err != nil {
			t.Fatal(err)
		}
		for range step.readings {
			_, err = file.reload()
		}
		if caller, _ := door.Token(secret); caller.Name != step.holder || (err != nil) != step.fails || door.Open() {
			t.Errorf("after %q the token is of %q, the error is %v, and open is %t", step.text, caller.Name, err, door.Open())
		}
	}
}
