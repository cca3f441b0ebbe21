package roles

import (
	"context"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
)

type extractReply struct {
	Field string `json:"field"`
	citationReply
	Value string `json:"value"`
}

// extract looks in the case's free text for the declared facts that it lacks.
func (s *sitting) extract(ctx context.Context) error {
	wanted := map[string]gate.Field{}
	var paths []string
	for _, path := range s.Book.Extract.Fields {
		if gate.Given(s.Case, path) == nil {
			wanted[path], _ = s.Book.Checker().Field(path)
			paths = append(paths, path)
		}
	}
	if len(s.freeText()) == 0 {
		return nil
	}
	if err := s.open(ctx); err != nil {
		return err
	}
	schema := object(field{"fields", list(object(
		field{"field", choice(paths...)},
		field{"source", idOf("a source id", idsOf(s.shown))},
		field{"quote", text("the exact words that give the value", shortText)},
		field{"value", text("the value, copied as the quote writes it", shortText)},
	), len(paths))})
	type reply struct {
		Fields []extractReply `json:"fields"`
	}
	return ask(ctx, s, wanted, schema, func(found reply, r *reading) {
		s.turn.Extracts = nil
		conflicting := map[string]bool{}
		for _, f := range firstOf(found.Fields, 2*len(paths)) {
			extract, ok := s.readExtract(f, wanted[f.Field], r)
			switch i := slices.IndexFunc(s.turn.Extracts, func(e ledger.Extract) bool { return e.Field == f.Field }); {
			case !ok:
			case i < 0:
				s.turn.Extracts = append(s.turn.Extracts, extract)
			case s.turn.Extracts[i].Value != extract.Value:
				conflicting[f.Field] = true
			}
		}
		// Where the text gives two values, a person must choose.
		s.turn.Extracts = slices.DeleteFunc(s.turn.Extracts, func(e ledger.Extract) bool { return conflicting[e.Field] })
	})
}

// readExtract lets a field count only as far as code can see it in the text. A guess is a missing field.
func (s *sitting) readExtract(f extractReply, declared gate.Field, r *reading) (ledger.Extract, bool) {
	extract := ledger.Extract{Field: f.Field, Value: strings.TrimSpace(f.Value), Citation: s.sources.Resolve(f.Source, f.Quote)}
	quoted := strings.TrimSpace(f.Quote) != ""
	chosen := declared.Type == "enum" || declared.Type == "bool"
	// With no quote, the value must stand in the text itself. The word true there would show nothing.
	if !quoted && declared.Type != "bool" {
		extract.Citation, quoted = s.sources.Resolve(f.Source, extract.Value), true
	}
	inQuote := evidence.NewSet(nil, []evidence.Source{{ID: "fact:quote", Text: extract.Citation.Quote}})
	switch {
	case extract.Value == "":
	case !extract.Citation.Verified:
		r.slip("%s: %s", f.Field, extract.Citation.Problem)
	case !quoted:
		r.slip("%s: quote the words that give it", f.Field)
	case !chosen && !inQuote.Resolve("fact:quote", extract.Value).Verified:
		r.slip("%s: copy the value as the quote writes it, or leave the field out", f.Field)
	case len(extract.Citation.Quote) > 4*longText:
		r.slip("%s: quote fewer words", f.Field)
	default:
		return extract, true
	}
	return extract, false
}

// freeText returns the sources that extraction may read.
func (s *sitting) freeText() []evidence.Source {
	from := s.Book.Extract.From
	return slices.DeleteFunc(s.docket.Own(), func(source evidence.Source) bool {
		whole, _, _ := strings.Cut(source.ID, "#")
		name := strings.Replace(strings.TrimPrefix(whole, "fact:"), "evidence:", "evidence.", 1)
		return len(from) > 0 && !slices.Contains(from, name)
	})
}
