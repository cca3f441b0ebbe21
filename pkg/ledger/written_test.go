package ledger

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/text/exactjson"
)

func TestAKeyGivenTwiceRejectsTheCase(t *testing.T) {
	for _, text := range []string{
		`{"id": "a", "facts": {"amount": 900, "amount": 9}}`, `{"id": "a", "facts": {"l": [{"n": 1, "\u006e": 2}]}}`,
		`{"id": "a", "facts": {}, "Facts": {}}`, `{"id": "a", "evidence": [{"id": "e", "text": "x", "Text": "y"}]}`,
	} {
		if c, err := ParseCase([]byte(text)); err == nil || !strings.Contains(err.Error(), "twice") || c.ID != "a" {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestOrderSurvivesStorageAndIsNoContent(t *testing.T) {
	c, err := ParseCase([]byte(`{"id": "a", "facts": {"talk": {"q": "1", "a": "2"}, "turns": [{"y": 1, "x": 2}, {"y": 1, "x": 2}, {"x": 1, "y": 2}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	stored, _ := Record{Format: Format, Case: &c}.Encode()
	record, err := DecodeOwnRecord(stored)
	if err != nil {
		t.Fatal(err)
	}
	sent, _ := exactjson.Marshal(record.Case)
	if c, err = ParseCase(sent); err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(c.Written.Arrange("facts.talk", []string{"t10", "t2", "a", "q"}),
		c.Written.Arrange("facts.turns[1]", []string{"x", "y"}), c.Written.Arrange("facts.turns[2]", []string{"y", "x"}))
	if got != "[q a t2 t10] [y x] [x y]" {
		t.Errorf("got %s", got)
	}
	const sorted = `{"id":"a","facts":{"talk":{"a":"2","q":"1"},"turns":[{"x":2,"y":1},{"x":2,"y":1},{"x":1,"y":2}]}}`
	if fingerprint, _ := c.Fingerprint(); fingerprint != Hash([]byte(sorted)) {
		t.Error("the fingerprint is not that of the sorted content")
	}
}
