package changes

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

const everyKind = `diff --git a/query.sql b/query.sql
index 1111111..2222222 100644
--- a/query.sql
+++ b/query.sql
@@ -1,3 +1,3 @@ a heading
 select 1;

--- a comment
+++ another
@@ -9 +9 @@
-end
\ No newline at end of file
+END
\ No newline at end of file
diff --git a/run me.sh b/run me.sh
old mode 100644
new mode 100755
diff --git a/old.txt "b/caf\303\251.txt"
similarity index 100%
rename from old.txt
rename to "caf\303\251.txt"
diff --git "a/say \"hi\".go" "b/say \"hi\".go"
new file mode 100644
index 0000000..3333333
--- /dev/null
+++ "b/say \"hi\".go"
@@ -0,0 +1 @@
+package hi
diff --git a/gone.go b/gone.go
deleted file mode 100644
index 4444444..0000000
--- a/gone.go
+++ /dev/null
@@ -1 +0,0 @@
-package gone
diff --git a/empty b/empty
new file mode 100644
index 0000000..e69de29
diff --git a/logo.png b/logo.png
index 5555555..6666666 100644
Binary files a/logo.png and b/logo.png differ
diff --git a/last.go b/last.go
index 7777777..8888888 100644
--- a/last.go
+++ b/last.go
@@ -4,0 +5 @@
+var x int
`

