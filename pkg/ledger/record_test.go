package ledger_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/ledger"
)

// storedDebate is a case as format 1 stored it: blocked, amended, escalated,
// failed, retried, put off and decided. Never regenerate it; a new format adds a file.
func storedDebate(t testing.TB) [][]byte {
	t.Helper()
	data, err := os.ReadFile("testdata/format1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return bytes.Split(bytes.TrimSpace(data), []byte("\n"))
}

// leaves lists the values in a JSON text, by path.
func leaves(t *testing.T, data []byte) map[string]string {
	t.Helper()
	var root any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&root); err != nil {
		t.Fatal(err)
	}
	found := map[string]string{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch v := value.(type) {
		case map[string]any:
			for key, inner := range v {
				walk(path+"."+key, inner)
			}
		case []any:
			for i, inner := range v {
				walk(fmt.Sprint(path, ".", i), inner)
			}
		default:
			found[path] = asJSON(t, v)
		}
	}
	walk("", root)
	return found
}

func TestFormat1OpensWhole(t *testing.T) {
	var records []ledger.Record
	var events []ledger.EventType
	previous := ""
	for n, data := range storedDebate(t) {
		record, err := ledger.DecodeRecord(data)
		if err != nil {
			t.Fatalf("record %d: %v", n, err)
		}
		if record.N != n || record.Prev != previous {
			t.Errorf("the chain breaks at record %d", n)
		}
		again, err := record.Encode()
		if err != nil {
			t.Fatal(err)
		}
		kept := leaves(t, again)
		for path, value := range leaves(t, data) {
			if kept[path] != value {
				t.Errorf("record %d: %s was %s and is read as %s", n, path, value, kept[path])
			}
		}
		records, events, previous = append(records, record), append(events, record.Events...), record.Hash
	}
	if got := fmt.Sprint(events); got != "[blocked failed stop verdict]" {
		t.Errorf("events: %s", got)
	}

	last := records[len(records)-1]
	body, err := last.EventBody(ledger.EventVerdict, records[last.Ledger.Body].Case.Metadata)
	if err != nil {
		t.Fatal(err)
	}
	verdict := leaves(t, body)
	for path, want := range map[string]string{
		".id": `"订单-7"`, ".status": `"decided"`, ".outcome": `"replace"`, ".outputs.amount": "59.9", ".route": `"debate"`,
		".stop_reason": `"no_new_issues"`, ".scores.facts": "5", ".citations.0.source": `"policy:3.2"`, ".usage.calls": "13",
		".metadata.ticket": "12345678901234567890", ".defaulted.0": `"channel"`, ".record_hash": `"` + previous + `"`,
	} {
		if verdict[path] != want {
			t.Errorf("the verdict's %s is %s, want %s", path, verdict[path], want)
		}
	}
	// Were either to change, a stored case could be submitted and decided a second time.
	if sum, _ := records[0].Case.Fingerprint(); sum != last.Ledger.Fingerprint {
		t.Errorf("the fingerprint is now %s", sum)
	}
	if key := last.Key(); key != "d2e9f94ce02e1c79fadd42fc76bb82d5" {
		t.Errorf("the case key is now %s", key)
	}
}

func TestDecodeRecordRefuses(t *testing.T) {
	for data, want := range map[string]string{
		`{"format": 99, "n": "a new shape"}`:           "upgrade Gavel",
		`{"n": 0}`:                                     "no format version",
		`{"format": 1, "n": `:                          "unreadable",
		`{"format": 1, "events": ["stop"]}`:            "contradict",
		`{"format": 1, "n": 1, "ledger": {"body": 2}}`: "contradict",
	} {
		if _, err := ledger.DecodeRecord([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", data, err, want)
		}
	}
}

func TestOnlyADecidedCaseHasAnOutcome(t *testing.T) {
	for _, status := range []ledger.Status{ledger.Running, ledger.Decided, ledger.NeedsInfo, ledger.NeedsReview, ledger.Failed, ledger.Cancelled} {
		result := ledger.Record{Ledger: ledger.Ledger{Status: status, Verdict: &ledger.Verdict{Outcome: "deny"}}}.Result(nil)
		if (result.Outcome != "") != (status == ledger.Decided) || (result.Proposed != nil) != (status == ledger.NeedsReview) {
			t.Errorf("%s: outcome %q, proposed %v", status, result.Outcome, result.Proposed)
		}
		if text := asJSON(t, result); !strings.Contains(text, `"missing":[],"reasons":[]`) {
			t.Errorf("the lists are not empty lists: %s", text)
		}
	}
}

// Whatever decodes must be safe to publish, and keep its meaning when written again.
func FuzzDecodeRecord(f *testing.F) {
	for _, data := range storedDebate(f) {
		f.Add(data)
	}
	f.Add([]byte(`{"format": 1, "events": ["stop"]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		record, err := ledger.DecodeRecord(data)
		if err != nil {
			return
		}
		written, err := record.Encode()
		if err != nil {
			return // Go reads some time zones that it will not write.
		}
		for _, event := range record.Events {
			if body, err := record.EventBody(event, nil); err != nil || !json.Valid(body) {
				t.Errorf("event %q: %s, %v", event, body, err)
			}
		}
		again, err := ledger.DecodeRecord(written)
		if err != nil || asJSON(t, again) != asJSON(t, record) {
			t.Errorf("%s does not read back: %v", written, err)
		}
	})
}
