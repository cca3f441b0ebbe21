package ledger_test

import (
	"bytes"
	"os"
	"regexp"
	"testing"
)

func TestEveryReasonCodeIsDocumented(t *testing.T) {
	source, _ := os.ReadFile("reason.go")
	page, _ := os.ReadFile("../../docs/reference/deciding.md")
	codes := regexp.MustCompile(`ReasonCode = "(\w+)"`).FindAllSubmatch(source, -1)
	if len(codes) == 0 {
		t.Fatal("reason.go declares no codes")
	}
	for _, code := range codes {
		if !bytes.Contains(page, []byte("\n| `"+string(code[1])+"` |")) {
			t.Errorf("deciding.md has no row for %s", code[1])
		}
	}
}
