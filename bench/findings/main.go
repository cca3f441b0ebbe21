// Findings rewrites yes-or-no questions as cases for questions.yaml, which needs each as a statement too.
// It reads and writes JSON Lines. See docs/results.md.
package main

import (
	"encoding/json"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

func main() {
	log.SetFlags(0)
	out := json.NewEncoder(os.Stdout)
	for in := json.NewDecoder(os.Stdin); in.More(); {
		var c ledger.Case
		if err := in.Decode(&c); err != nil {
			log.Fatal(err)
		}
		c.Facts = map[string]any{"asked": c.Question, "statement": statement(c.Question)}
		if err := out.Encode(c); err != nil {
			log.Fatal(err)
		}
	}
}

var (
	verbs       = strings.Fields("is are was were do does did has have had will would can could should")
	determiners = strings.Fields("the your a an this that their his her all any")
	// firstPerson is tried in order, since each account is written by the one who is asked.
	firstPerson = []struct {
		pattern *regexp.Regexp
		with    string
	}{
		{regexp.MustCompile(`^you are\b`), "I am"}, {regexp.MustCompile(`^you were\b`), "I was"}, {regexp.MustCompile(`^you do\b`), "I"},
		{regexp.MustCompile(`\b(to|for|with|by|of) you\b`), "$1 me"}, {regexp.MustCompile(`\byou\b`), "I"}, {regexp.MustCompile(`\byour(self)?\b`), "my$1"},
	}
)

// statement moves a question's verb behind its subject, which it takes to be one word, or two after a determiner.
func statement(question string) string {
	words := strings.Fields(strings.TrimRight(question, "? "))
	if len(words) > 2 && slices.Contains(verbs, strings.ToLower(words[0])) {
		end := 2
		if slices.Contains(determiners, words[1]) && len(words) > 3 && !slices.Contains(determiners, words[2]) {
			end = 3
		}
		words = slices.Concat(words[1:end], []string{strings.ToLower(words[0])}, words[end:])
	}
	text := strings.Join(words, " ")
	for _, change := range firstPerson {
		text = change.pattern.ReplaceAllString(text, change.with)
	}
	return strings.ToUpper(text[:min(1, len(text))]) + text[min(1, len(text)):] + "."
}
