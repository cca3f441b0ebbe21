package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
)

// helpers all return plain text, which the templates escape.
var helpers = template.FuncMap{
	"address": caseAddress, "anchor": citationAnchor, "age": age, "plain": plain, "indented": indented, "wholeCase": wholeCase,
	"capital": capital, "label": label, "status": statusName, "join": strings.Join, "clip": words.Clip,
	"count": render.Count, "usage": render.Usage,
	"comma":   func(n int) string { return humanize.Comma(int64(n)) },
	"percent": func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) },
	"seconds": func(ms int64) string { return fmt.Sprintf("%.1f s", float64(ms)/1000) },
	"title":   titleOf, "rulingTitle": rulingTitle, "finding": findingOf, "worded": gate.Worded, "reasons": reasons,
	"condition": gate.Words, "answers": actions.Answers, "quotes": quotesOf, "who": whoFound, "sureness": sureness,
	"choice": render.Standing, "change": render.Change,
	"past": func(at time.Time) bool { return time.Now().After(at) },
	"inc":  func(n int) int { return n + 1 },
}

func statusName(status ledger.Status) string {
	return cmp.Or(map[ledger.Status]string{ledger.NeedsReview: "Held", ledger.NeedsInfo: "Blocked"}[status], capital(string(status)))
}

func reasons(all []string) string {
	texts := make([]string, len(all))
	for i, reason := range all {
		texts[i] = gate.Worded(reason)
	}
	return strings.Join(texts, "; ")
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// label turns a key such as risk_coverage into words.
func label(key string) string { return capital(strings.ReplaceAll(key, "_", " ")) }

func age(since time.Time) string {
	switch d := time.Since(since); {
	case d < time.Minute:
		return "under 1 min"
	case d < time.Hour:
		return fmt.Sprintf("%d min", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h", int(d.Hours()))
	default:
		return fmt.Sprintf("%d days", int(d.Hours()/24))
	}
}

// plain writes text as it is, and any other value as JSON.
func plain(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	}
	return indented(value)
}

func indented(value any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // It was decoded from JSON.
	return strings.TrimSpace(out.String())
}
