package caseview

import (
	"fmt"
	"strings"
	"testing"
)

const change = `diff --git a/pay.go b/pay.go
--- a/pay.go
+++ b/pay.go
@@ -1,4 +1,4 @@
 a
 
-b
+c
 d
@@ -20 +20,2 @@ func pay()
 e
+f
`

func TestDiffIsNumberedAlikeHoweverItWasSaved(t *testing.T) {
	const want = "map[pay.go:[1 2 3 4 20 21]]"
	for name, text := range map[string]string{
		"as git wrote it":   change,
		"CRLF and a BOM":    "\ufeff" + strings.ReplaceAll(change, "\n", "\r\n"),
		"trimmed":           strings.TrimSpace(strings.ReplaceAll(change, "\n \n", "\n\n")),
		"as a mailed patch": "From 1 Mon\nSubject: Pay\n\n---\n pay.go | 2 +-\n\n" + change + "-- \n2.39.5\n\n",
		"with no prefixes":  strings.NewReplacer("a/", "", "b/", "").Replace(change),
	} {
		lines := Lines{}
		if text, err := numbered(text, lines); err != nil || fmt.Sprint(lines) != want || !strings.Contains(text, "pay.go:3 +c\n") {
			t.Errorf("%s: %v, %v in:\n%s", name, lines, err, text)
		}
	}
}

func TestDeletedFileKeepsItsOldNumbers(t *testing.T) {
	lines := Lines{}
	if _, err := numbered("--- a/old.go\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-a\n-b\n", lines); err != nil || fmt.Sprint(lines) != "map[old.go:[1 2]]" {
		t.Error(lines, err)
	}
}

func TestChangeToAFileAsAWholeIsShown(t *testing.T) {
	const mode = "diff --git a/my run.sh b/my run.sh\nold mode 100644\nnew mode 100755\n"
	const shown = "my run.sh:0 (old mode 100644; new mode 100755)\n"
	for _, tc := range [][2]string{
		{mode, shown}, {mode + change, shown}, {change + mode, shown},
		{strings.Replace(change, "\n", "\nold mode 100644\nnew mode 100755\n", 1), "pay.go:0 (old mode 100644; new mode 100755)\npay.go:1  a\n"},
		{"diff --git a/a b/longer\nsimilarity index 100%\nrename from a\nrename to longer\n", "longer:0 (rename from a; rename to longer)\n"},
		{change + "diff --git a/x.so b/x.so\nindex 1..2 100644\nBinary files a/x.so and b/x.so differ\n", "x.so:0 (Binary files a/x.so and b/x.so differ)\n"},
	} {
		if text, err := numbered(tc[0], Lines{}); err != nil || !strings.Contains(text, tc[1]) {
			t.Errorf("%v, and no %q in:\n%s", err, tc[1], text)
		}
	}
}
