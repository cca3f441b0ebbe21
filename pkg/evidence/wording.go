package evidence

import (
	"regexp"
	"strings"
	"sync"

	"github.com/gavel/gavel/pkg/document"
)

// apart stands between two stretches of a text, so that no quote runs from one into the other.
const apart = " \uFFFC "

// forms is a text as it is written and, for a quote that is not found there, without its markup.
type forms struct {
	written reading
	plain   func() reading
}

func readForms(text string) forms {
	written := read(text)
	return forms{written, sync.OnceValue(func() reading {
		if plain := document.WithoutMarkup(text); plain != text {
			return read(plain)
		}
		return reading{}
	})}
}

func (f forms) hold(quote reading) bool {
	return quote.text != "" && (f.written.holds(quote) || f.plain().holds(quote))
}

// wording is what may be quoted from a source. For an exhibit it covers every
// passage, so that a quote may run across them.
type wording struct {
	once sync.Once
	all  forms
	// own begins after the headings above it.
	own string
	// headings and body part the text between them, if it has any heading or number.
	headings, body string
}

func (p place) wording() *wording {
	w := &p.part.wordings[p.n]
	w.once.Do(func() {
		switch source := p.whole(); {
		case strings.HasPrefix(source.ID, policyKind):
			l, shown := p.part.layouts()[p.n], document.ShownFrom(source.Text)
			w.part(shown(l.body), innerHeading, titleCase)
			w.headings = source.Text[:l.body] + apart + w.headings
			w.all, w.own = readForms(shown(0)), shown(l.own)
		case strings.HasPrefix(source.ID, evidenceKind) && exhibitTitle.MatchString(source.Text):
			w.part(source.Text, exhibitHeading, titleLike)
			w.all, w.own = readForms(source.Text), source.Text
			for m := exhibitTitle.FindStringSubmatch(w.own); m != nil && titleLike(m[1]); m = exhibitTitle.FindStringSubmatch(w.own) {
				w.own = w.own[len(m[0]):]
			}
		default:
			w.all, w.own = readForms(source.Text), source.Text
		}
	})
	return w
}

var (
	// innerHeading stands between two sentences of a clause.
	innerHeading = regexp.MustCompile(`(?:^|[.。])\n+([^\n]+)\n+[^\n]{12,}[.。]`)
	// A heading with a figure in it, such as "Order 17", states a fact.
	exhibitHeading = regexp.MustCompile(`(?m)^#{1,6} ([^\n0-9]+)$`)
	exhibitTitle   = regexp.MustCompile(`^\s*#{1,6} ([^\n0-9]+)(?:\n|$)`)
)

// part takes out of text the headings that group 1 of the pattern finds.
func (w *wording) part(text string, pattern *regexp.Regexp, isHeading func(string) bool) {
	var headings, body []string
	for from := 0; ; {
		m := pattern.FindStringSubmatchIndex(text[from:])
		if m == nil {
			break
		}
		start, end := from+m[2], from+m[3]
		// The line's end is passed, lest it be taken for the start of the text.
		if from = min(end+1, len(text)); isHeading(text[start:end]) {
			line := strings.LastIndex(text[:start], "\n") + 1
			headings, body = append(headings, text[line:end]), append(body, text[:line])
			text, from = text[from:], 0
		}
	}
	w.headings, w.body = strings.Join(headings, apart), strings.Join(append(body, text), apart)
}

// hollow reports whether the source has words only in its headings.
func (w *wording) hollow() bool { return hasWords(w.headings) && !hasWords(w.body) }

// onlyHeads reports whether a quote of the source is found in its headings alone.
func (w *wording) onlyHeads(quote reading) bool {
	return w.headings != "" && readForms(w.headings).hold(quote) && !readForms(w.body).hold(quote)
}
