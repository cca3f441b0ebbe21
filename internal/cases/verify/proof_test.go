package verify_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/cases/verify"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

const fixture = "testdata/format2.json"

var update = flag.Bool("update", false, "write the fixture of this revision; keep the earlier one under another name once it is released")

func TestExportOfADebateVerifies(t *testing.T) {
	bed := testbed.New(t, testbed.Options{})
	c := testbed.Kettle("订单 7/<b>")
	c.Evidence = append(c.Evidence, ledger.Evidence{ID: "note", Text: "a < b & c\u2028\"d\"\t\x1b[31m"})
	bed.Decide(c)
	event := bed.Events(ledger.EventVerdict)[0].Body
	data := bed.Export(c.ID)
	report := verify.Verify(parse(t, data), verify.Trusted{Event: event})
	if !report.Verified || report.Anchor != verify.AnchorGiven || report.Citations == 0 || report.Result.ID != c.ID {
		t.Fatalf("got %+v", report)
	}
	if *update {
		if err := os.WriteFile(fixture, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func parse(t *testing.T, data []byte) verify.File {
	t.Helper()
	file, err := verify.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func stored(t *testing.T) []byte {
	t.Helper()
	data, err := os.ReadFile(fixture)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestEarlierExportsVerifyWithoutAReplay(t *testing.T) {
	for _, name := range []string{"testdata/format1.json", "testdata/revision1.json"} {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if report := verify.Verify(parse(t, data), verify.Trusted{}); !report.Verified || report.Replayed || report.Citations == 0 || report.Result.Outcome != "deny" {
			t.Errorf("%s: got %+v", name, report)
		}
		file := parse(t, data)
		file.Records[3] = bytes.Replace(file.Records[3], []byte("Simulated"), []byte("Stimulated"), 1)
		wantFinding(t, "an edit", verify.Verify(file, verify.Trusted{}), 3, "it has been edited")
	}

	file, steps := forge(t, func(r *ledger.Record) {
		if r.Revision = 0; r.Turn.Ruling != nil {
			r.Turn.Ruling.Citations[0].Quote = "words that no source holds"
		}
	})
	wantFinding(t, "an invented quote", verify.Verify(file, verify.Trusted{}), slices.Index(steps, ledger.StepRule), "marked as verified and is not")
}

func TestExportVerifiesHoweverItIsSpaced(t *testing.T) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, stored(t)); err != nil {
		t.Fatal(err)
	}
	for _, data := range [][]byte{stored(t), compact.Bytes(), bytes.ReplaceAll(stored(t), []byte("\n"), []byte("\r\n"))} {
		if report := verify.Verify(parse(t, data), verify.Trusted{}); !report.Verified || !report.Replayed || report.Result.Outcome != "deny" {
			t.Errorf("got %+v", report)
		}
	}
}

func wantFinding(t *testing.T, what string, report verify.Report, step int, problem string) {
	t.Helper()
	if report.Verified || !slices.ContainsFunc(report.Findings, func(f verify.Finding) bool {
		return f.Step == step && strings.Contains(f.Problem, problem)
	}) {
		t.Errorf("%s: want %q at step %d, got %+v", what, problem, step, report.Findings)
	}
}

func TestEditOfAnyValueIsReportedWithItsStep(t *testing.T) {
	original := parse(t, stored(t))
	lastCharacter := regexp.MustCompile(`(?m)[a-z0-9]"?,?$`)
	edits := 0
	for step, record := range original.Records {
		for i, at := range lastCharacter.FindAllIndex(record, -1) {
			edited := bytes.Clone(record)
			edited[at[0]] ^= 1
			// A whole verification for each value would take minutes under the race detector.
			if i%7 != step%7 || !json.Valid(edited) {
				continue
			}
			file := original
			file.Records = slices.Clone(original.Records)
			file.Records[step] = edited
			wantFinding(t, fmt.Sprintf("byte %d", at[0]), verify.Verify(file, verify.Trusted{}), step, "")
			edits++
		}
	}
	if edits < 50 {
		t.Fatalf("only %d edits were tried", edits)
	}
}

func TestMissingOrReorderedRecordsAndOtherPartsAreReported(t *testing.T) {
	last := len(parse(t, stored(t)).Records) - 1
	replace := func(part json.RawMessage, old, with string) json.RawMessage {
		return bytes.Replace(part, []byte(old), []byte(with), 1)
	}
	for problem, c := range map[string]struct {
		step int
		edit func(*verify.File)
	}{
		"record 4 stands in its place":       {3, func(f *verify.File) { f.Records = slices.Delete(f.Records, 3, 4) }},
		"record 3 stands in its place":       {2, func(f *verify.File) { f.Records[2], f.Records[3] = f.Records[3], f.Records[2] }},
		"records are missing after it":       {last - 1, func(f *verify.File) { f.Records = f.Records[:last] }},
		"does not hold the case":             {0, func(f *verify.File) { f.Records = f.Records[1:] }},
		"the playbook has been edited":       {-1, func(f *verify.File) { f.Playbook = replace(f.Playbook, "30 days", "15 days") }},
		"differs from the record in outcome": {-1, func(f *verify.File) { f.Event = replace(f.Event, `"deny"`, `"replace"`) }},
	} {
		file := parse(t, stored(t))
		c.edit(&file)
		wantFinding(t, "edit", verify.Verify(file, verify.Trusted{}), c.step, problem)
	}
}

// forge changes the records and hashes them again, as someone who knows the format would.
func forge(t *testing.T, change func(*ledger.Record)) (file verify.File, steps []ledger.Step) {
	file = parse(t, stored(t))
	file.Event, file.Hash = nil, ""
	for n, data := range file.Records {
		record, err := ledger.DecodeRecord(data)
		if err != nil {
			t.Fatal(err)
		}
		record.Prev = file.Hash
		change(&record)
		if file.Records[n], err = record.Encode(); err != nil {
			t.Fatal(err)
		}
		file.Hash, steps = ledger.Hash(file.Records[n]), append(steps, record.Turn.Task.Step)
	}
	return file, steps
}

func TestRebuiltChainIsCaught(t *testing.T) {
	file, steps := forge(t, func(r *ledger.Record) {
		if r.Ledger.Verdict != nil {
			r.Ledger.Verdict.Outcome = "replace"
		}
	})
	last := len(steps) - 1
	ruled := slices.Index(steps, ledger.StepAudit) - 1
	wantFinding(t, "another verdict", verify.Verify(file, verify.Trusted{}), ruled, "gives another ledger.verdict.outcome")

	file, _ = forge(t, func(r *ledger.Record) {
		if r.Turn.Ruling != nil {
			r.Turn.Ruling.Citations[0].Quote = "words that no source holds"
		}
	})
	wantFinding(t, "an invented quote", verify.Verify(file, verify.Trusted{}), ruled, "marked as verified and is not")

	file, _ = forge(t, func(r *ledger.Record) {
		if r.Case != nil {
			delete(r.Case.Facts, "order_id")
		}
	})
	wantFinding(t, "another case", verify.Verify(file, verify.Trusted{}), slices.Index(steps, ledger.StepGate), "the gate does not give")

	// This forgery agrees with itself, so only a hash from elsewhere shows it.
	file, _ = forge(t, func(r *ledger.Record) { r.Engine = "another" })
	if report := verify.Verify(file, verify.Trusted{}); !report.Verified || report.Anchor != verify.AnchorFile {
		t.Errorf("got %+v", report)
	}
	original := parse(t, stored(t))
	wantFinding(t, "by hash", verify.Verify(file, verify.Trusted{Hash: original.Hash}), last, "not the given one")
	wantFinding(t, "by event", verify.Verify(file, verify.Trusted{Event: original.Event}), last, "not the one in the given event")
}

func TestParseNamesWhatIsWrong(t *testing.T) {
	for data, cause := range map[string]string{
		`{"gavel_export": 3}`:    "upgrade Gavel",
		`{"id": "r-1"}`:          "not a file from",
		string(stored(t)[:1000]): "not a whole file",
	} {
		if _, err := verify.Parse([]byte(data)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
