package ledger_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

func parse(t *testing.T, text string) ledger.Case {
	t.Helper()
	c, err := ledger.ParseCase([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func nested(levels int) string {
	return `{"id": "a", "facts": ` + strings.Repeat(`{"a":`, levels) + "1" + strings.Repeat("}", levels+1)
}

func TestParseCaseKeepsWhatItIsGiven(t *testing.T) {
	longest := strings.Repeat("x", ledger.MaxIDBytes)
	for text, id := range map[string]string{
		`{"id": "order 7/b.1 *"}`:      "order 7/b.1 *",
		`{"id": " 订单-7"}`:              " 订单-7",
		`{"id": 12345678901234567890}`: "12345678901234567890",
		`{"id": "` + longest + `"}`:    longest,
		nested(ledger.MaxDepth):        "a",
	} {
		if got := parse(t, text).ID; got != id {
			t.Errorf("got the id %q, want %q", got, id)
		}
	}
	facts := parse(t, `{"id": "a", "facts": {"amount": 59.90, "order": 9007199254740993}}`).Facts
	if got := asJSON(t, facts); got != `{"amount":59.90,"order":9007199254740993}` {
		t.Errorf("digits were lost: %s", got)
	}
}

func TestParseCaseSaysWhatIsWrong(t *testing.T) {
	numbered := func(format string, count int) string {
		items := make([]string, count)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(items, ",")
	}
	for _, tc := range [][2]string{
		{``, "ends before"},
		{`{"id": "a"`, "ends before"},
		{`{"id": "a",}`, "invalid JSON"},
		{`[]`, "not a JSON array"},
		{`null`, "id is missing"},
		{`{"id": " "}`, "id is missing"},
		{`{"id": true}`, "id must be text"},
		{`{"id": "a\nb"}`, "printable"},
		{"{\"id\": \"\xff\"}", "UTF-8"},
		{`{"id": "a"} {"id": "b"}`, "more text"},
		{`{"id": "a", "amount": 5}`, `unknown key "amount"`},
		{`{"id": "a", "facts": []}`, "facts cannot be a JSON array: it is an object"},
		{`{"id": "a", "evidence": "x"}`, "it is a list such as"},
		{`{"id": "a", "tags": "x"}`, "list of strings"},
		{`{"id": "a", "evidence": [{"text": "x"}]}`, "evidence item 1 is missing"},
		{`{"id": "a", "evidence": [{"id": "r"}, {"id": "r"}]}`, "two evidence items"},
		{`{"id": "a", "outcomes": ["Deny", "deny"]}`, "listed twice"},
		{`{"id": "` + strings.Repeat("x", ledger.MaxIDBytes+1) + `"}`, "the limit is 200"},
		{`{"id": "a", "question": "` + strings.Repeat("x", ledger.MaxCaseBytes) + `"}`, "the limit is 524288"},
		{`{"id": "a", "evidence": [` + numbered(`{"id": "%d"}`, ledger.MaxEvidence+1) + `]}`, "the limit is 2000"},
		{`{"id": "a", "outcomes": [` + numbered(`"%d"`, ledger.MaxOutcomes+1) + `]}`, "the limit is 100"},
		{nested(ledger.MaxDepth + 1), "nested more than"},
	} {
		if _, err := ledger.ParseCase([]byte(tc[0])); err == nil || !strings.Contains(err.Error(), tc[1]) {
			t.Errorf("%.60s: got %v, want %q", tc[0], err, tc[1])
		}
	}
}

func TestRejectionNamesTheCaseAndStaysSmall(t *testing.T) {
	c, err := ledger.ParseCase([]byte(`{"id": "a", "metadata": {"ticket": "T-19"}, "tags": 5}`))
	if got := ledger.Rejection(c, err, time.Time{}); got.ID != "a" || got.Metadata["ticket"] != "T-19" || got.Status != ledger.Rejected {
		t.Errorf("got %+v", got)
	}
	huge := strings.Repeat("x", ledger.MaxCaseBytes)
	c = ledger.Case{ID: huge, Playbook: huge, Metadata: map[string]any{"note": huge}}
	if size := len(asJSON(t, ledger.Rejection(c, errors.New(huge), time.Time{}))); size > 3000 {
		t.Errorf("the rejection is %d bytes", size)
	}
}

func TestFingerprintIgnoresOnlyKeyOrderAndPlaybook(t *testing.T) {
	fingerprint := func(text string) string {
		sum, err := parse(t, text).Fingerprint()
		if err != nil {
			t.Fatal(err)
		}
		return sum
	}
	first := fingerprint(`{"id": "a", "facts": {"x": 1, "y": {"p": 1, "q": 2}}}`)
	for text, same := range map[string]bool{
		`{"facts": {"y": {"q": 2, "p": 1}, "x": 1}, "playbook": "p", "id": "a"}`:      true,
		`{"id": "a", "facts": {"x": "1", "y": {"p": 1, "q": 2}}}`:                     false,
		`{"id": "a", "facts": {"x": 1, "y": {"p": 1, "q": 2}}, "metadata": {"t": 1}}`: false,
	} {
		if (fingerprint(text) == first) != same {
			t.Errorf("%s: want the same fingerprint: %v", text, same)
		}
	}
}

func TestAmendedMergesAndLeavesTheOriginal(t *testing.T) {
	c := parse(t, `{"id": "a", "facts": {"buyer": {"name": "A", "town": "B"}, "gone": 1, "v1.2": "old"},
		"evidence": [{"id": "receipt", "text": "old"}]}`)
	before := asJSON(t, c)
	amended := c.Amended(ledger.Amendment{
		Facts:    map[string]any{"buyer.town": "C", "gone": nil, "v1.2": "new", "item": map[string]any{"kind": "kettle"}},
		Evidence: []ledger.Evidence{{ID: "receipt", Text: "new"}, {ID: "photo", Text: "dent"}},
	})
	const want = `{"id":"a","facts":{"buyer":{"name":"A","town":"C"},"item":{"kind":"kettle"},"v1.2":"new"},` +
		`"evidence":[{"id":"receipt","text":"new"},{"id":"receipt~earlier","text":"old"},{"id":"photo","text":"dent"}]}`
	if got := asJSON(t, amended); got != want {
		t.Errorf("got %s", got)
	}
	if got := asJSON(t, c); got != before {
		t.Errorf("the original became %s", got)
	}
}

// An accepted case must come out of a record as it went in.
func FuzzParseCase(f *testing.F) {
	f.Add([]byte(`{"id": 7, "facts": {"a": [1.50, null, {"b": "<\u2028"}]}, "evidence": [{"id": "r", "text": "收据"}], "tags": []}`))
	f.Add([]byte(`{"id": "a", "outcomes": ["x", "X"], "metadata": {"n": 1e999}}`))
	f.Add([]byte(nested(ledger.MaxDepth)))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := ledger.ParseCase(data)
		if err != nil {
			asJSON(t, ledger.Rejection(c, err, time.Time{}))
			return
		}
		stored, err := ledger.Record{Format: ledger.Format, Case: &c}.Encode()
		if err != nil {
			t.Fatal(err)
		}
		record, err := ledger.DecodeRecord(stored)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := asJSON(t, record.Case), asJSON(t, c); got != want || record.Case.Validate() != nil {
			t.Errorf("%s came back as %s", want, got)
		}
	})
}

func TestAnAmendmentKeepsItsOrderAndRefusesAKeyGivenTwice(t *testing.T) {
	amendment, err := ledger.ParseAmendment([]byte(`{"facts": {"talk": {"reply": "b", "closing": "c"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	amended := ledger.Case{Facts: map[string]any{"talk": map[string]any{"start": "a"}}}.Amended(amendment)
	if got := strings.Join(amended.Written.Arrange("facts.talk", []string{"closing", "reply", "start"}), " "); got != "start reply closing" {
		t.Errorf("got %s", got)
	}
	if _, err := ledger.ParseAmendment([]byte(`{"facts": {"amount": 900, "amount": 9}}`)); err == nil || !strings.Contains(err.Error(), "given twice") {
		t.Errorf("got %v", err)
	}
}

func TestAnAmendmentReachesAMemberHoweverItWasGiven(t *testing.T) {
	amendment := ledger.Amendment{Facts: map[string]any{"buyer": map[string]any{"email": "new"}}}
	for want, facts := range map[string]map[string]any{
		`{"buyer":{"email":"new"}}`:               {"buyer.email": "old"},
		`{"buyer":{"city":"Lund","email":"new"}}`: {"buyer": `{"email": "old", "city": "Lund"}`},
	} {
		if got := asJSON(t, ledger.Case{Facts: facts}.Amended(amendment).Facts); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
