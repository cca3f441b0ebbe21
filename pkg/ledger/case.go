package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gavel/gavel/internal/text/exactjson"
	"github.com/gavel/gavel/internal/text/words"
)

// Limits on one case. The size leaves room under the 1 MiB payload that a NATS
// server accepts by default.
const (
	MaxCaseBytes = 512 << 10
	MaxIDBytes   = 200
	MaxDepth     = 32
	MaxEvidence  = 2000
	MaxOutcomes  = 100
)

// Case is one decision to make. Numbers in its maps are json.Number, so that
// long ids and amounts keep every digit.
type Case struct {
	ID         string         `json:"id" jsonschema:"Printable text of up to 200 bytes. The idempotency key within a playbook."`
	Playbook   string         `json:"playbook,omitempty" jsonschema:"May be left out when only one playbook is loaded."`
	Question   string         `json:"question,omitempty" jsonschema:"Only where the playbook has none."`
	Facts      map[string]any `json:"facts,omitempty"`
	Evidence   []Evidence     `json:"evidence,omitempty"`
	Outcomes   []string       `json:"outcomes,omitempty" jsonschema:"Only where the playbook has none."`
	Tags       []string       `json:"tags,omitempty"`
	Metadata   map[string]any `json:"metadata,omitempty" jsonschema:"Returned with the result. Never shown to a model."`
	Expected   map[string]any `json:"expected,omitempty" jsonschema:"A label for evaluation. Never shown to a model."`
	Supersedes string         `json:"supersedes,omitempty" jsonschema:"The id of an earlier case whose verdict this one replaces."`
	Written    Written        `json:"written,omitzero" jsonschema:"Set by Gavel, to keep the order of the facts. Leave it out."`
}

// Evidence is one citable exhibit: a text, or a file from Attach.
type Evidence struct {
	ID   string `json:"id"`
	Text string `json:"text" required:"false"`
	// File is only the file's name once it has been attached.
	File     string   `json:"file,omitempty" jsonschema:"In place of text: a path from the cases file, or the name of an upload. A server opens no path."`
	Original Original `json:"original,omitzero" hidden:"true" jsonschema:"Set by Gavel."`
	content  *content
}

// ParseCase reads one JSON object and validates it. On an error the returned
// case holds whatever could be read, so that a rejection can name its id.
func ParseCase(data []byte) (Case, error) {
	if len(data) > MaxCaseBytes {
		return Case{}, errTooLarge(len(data))
	}
	if !utf8.Valid(data) {
		return Case{}, errors.New("the case is not valid UTF-8")
	}
	var wire struct {
		Case
		// Exports often write a numeric id without quotes.
		ID any `json:"id"`
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&wire)
	c := wire.Case
	switch id := wire.ID.(type) {
	case string:
		c.ID = id
	case json.Number:
		c.ID = id.String()
	case nil:
	default:
		return c, errors.New("id must be text")
	}
	if err != nil {
		return c, explainJSON(err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return c, errors.New("there is more text after the case's closing brace")
	}
	written, err := Written{}.With("", string(data))
	if err != nil {
		return c, err
	}
	// A case that Gavel wrote out has its keys sorted, and brings their order along.
	if c.Written.Order == nil {
		c.Written.Order = written.Order
	}
	if err := checkSent(c.Evidence); err != nil {
		return c, err
	}
	return c, c.Validate()
}

func explainJSON(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := strings.TrimPrefix(wrong.Field, "Case.")
		if field == "" {
			return fmt.Errorf("a case is a JSON object, not a JSON %s", wrong.Value)
		}
		return fmt.Errorf("%s cannot be a JSON %s: %s", field, wrong.Value, shapeOf(field))
	}
	if key, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return fmt.Errorf("unknown key %s: a case has id, playbook, question, facts, evidence (each with id, and text or file), "+
			"outcomes, tags, metadata, expected and supersedes; put your own fields under facts or metadata", key)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("invalid JSON: it ends before the case is complete")
	}
	return fmt.Errorf("invalid JSON: %w", err)
}

func shapeOf(field string) string {
	switch field {
	case "facts", "metadata", "expected":
		return "it is an object"
	case "evidence":
		return `it is a list such as [{"id": "receipt", "text": "…"}]`
	case "outcomes", "tags":
		return "it is a list of strings"
	default:
		return "it is a string"
	}
}

var errTooDeep = fmt.Errorf("the case is nested more than %d levels deep", MaxDepth)

func errTooLarge(size int) error {
	return fmt.Errorf("the case is %d bytes; the limit is %d", size, MaxCaseBytes)
}

