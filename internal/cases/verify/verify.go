package verify

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/exactjson"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// Finding is one way in which a file is not what was stored.
type Finding struct {
	// Step is the record's number, or -1 for the file as a whole.
	Step int `json:"step"`
	// Name is the record's step, such as attack.
	Name    ledger.Step `json:"name,omitempty"`
	Problem string      `json:"problem"`
}

// Anchors are what the last record's hash was compared with.
const (
	// AnchorGiven is a hash or an event from outside the file. Only this shows that the file was not rebuilt whole.
	AnchorGiven = "given"
	AnchorFile  = "file"
)

// Report is the result of a verification.
type Report struct {
	Verified  bool          `json:"verified"`
	Result    ledger.Result `json:"result"`
	Records   int           `json:"records"`
	Citations int           `json:"citations"`
	Files     int           `json:"files,omitempty"`
	// Replayed is false if an earlier revision of the engine wrote any record. Only its hashes and citations are then checked.
	Replayed bool      `json:"replayed"`
	Anchor   string    `json:"anchor"`
	Findings []Finding `json:"findings"`
}

// Trusted is what the verifier holds from elsewhere. Both parts are optional.
type Trusted struct {
	Hash string
	// Event holds the body of the verdict event, alone or among others.
	Event []byte
}

type verifier struct {
	Report
	book    *playbook.Playbook
	records []ledger.Record
	texts   map[string]string
	// opener is set for a child case.
	opener *opener
}

func (v *verifier) find(step int, format string, args ...any) {
	finding := Finding{Step: step, Problem: fmt.Sprintf(format, args...)}
	if step >= 0 && step < len(v.records) {
		finding.Name = v.records[step].Turn.Task.Step
	}
	v.Findings = append(v.Findings, finding)
}

// Verify checks the hash chain, resolves every citation again, and replays the turns of this revision through the protocol.
func Verify(file File, trusted Trusted) Report {
	v := &verifier{Report: Report{Records: len(file.Records), Replayed: true, Anchor: AnchorFile, Findings: []Finding{}}, texts: file.Texts}
	if v.read(file) {
		v.checkChain()
		v.checkFiles(file.Files)
		v.checkEnd(file, trusted)
		if v.book != nil {
			v.replay()
			v.verifyChildren(file.Children)
			v.verifySideLogs(file.Side)
		}
	}
	slices.SortStableFunc(v.Findings, func(a, b Finding) int { return a.Step - b.Step })
	v.Verified = len(v.Findings) == 0
	return v.Report
}

func (v *verifier) readRecords(records []json.RawMessage) (usable bool) {
	for n, data := range records {
		record, err := ledger.DecodeRecord(compact(data))
		if err == nil {
			record, err = v.withTexts(record)
		}
		if err != nil {
			v.find(n, "%v", err)
			return false
		}
		v.records = append(v.records, record)
	}
	if v.records[0].Case == nil {
		v.find(0, "the first record does not hold the case")
		return false
	}
	return true
}

func (v *verifier) read(file File) (usable bool) {
	if !v.readRecords(file.Records) {
		return false
	}
	first := v.records[0]
	for _, record := range v.records {
		if record.Case != nil {
			v.Result = v.records[len(v.records)-1].Result(record.Case.Metadata)
		}
	}
	// A bundle ends in a line feed, which is part of its hash.
	switch book, err := playbook.Open(append(compact(file.Playbook), '\n')); {
	case err != nil:
		v.find(-1, "the playbook: %v", err)
	case book.Version() != first.PlaybookVersion:
		v.find(-1, "the playbook has been edited: it is not version %.12s, which the case was heard under", first.PlaybookVersion)
	default:
		v.book = book
	}
	return true
}

func (v *verifier) checkChain() {
	for n, record := range v.records {
		switch {
		case record.N != n:
			v.find(n, "record %d stands in its place: records were removed, added or reordered", record.N)
			return
		case n > 0 && record.Prev != v.records[n-1].Hash:
			v.find(n-1, "it has been edited: its hash is not the one that the next record holds")
		}
	}
}

// checkEnd ties the last record, which no other vouches for, to the verdict event.
func (v *verifier) checkEnd(file File, trusted Trusted) {
	if file.Hash != v.Result.RecordHash {
		v.find(len(v.records)-1, "its hash is not the file's record_hash: it has been edited, or records are missing after it")
	} else if len(file.Event) > 0 {
		v.compareEvent("the file's verdict event", file.Event)
	}
	if trusted.Event != nil {
		v.Anchor = AnchorGiven
		v.compareGiven(trusted.Event)
	}
	if hash := strings.ToLower(strings.TrimSpace(trusted.Hash)); hash != "" {
		if v.Anchor = AnchorGiven; hash != v.Result.RecordHash {
			v.find(len(v.records)-1, "its hash is not the given one: it was edited, the chain was rebuilt, or records are missing after it")
		}
	}
}

// compareGiven finds this case among a subscriber's events.
func (v *verifier) compareGiven(events []byte) {
	var about []byte
	for decoder := json.NewDecoder(bytes.NewReader(events)); decoder.More(); {
		var body json.RawMessage
		var event ledger.Result
		if err := cmp.Or(decoder.Decode(&body), json.Unmarshal(body, &event)); err != nil {
			v.find(-1, "the given event is unreadable: %v", err)
			return
		}
		// Stop events have no status, and a case's verdict can arrive before its earlier events.
		if event.ID == v.Result.ID && event.Playbook == v.Result.Playbook && event.Status != "" {
			if about = body; event.Status == ledger.Decided {
				break
			}
		}
	}
	if about == nil {
		v.find(-1, "no given event is about this case, %q of playbook %s", v.Result.ID, v.Result.Playbook)
		return
	}
	v.compareEvent("the given event", about)
}

func (v *verifier) compareEvent(what string, body []byte) {
	last := len(v.records) - 1
	var event ledger.Result
	switch err := exactjson.Decode(body, &event); {
	case err != nil:
		v.find(-1, "%s is unreadable: %v", what, err)
	case event.RecordHash != v.Result.RecordHash:
		v.find(last, "its hash is not the one in %s: it was edited, the chain was rebuilt, or records are missing after it", what)
	default:
		if path := difference(event, v.Result); path != "" {
			v.find(-1, "%s differs from the record in %s", what, path)
		}
	}
}

// difference returns the path of the first place where two values differ as JSON, or "".
func difference(a, b any) string {
	return strings.TrimPrefix(differAt("", generic(a), generic(b)), ".")
}

func generic(value any) (decoded any) {
	encoded, _ := json.Marshal(value) // These types were decoded from JSON.
	_ = exactjson.Decode(encoded, &decoded)
	return decoded
}

func differAt(path string, a, b any) string {
	if reflect.DeepEqual(a, b) {
		return ""
	}
	objectA, _ := a.(map[string]any)
	objectB, _ := b.(map[string]any)
	if objectA != nil && objectB != nil {
		for _, key := range slices.Concat(slices.Sorted(maps.Keys(objectA)), slices.Sorted(maps.Keys(objectB))) {
			if inner := differAt(path+"."+key, objectA[key], objectB[key]); inner != "" {
				return inner
			}
		}
	}
	return cmp.Or(path, "the whole")
}
