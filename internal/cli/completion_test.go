package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// offers returns what the shell is told when the last word is completed: the words, and then a directive.
func (d *desk) offers(words ...string) string {
	var stdout, stderr transcript
	last := len(words) - 1
	run(context.Background(), slices.Concat([]string{"__complete"}, words[:1], []string{"--data", d.data}, words[1:last], words[last:]), &stdout, &stderr)
	var offered []string
	for line := range strings.Lines(stdout.String()) {
		word, _, _ := strings.Cut(strings.TrimSpace(line), "\t")
		offered = append(offered, word)
	}
	return strings.Join(offered, " ")
}

func TestCompletionOffersChoicesFilesAndCases(t *testing.T) {
	d := newDesk(t)
	same(t, "with no store", d.offers("show", ""), ":36")
	d.wantNoDataDirectory()

	d.decide(d.cases("a1", "b1", "blocked1", "a$(date)")).exits(0)
	for line, want := range map[string]string{
		"serve --log-format ":      "text json :4",
		"serve --log-level ":       "debug info warn error :4",
		"decide --model-provider ": "openai azure anthropic deepseek qwen gemini openrouter vllm llamacpp ollama generic :4",
		"decide --playbook ":       "yaml yml :8",
		"decide ":                  "jsonl ndjson json csv tsv txt xlsx :8",
		"list --data ":             ":16",
		"list --nats-ca ":          ":0",
		"list --limit ":            ":4",
		"restore ":                 ":0",
		"serve ":                   ":4",
		"show a":                   "a1 :36",
		"show a1 ":                 ":4",
		"amend ":                   "blocked1 :36",
		"review a1 ":               "uphold override ask :4",
	} {
		same(t, line, d.offers(strings.Split(line, " ")...), want)
	}
	types := strings.Fields(strings.Trim(fmt.Sprint(ledger.EventTypes()), "[]"))
	same(t, "the event type that is left", d.offers("watch", "--type", strings.Join(types[1:], ",")+","), strings.Join(append(types[1:], types[0]), ",")+" :4")
	same(t, "protocols", d.offers("playbook", "init", "--protocol", ""), strings.Join(playbook.Protocols(), " ")+" rules :4")
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		d.gavel("completion", shell).exits(0).prints("__complete")
	}
}
