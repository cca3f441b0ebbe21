package evidence

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/document"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	// bareQuoteRunes bounds the words that a bare id takes from its source.
	bareQuoteRunes = 300
	// echoedIDRunes bounds an unknown id, which a model may have filled with anything.
	echoedIDRunes = 240
)

// Resolve checks one citation. The source must exist, and the quote must occur
// in it as whole words and numbers, after folding white space, width, case,
// quotation marks, dashes and Markdown. A heading or a clause number alone
// proves nothing. An empty quote takes the source's own words. The citation
// carries the canonical id or, when it is not verified, a Problem fit to show a model.
func (s *Set) Resolve(source, quote string) ledger.Citation {
	quote = strings.TrimSpace(quote)
	found := s.lookUp(source)
	if len(found) != 1 {
		source = words.Clip(strings.TrimSpace(source), echoedIDRunes)
		return ledger.Citation{Source: source, Quote: quote, Problem: s.idProblem(source, found) + s.holderHint(quote)}
	}
	cited := found[0]
	id, w := cited.source().ID, cited.wording()
	citation := ledger.Citation{Source: id, Quote: quote}
	spelling, held := cited.spelling(quote)
	// A fact's whole value may be a sign, such as a tick.
	sign := strings.HasPrefix(id, factKind) && w.all.written.text != "" && (quote == "" || quote == strings.TrimSpace(w.own))
	switch {
	case w.hollow():
		citation.Problem = id + " is only a heading, so it proves nothing: cite the clause or passage that says what you rely on"
		if under := s.clausesOfSection(numberOf(id)); numberOf(id) != "" && under != nil {
			citation.Problem += ", such as " + under[0].ID
		}
	case !hasWords(w.own) && !sign:
		citation.Problem = id + " is empty, so it proves nothing"
	case quote == "":
		citation.Quote, citation.Verified = Shorten(w.own, bareQuoteRunes), true
	case !hasWords(quote) && !sign:
		citation.Problem = "the quote has no words: copy some from " + id + ", or leave the quote empty"
	case !held:
		citation.Problem = "the quoted words are not in " + id + s.quoteHint(cited, quote)
	case w.onlyHeads(read(spelling)):
		citation.Problem = "the quote is only a heading or a number of " + id + ": copy the words below it that you rely on, or leave the quote empty"
	default:
		citation.Quote, citation.Verified = spelling, true
	}
	if citation.Verified {
		return cited.locate(citation)
	}
	return citation
}

// spelling returns the quote, or else what is left of it without its wrapping or its markup, if the source holds that.
func (p place) spelling(quote string) (string, bool) {
	if p.holds(read(quote)) {
		return quote, true
	}
	plain := strings.TrimSpace(document.WithoutMarkup(quote))
	for _, spelling := range []string{unwrapped(quote), plain, unwrapped(plain)} {
		if hasWords(spelling) && p.holds(read(spelling)) {
			return spelling, true
		}
	}
	return "", false
}

func (s *Set) quoteHint(cited place, quote string) string {
	if hint := s.holderHint(quote); hint != "" {
		return hint
	}
	if strings.Contains(cited.wording().all.written.text, read(unwrapped(quote)).text) {
		return " as whole words and numbers: the quote cuts one, so copy all of it"
	}
	return ": copy its words exactly, in one piece, or leave the quote empty"
}

// unwrapped drops what a writer puts around a quote: quotation marks, an ellipsis, a closing stop.
func unwrapped(quote string) string {
	wrapping := func(r rune) bool { return strings.ContainsRune(" '…", words.FoldRune(r)) }
	quote = strings.TrimLeftFunc(strings.TrimPrefix(strings.TrimLeftFunc(quote, wrapping), "..."), wrapping)
	return strings.TrimRightFunc(quote, func(r rune) bool { return wrapping(r) || strings.ContainsRune(".,;。", words.FoldRune(r)) })
}

// Shorten clips text between words, so that the result still resolves as a quote.
func Shorten(text string, runes int) string {
	text = strings.TrimSpace(text)
	clipped := words.Clip(text, runes)
	if clipped == text {
		return text
	}
	whole := read(text)
	for head := strings.TrimSuffix(clipped, "…"); head != ""; {
		if part := read(head); hasWords(head) && strings.HasPrefix(whole.text, part.text) && whole.edge(len(part.text)) {
			return strings.TrimRightFunc(head, unicode.IsSpace) + "…"
		}
		_, size := utf8.DecodeLastRuneInString(head)
		head = head[:len(head)-size]
	}
	return clipped
}

func (p place) holds(quote reading) bool {
	values := factValues(p.source().ID, quote.text, func(name string) string { return read(name).text })
	all := p.wording().all
	return all.hold(quote) || slices.ContainsFunc(values, func(value string) bool { return all.hold(reading{text: value}) })
}

// factValues returns what follows the fact's name in a quote such as "name: value" or "name = value".
// The quote has been through fold.
func factValues(id, quote string, fold func(string) string) []string {
	path, isFact := strings.CutPrefix(id, factKind)
	if !isFact {
		return nil
	}
	var values []string
	leaf := path[strings.LastIndex(path, ".")+1:]
	for _, name := range []string{id, path, leaf, strings.ReplaceAll(leaf, "_", " ")} {
		rest, named := strings.CutPrefix(strings.TrimLeft(quote, "'["), fold(name))
		if rest = strings.TrimLeft(rest, "']"); named && hasWords(rest) && (rest[0] == ':' || rest[0] == '=') {
			values = append(values, strings.Trim(rest[1:], "'"))
		}
	}
	return values
}

func (s *Set) idProblem(id string, candidates []place) string {
	switch {
	case id == "":
		return "the citation names no source"
	case len(candidates) > 1:
		return fmt.Sprintf("%q could mean %s: give the whole id", id, listIDs(candidates))
	}
	problem := fmt.Sprintf("there is no source %q", id)
	if _, name, ok := strings.Cut(id, ":"); ok {
		if others := s.lookUp(name); len(others) > 0 {
			problem += ", though there is " + listIDs(others)
		}
	}
	return problem
}

// holderHint names the evidence that does hold a quote, if any does.
func (s *Set) holderHint(quote string) string {
	if !hasWords(quote) {
		return ""
	}
	wanted := read(unwrapped(quote))
	holders := slices.DeleteFunc(s.places(), func(p place) bool {
		return !IsEvidence(p.source().ID) || !p.holds(wanted) || p.wording().onlyHeads(wanted)
	})
	if len(holders) == 0 {
		return ""
	}
	return "; those words are in " + listIDs(holders)
}

func listIDs(places []place) string {
	var ids []string
	for _, p := range places[:min(len(places), 3)] {
		ids = append(ids, p.source().ID)
	}
	return strings.Join(ids, " or ")
}
