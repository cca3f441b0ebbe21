package roles

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
)

// A reply with more than these in one statement is asked for again.
const (
	maxCitations = 24
	longestQuote = 4 * longText
)

type citationReply struct {
	Source string `json:"source"`
	Quote  string `json:"quote"`
}

func (s *sitting) citationsSchema(least, most int) *jsonschema.Schema {
	schema := list(object(
		field{"source", idOf("a source id", idsOf(s.shown))},
		field{"quote", text("exact words copied from that source, or empty for all of it", shortText)},
	), most)
	schema.MinItems = &least
	return schema
}

// resolve checks each citation against its source.
func (s *sitting) resolve(cited []citationReply, r *reading) []ledger.Citation {
	var good, bad []ledger.Citation
	for _, c := range cited {
		citation := s.resolveWhole(c)
		if citation.Verified && utf8.RuneCountInString(citation.Quote) > longestQuote {
			r.fault("quote fewer words of %s", citation.Source)
		}
		citation.Source, citation.Quote = clean(citation.Source, shortText), evidence.Shorten(citation.Quote, longestQuote)
		switch {
		case slices.Contains(good, citation) || slices.Contains(bad, citation):
		case citation.Verified || citation.Seen:
			good = append(good, citation)
		default:
			r.slip("the citation of %s is false: %s", citation.Source, citation.Problem)
			bad = append(bad, citation)
		}
	}
	r.atMost(maxCitations, len(good)+len(bad), "citations for one statement")
	return append(good, bad...)
}

// resolveWhole takes a bare id for the whole passage that was shown, since the words that matter may be its last.
func (s *sitting) resolveWhole(c citationReply) ledger.Citation {
	citation := s.sources.Resolve(c.Source, c.Quote)
	if strings.TrimSpace(c.Quote) != "" || !citation.Verified || !strings.HasSuffix(citation.Quote, "…") {
		return citation
	}
	for _, source := range s.shown {
		if source.ID != citation.Source {
			continue
		}
		if whole := s.sources.Resolve(source.ID, evidence.Shorten(source.Text, longestQuote-1)); whole.Verified {
			return whole
		}
	}
	return citation
}

// ground resolves the citations of a decision. Every clause that its prose
// names must exist and be among them, or it counts as a false citation.
func (s *sitting) ground(cited []citationReply, prose string, r *reading) []ledger.Citation {
	citations := s.resolve(cited, r)
	for _, id := range s.sources.ClausesNamed(prose) {
		if slices.ContainsFunc(citations, func(c ledger.Citation) bool { return s.sources.Holds(id, c.Source) }) {
			continue
		}
		problem := "the text names this clause but does not cite it"
		if _, exists := s.sources.Find(id); !exists {
			problem = "the text names this clause, and the policy has no such clause"
		}
		r.slip("%s: %s", id, problem)
		citations = append(citations, ledger.Citation{Source: id, Problem: problem})
	}
	if !slices.ContainsFunc(citations, isEvidence) {
		r.slip("cite at least one policy clause, fact or piece of evidence by its id")
	}
	return citations
}

func isEvidence(citation ledger.Citation) bool {
	return citation.Verified && evidence.IsEvidence(citation.Source)
}

// issueID allows no space, since "the issue: 20 days" is plain prose.
var issueID = regexp.MustCompile(`(?i)\bissue:\d+`)

// refuseUnknownIssues keeps an invented issue id out of prose that later roles read.
func (s *sitting) refuseUnknownIssues(prose string, r *reading) {
	if !strings.Contains(prose, ":") {
		return
	}
	for _, id := range issueID.FindAllString(prose, -1) {
		if _, exists := s.sources.Find(id); !exists {
			r.fault("there is no %s", id)
		}
	}
}

// issueAmong returns the id of the issue that a reply means, if it is one of those asked about.
func issueAmong(asked []string, written string) (string, bool) {
	for _, id := range asked {
		number := words.Numbers(id)
		if words.Fold(written) == id || slices.Equal(words.Numbers(written), number) {
			return id, true
		}
	}
	return "", false
}

func standingIssues(l ledger.Ledger) []string { return issuesWhere(l, ledger.Issue.Standing) }

func issuesWhere(l ledger.Ledger, wanted func(ledger.Issue) bool) []string {
	var ids []string
	for _, issue := range l.Issues {
		if wanted(issue) {
			ids = append(ids, issue.ID)
		}
	}
	return ids
}

// oneEach matches a reply's entries to the issues that it was asked about. An
// unknown id is refused, and an issue that is passed over is a slip.
func oneEach[Entry any](asked []string, entries []Entry, written func(Entry) string, r *reading, take func(id string, entry Entry)) {
	left := slices.Clone(asked)
	for _, entry := range entries {
		id, known := issueAmong(asked, written(entry))
		if !known {
			r.slip("%q is not an issue that you were asked about", clean(written(entry), shortText))
		} else if i := slices.Index(left, id); i >= 0 {
			left = slices.Delete(left, i, i+1)
			take(id, entry)
		}
	}
	for _, id := range left {
		r.slip("you left out %s", id)
	}
}

func firstOf[T any](items []T, n int) []T { return items[:min(len(items), n)] }