// Validate checks the case's own shape and limits. Whether it is complete
// enough to decide is for the gate.
func (c Case) Validate() error {
	if err := checkName("id", "id", c.ID); err != nil {
		return err
	}
	if c.Supersedes != "" {
		if err := checkName("supersedes", "supersedes", c.Supersedes); err != nil {
			return err
		}
	}
	if len(c.Evidence) > MaxEvidence {
		return Invalid("evidence", "the case has %d evidence items; the limit is %d", len(c.Evidence), MaxEvidence)
	}
	seen := make(map[string]bool, len(c.Evidence))
	for i, item := range c.Evidence {
		if err := checkName("evidence", fmt.Sprintf("the id of evidence item %d", i+1), item.ID); err != nil {
			return err
		}
		if seen[item.ID] {
			return Invalid("evidence", "two evidence items have the id %q", item.ID)
		}
		seen[item.ID] = true
	}
	if err := CheckOutcomes(c.Outcomes); err != nil {
		return err
	}
	if nestedBeyond(c.Facts, MaxDepth) || nestedBeyond(c.Metadata, MaxDepth) || nestedBeyond(c.Expected, MaxDepth) {
		return errTooDeep
	}
	if written, _ := exactjson.Marshal(c.Written); len(written) > maxWrittenBytes { // It holds only text.
		return errors.New("the facts have too many keys to keep in order: give the largest objects as lists or as evidence")
	}
	if err := CheckFileLimits(c.Evidence); err != nil {
		return err
	}
	c.Written, c.Evidence = Written{}, withoutText(c.Evidence, func(e Evidence) bool { return e.Original.Type != "" })
	encoded, err := exactjson.Marshal(c)
	if err != nil {
		return fmt.Errorf("the case cannot be written as JSON: %w", err)
	}
	if len(encoded) > MaxCaseBytes {
		return errTooLarge(len(encoded))
	}
	return nil
}

// CheckOutcomes checks a list of outcomes. Two that differ only in letter case
// are refused, because some models do not keep it.
func CheckOutcomes(outcomes []string) error {
	if len(outcomes) > MaxOutcomes {
		return Invalid("outcomes", "there are %d outcomes; the limit is %d", len(outcomes), MaxOutcomes)
	}
	for i, outcome := range outcomes {
		if err := checkName("outcomes", "an outcome", outcome); err != nil {
			return err
		}
		if slices.ContainsFunc(outcomes[:i], func(earlier string) bool { return strings.EqualFold(earlier, outcome) }) {
			return Invalid("outcomes", "the outcome %q is listed twice", outcome)
		}
	}
	return nil
}

func checkName(field, what, name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return Invalid(field, "%s is missing", what)
	case len(name) > MaxIDBytes:
		return Invalid(field, "%s is %d bytes; the limit is %d", what, len(name), MaxIDBytes)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return Invalid(field, "%s must be printable text, not %q", what, name)
	}
	return nil
}

func nestedBeyond(value any, levels int) bool {
	var children []any
	switch v := value.(type) {
	case map[string]any:
		children = slices.Collect(maps.Values(v))
	case []any:
		children = v
	default:
		return false
	}
	return levels == 0 || slices.ContainsFunc(children, func(child any) bool { return nestedBeyond(child, levels-1) })
}

// Tagged reports whether the case has a tag, however it is spelt, and even where several were sent as one.
func (c Case) Tagged(tag string) bool {
	return slices.ContainsFunc(c.Tags, func(own string) bool {
		return words.SameName(own, tag) || slices.ContainsFunc(SplitList("["+own+"]"), func(part string) bool { return words.SameName(part, tag) })
	})
}

// SplitList reads a list of labels as people type one, and as JSON, Python and PostgreSQL print one.
func SplitList(text string) (labels []string) {
	marks := ""
	if strings.IndexAny(text, "[{") == 0 && strings.LastIndexAny(text, "]}") == len(text)-1 {
		marks = `[]{}"'“”‘’`
	}
	for label := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;|\n，；、", r) }) {
		if label = strings.TrimFunc(label, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(marks, r) }); label != "" {
			labels = append(labels, label)
		}
	}
	return labels
}

// Fingerprint identifies the case's content, whatever the order of its keys
// and whether or not it names its playbook. A file counts by its bytes alone.
func (c Case) Fingerprint() (string, error) {
	c.Playbook, c.Written, c.Evidence = "", Written{}, asSent(c.Evidence)
	encoded, err := exactjson.Marshal(c)
	return Hash(encoded), err
}