func read(t testing.TB, text string) Change {
	t.Helper()
	change, err := Read(strings.NewReader(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return change
}

func reviewing(t testing.TB, tokens int) *playbook.Playbook {
	t.Helper()
	path := filepath.Join(t.TempDir(), "review.yaml")
	if err := os.WriteFile(path, fmt.Appendf(nil, "name: review\nquestion: Merge?\ndiffs: [patch]\ncontext_tokens: %d", tokens), 0o600); err != nil {
		t.Fatal(err)
	}
	book, err := playbook.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return book
}

// shown gives the lines that roles can point at in each part.
func shown(t testing.TB, change Change, book *playbook.Playbook) (lines caseview.Lines, cases []ledger.Case) {
	t.Helper()
	cases, err := change.Cases(book)
	if err != nil {
		t.Fatal(err)
	}
	lines = caseview.Lines{}
	for _, c := range cases {
		for name, numbers := range caseview.Of(book, c, ledger.Ledger{}).DiffLines() {
			lines[name] = append(lines[name], numbers...)
		}
	}
	return lines, cases
}

func TestEveryKindOfChangeIsShown(t *testing.T) {
	change := read(t, everyKind)
	lines, cases := shown(t, change, reviewing(t, 12000))
	want := caseview.Lines{
		"query.sql": {1, 2, 3, 9}, "run me.sh": {0}, "café.txt": {0}, `say "hi".go`: {1}, "gone.go": {1}, "empty": {0}, "logo.png": {0}, "last.go": {5},
	}
	if !reflect.DeepEqual(lines, want) || cases[0].ID != change.ID() {
		t.Errorf("%v in\n%s", lines, cases[0].Evidence[0].Text)
	}
}

func TestTheIDComesFromTheContentAlone(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(everyKind, "\n", "\r\n"))
	prefixes := func(before, after string) string {
		return strings.NewReplacer(" a/", " "+before, `"a/`, `"`+before, " b/", " "+after, `"b/`, `"`+after).Replace(everyKind)
	}
	id := read(t, everyKind).ID()
	for name, text := range map[string]string{
		"colours":           regexp.MustCompile(`(?m)^.+$`).ReplaceAllString(everyKind, "\x1b[1;32m$0\x1b[m"),
		"CRLF":              strings.ReplaceAll(everyKind, "\n", "\r\n"),
		"UTF-16":            wide,
		"a byte-order mark": "\ufeff" + everyKind,
		"no last line feed": strings.TrimSuffix(everyKind, "\n"),
		"no prefixes":       prefixes("", ""),
		"mnemonic prefixes": prefixes("i/", "w/"),
		"unquoted paths":    strings.NewReplacer(`"b/caf\303\251.txt"`, "b/café.txt", `"caf\303\251.txt"`, "café.txt").Replace(everyKind),
		"full hashes":       strings.Replace(everyKind, "5555555..", "5555555abcdef..", 1),
		"a blank last line": everyKind + "  \n",
		"a rebase":          strings.Replace(everyKind, "1111111..2222222", "aaaaaaaaa..bbbbbbbbb", 1),
		"a binary patch":    strings.Replace(everyKind, "Binary files a/logo.png and b/logo.png differ", "GIT binary patch\nliteral 3\nKcmZQzWC8#H2LJ>B\n\nliteral 0\nHcmV?d00001\n", 1),
		"a mail": "From " + strings.Repeat("a", 40) + " Mon Sep 17 00:00:00 2001\nSubject: [PATCH] Tidy\n\nOnly in one case: this.\n- a list\n@@ anything\n---\n query.sql | 4 ++--\n\n" +
			everyKind + "-- \n2.47.0\n\n",
	} {
		if got := read(t, text); got.ID() != id {
			t.Errorf("%s gives another change:\n%s", name, got.cut(1e6))
		}
	}
	for _, edit := range [][2]string{{"+END", "+END\r"}, {"+END", "+END\x1b[m"}, {"+END", "+END\xff"}, {"100755", "100744"}, {"6666666", "6666667"}, {"+5 @@", "+6 @@"}} {
		if read(t, strings.Replace(everyKind, edit[0], edit[1], 1)).ID() == id {
			t.Errorf("%q gives the same id", edit[1])
		}
	}
}

func TestADiffThatCannotBeReadWholeIsRefused(t *testing.T) {
	const header = "diff --git a/x b/x\nindex 1111111..2222222 100644\n--- a/x\n+++ b/x\n"
	for text, want := range map[string]string{
		"fatal: bad revision\n":                                "not a unified diff",
		header:                                                 "cut short",
		header + "@@ -1,2 +1,2 @@\n-a\n+b\n":                   "cut short",
		header + "@@ -1 +1 @@\n-a\n+b\n+c\n":                   "line 8: the hunk is longer",
		header + "@@ -1 +1 @@\n-a\n+b\n\n+c\n":                 "longer",
		header + "@@ -1 +1 @@\n[-a-]{+b+}\n":                   "--word-diff",
		header + "@@ -1 +1 @@\n-a\n+b\n…\n@@ -5 +5 @@\n-c\n+d": "belongs to no file",
		everyKind + "diff --cc merged.go\n":                    "does not show it",
		everyKind + "Only in new: door.go\n":                   "does not show it",
		everyKind + "Submodule lib 1111111..2222222:\n":        "does not show it",
	} {
		if _, err := Read(strings.NewReader(text), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v, for\n%s", want, err, text)
		}
	}
	if !read(t, " \r\n").Empty() {
		t.Error("white space is a change")
	}
}

func TestEveryLineIsInExactlyOnePart(t *testing.T) {
	whole, small := reviewing(t, 1e6), reviewing(t, 600)
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // seeded
		var text strings.Builder
		for n := range 1 + random.IntN(6) {
			fmt.Fprintf(&text, "--- a/file%d.go\n+++ b/file%d.go\n", n, n)
			for i := range 1 + random.IntN(3) {
				h := &hunk{starts: [2]int{1 + 1000*i, 5 + 1000*i}}
				for j := range 1 + random.IntN(90) {
					h.lines = append(h.lines, fmt.Sprintf("%c%s %d", " +-"[random.IntN(3)], []string{"line", "-- a/x", "++ b/x"}[random.IntN(3)], j))
				}
				text.WriteString(h.String())
			}
		}
		change := read(t, text.String())
		want, _ := shown(t, change, whole)
		got, cases := shown(t, change, small)
		var before, after []string
		for _, f := range change.files {
			for _, h := range f.hunks {
				before = append(before, h.lines...)
			}
		}
		for _, c := range cases {
			if words.Tokens(c.Evidence[0].Text) > small.ContextTokens {
				t.Errorf("seed %d: a part is too large", seed)
			}
			for _, f := range read(t, c.Evidence[0].Text).files {
				for _, h := range f.hunks {
					after = append(after, h.lines...)
				}
			}
		}
		if !reflect.DeepEqual(got, want) || !slices.Equal(before, after) || len(want) > len(change.files) {
			t.Errorf("seed %d: the parts show %v, and the whole %v", seed, slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(everyKind)
	f.Add("--- old/x\t2026-01-01\n+++ new/x\t2026-01-02\n@@ -1 +1,2 @@\n-a\n+b\n+c\nBinary files old/y and new/y differ\n")
	f.Fuzz(func(t *testing.T, text string) {
		change, err := Read(strings.NewReader(text), nil)
		if err != nil {
			return
		}
		parts := strings.Join(change.cut(100), "")
		for _, f := range change.files {
			for _, h := range f.hunks {
				for _, line := range h.lines {
					if !strings.Contains(parts, "\n"+line+"\n") {
						t.Errorf("no part has %q", line)
					}
				}
			}
		}
	})
}

func part(status ledger.Status, outcome string, files ...string) ledger.Result {
	findings := []any{}
	for _, name := range files {
		findings = append(findings, map[string]any{"file": name, "line": json.Number("3"), "problem": "See [here](x) {0}", "severity": "high"})
	}
	r := ledger.Result{ID: "part", Playbook: "review", Status: status}
	if v := (ledger.Verdict{Outcome: outcome, Outputs: map[string]any{"findings": findings}}); status == ledger.Decided {
		r.Verdict = v
	} else if outcome != "" {
		r.Proposed = &v
	}
	return r
}

func TestAChangeIsNoBetterThanItsWorstPart(t *testing.T) {
	approved, faulted := part(ledger.Decided, "approve"), part(ledger.Decided, "request_changes", "a.go")
	nitpicked, gate := part(ledger.Decided, "approve", "b.go"), []string{"request_changes"}
	for _, c := range []struct {
		parts   []ledger.Result
		failing []string
		want    string
	}{
		{[]ledger.Result{approved, approved}, gate, "decided approve 0"},
		{[]ledger.Result{nitpicked, faulted}, gate, "decided request_changes 2"},
		{[]ledger.Result{approved, faulted, nitpicked}, nil, "decided request_changes 2"},
		{[]ledger.Result{nitpicked, faulted}, nil, "needs_review  0"},
		{[]ledger.Result{approved, part(ledger.NeedsReview, "approve")}, gate, "needs_review  0"},
		{[]ledger.Result{part(ledger.NeedsInfo, ""), approved}, gate, "needs_info  0"},
		{[]ledger.Result{approved, part(ledger.Failed, ""), part(ledger.NeedsReview, "")}, gate, "failed  0"},
		{[]ledger.Result{part(ledger.Rejected, ""), approved}, gate, "rejected  0"},
	} {
		r := Change{}.Join(c.parts, c.failing)
		if got := fmt.Sprint(r.Status, " ", r.Outcome, " ", len(Findings(r.Verdict))); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestSARIFKeepsPathsAndWordsAsText(t *testing.T) {
	var log SARIF
	log.Add(part(ledger.Decided, "request_changes", "a:b/café #1.go"))
	log.Add(part(ledger.NeedsReview, "request_changes", "b.go"))
	for _, want := range []string{
		`"uri": "./a:b/caf%C3%A9%20%231.go"`, `"startLine": 3`, `"level": "error"`, `"text": "See \\[here\\](x) {{0}}"`,
		`"text": "Proposed, not decided: See`, `"executionSuccessful": false`,
	} {
		if !strings.Contains(string(log.Bytes()), want) {
			t.Errorf("want %s in %s", want, log.Bytes())
		}
	}
}
