package roles

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
)

type extractReply struct {
	Field string `json:"field"`
	citationReply
	Value string `json:"value"`
}

// extract looks in the case's free text for the declared facts that it lacks. It reads a long text in parts.
func (s *sitting) extract(ctx context.Context) error {
	s.step.room = tokensPerField * len(s.Book.Extract.Fields)
	paths := slices.DeleteFunc(slices.Clone(s.Book.Extract.Fields), func(path string) bool { return gate.Given(s.Case, path) != nil })
	free := s.freeText()
	if len(free) == 0 || len(paths) == 0 {
		return nil
	}
	if err := s.seat(); err != nil {
		return err
	}
	s.question, s.sources = s.view.Question(), evidence.NewSet(nil, free)
	budget := s.sourceBudget(ctx)
	parts := inParts(cutToFit(free, budget), budget)
	if len(parts) > mostParts {
		s.turn.Unclear = paths
		return nil
	}
	var found []ledger.Extract
	var unclear []string
	for _, part := range parts {
		kept, refused, err := s.extractFrom(ctx, part, paths, false)
		if err == nil && len(refused) > 0 {
			var again []ledger.Extract
			again, _, err = s.extractFrom(ctx, part, sortedKeys(refused), true)
			kept = append(kept, again...)
		}
		if err != nil {
			return err
		}
		for _, path := range sortedKeys(refused) {
			if refused[path] != "" && !slices.ContainsFunc(kept, func(e ledger.Extract) bool { return e.Field == path }) {
				unclear = append(unclear, path)
			}
		}
		found = append(found, kept...)
	}
	for _, path := range paths {
		same := slices.DeleteFunc(slices.Clone(found), func(e ledger.Extract) bool { return e.Field != path })
		switch {
		// Where the text gives two values, a person must choose.
		case slices.Contains(unclear, path) || slices.ContainsFunc(same, func(e ledger.Extract) bool { return s.valueOf(e) != s.valueOf(same[0]) }):
			s.turn.Unclear = append(s.turn.Unclear, path)
		case len(same) > 0:
			s.turn.Extracts = append(s.turn.Extracts, same[0])
		}
	}
	return nil
}

// valueOf is the same for two spellings of one value.
func (s *sitting) valueOf(e ledger.Extract) string {
	declared, _ := s.Book.Checker().Field(e.Field)
	return shownArg(declared, e.Value)
}

// extractFrom returns what one part gives, and the fields whose quote does not give their value, with the value that it does give.
func (s *sitting) extractFrom(ctx context.Context, part []evidence.Source, paths []string, again bool) (kept []ledger.Extract, refused map[string]string, _ error) {
	wanted := map[string]gate.Field{}
	for _, path := range paths {
		wanted[path], _ = s.Book.Checker().Field(path)
	}
	s.shown = part
	s.readings++
	schema := object(field{"fields", list(object(
		field{"field", choice(paths...)},
		field{"source", idOf("a source id", idsOf(s.shown))},
		field{"quote", text("the exact words that give the value", shortText)},
		field{"value", text("the value, copied as the quote writes it", shortText)},
	), len(paths))})
	type reply struct {
		Fields []extractReply `json:"fields"`
	}
	err := ask(ctx, s, map[string]any{"Wanted": wanted, "Again": again}, schema, func(found reply, r *reading) {
		kept = nil
		for _, f := range found.Fields {
			if extract, ok := s.readExtract(f, wanted[f.Field], r); ok {
				kept = append(kept, extract)
			}
		}
	})
	if err != nil {
		return nil, nil, err
	}
	return s.bearOut(ctx, kept)
}

// readExtract lets a field count only as far as code can see it in the text. A guess is a missing field.
func (s *sitting) readExtract(f extractReply, declared gate.Field, r *reading) (ledger.Extract, bool) {
	extract := ledger.Extract{Field: f.Field, Value: strings.TrimSpace(f.Value), Citation: s.sources.Resolve(f.Source, f.Quote)}
	quoted := strings.TrimSpace(f.Quote) != ""
	chosen := declared.Type == "enum" || declared.Type == "bool"
	// With no quote, the value must stand in the text itself. The word true there would show nothing.
	if !quoted && declared.Type != "bool" {
		extract.Citation, quoted = s.sources.Resolve(f.Source, extract.Value), true
		if chosen && extract.Citation.Verified {
			// The word alone would bear itself out, even where the text denies it.
			extract.Citation = s.resolveWhole(citationReply{Source: f.Source})
		}
	}
	inQuote := evidence.NewSet(nil, []evidence.Source{{ID: "fact:quote", Text: extract.Citation.Quote}})
	switch {
	case extract.Value == "":
	case !extract.Citation.Verified && !extract.Citation.Seen:
		r.slip("%s: %s", f.Field, extract.Citation.Problem)
	case !quoted:
		r.slip("%s: quote the words that give it", f.Field)
	case !chosen && !inQuote.Resolve("fact:quote", extract.Value).Verified:
		r.slip("%s: copy the value as the quote writes it, or leave the field out", f.Field)
	case utf8.RuneCountInString(extract.Citation.Quote) > longestQuote:
		r.slip("%s: quote fewer words", f.Field)
	default:
		return extract, true
	}
	return extract, false
}

// freeText returns the sources that extraction may read.
func (s *sitting) freeText() []evidence.Source {
	from := s.Book.Extract.From
	return slices.DeleteFunc(s.view.Own(), func(source evidence.Source) bool {
		whole, _, _ := strings.Cut(source.ID, "#")
		name := strings.Replace(strings.TrimPrefix(whole, "fact:"), "evidence:", "evidence.", 1)
		return len(from) > 0 && !slices.ContainsFunc(from, func(entry string) bool { return name == entry || strings.HasPrefix(name, entry+"/") })
	})
}
