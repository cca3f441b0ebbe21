package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clipperhouse/uax29/v2/sentences"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	// windowTokens keeps a passage as short as those that entailment models are trained on.
	windowTokens = 60
	// mostPairs bounds the reader's work on one rank of one finding.
	mostPairs = 2000
)

// Score is the probability that a passage bears a statement out, and that it contradicts it.
type Score struct{ Entails, Contradicts float64 }

// Reader is an entailment model.
type Reader interface {
	// Unreadable says why a passage cannot be tested against the statements, or is "".
	Unreadable(passage string, statements []string) string
	// Scores returns, for each passage, a score for each statement.
	Scores(passages, statements []string) ([][]Score, error)
}

// Scan has the reader answer the finding. The best passage is the quote, so none can be invented.
func (b Brief) Scan(reader Reader) (ledger.Found, error) {
	var statements []string
	for _, answer := range sortedKeys(b.Says) {
		statements = appendNew(statements, b.Says[answer]...)
	}
	return b.Weigh(ledger.ByReader, func(rank []evidence.Source) (voices []Voice, _ error) {
		var passages []evidence.Source
		var texts []string
		for _, passage := range Windows(rank) {
			if why := reader.Unreadable(passage.Text, statements); why != "" {
				voices = append(voices, Voice{Passage: quoted("", passage), Odds: 1, unread: true, Trouble: fmt.Sprintf("the reader cannot read %s: %s", passage.ID, why)})
			} else {
				passages, texts = append(passages, passage), append(texts, passage.Text)
			}
		}
		if len(passages)*len(statements) > mostPairs {
			return append(voices, Voice{Odds: 1, unread: true, Trouble: "the evidence is too long for the reader"}), nil
		}
		scores, err := reader.Scores(texts, statements)
		if err != nil {
			return nil, err
		}
		for i, passage := range passages {
			voices = append(voices, b.voicesIn(passage, func(statement string) Score { return scores[i][slices.Index(statements, statement)] })...)
		}
		return voices, nil
	})
}

func quoted(answer string, passage evidence.Source) ledger.Passage {
	const longestQuote = 600
	return ledger.Passage{Answer: answer, Source: passage.ID, Quote: evidence.Shorten(passage.Text, longestQuote)}
}

// voicesIn takes any one statement to bear a value out, and only all of them to rule it out.
func (b Brief) voicesIn(passage evidence.Source, score func(statement string) Score) (voices []Voice) {
	for _, answer := range sortedKeys(b.Says) {
		speaks, against := Voice{Passage: quoted(answer, passage)}, Voice{Passage: quoted(answer, passage), Odds: 1, denies: true}
		for _, statement := range b.Says[answer] {
			speaks.Odds, against.Odds = max(speaks.Odds, score(statement).Entails), min(against.Odds, score(statement).Contradicts)
		}
		if cues := b.Cues[answer]; cues != nil {
			affirmed, denied := words.Mentions(passage.Text, cues)
			// The model and the words err apart, so neither settles anything alone.
			if speaks.Odds = withCue(speaks.Odds, affirmed); !denied || affirmed {
				against.Odds = 0
			}
			against.overrules = true
		}
		if b.Field.Type == "bool" && len(b.Says) == 1 {
			against.Answer, against.denies, against.inferred = b.Answers[1-slices.Index(b.Answers, answer)], false, true
			against.uncued = b.Cues[answer] == nil
		}
		voices = append(voices, speaks, against)
	}
	return voices
}

// withCue makes a cue alone a doubt, and without one cuts the model's odds to a tenth.
func withCue(entails float64, cued bool) float64 {
	const evenOdds, uncued = 0.5, 0.1
	if cued {
		return max(entails, evenOdds)
	}
	return min(uncued*entails/(uncued*entails+1-entails), evenOdds)
}

// Windows cuts sources into runs of whole sentences. Each run begins with the last sentence of the one before, where that fits.
func Windows(sources []evidence.Source) (windows []evidence.Source) {
	for _, source := range sources {
		var run []string
		tokens, fresh := 0, false
		flush := func() {
			if text := strings.TrimSpace(strings.Join(run, "")); fresh && text != "" {
				windows = append(windows, evidence.Source{ID: source.ID, Text: text})
			}
		}
		for _, sentence := range sentencesOf(source.Text) {
			size := words.Tokens(sentence)
			if len(run) > 0 && tokens+size > windowTokens {
				flush()
				run, fresh = run[len(run)-1:], false
				if tokens = words.Tokens(run[0]); tokens+size > windowTokens {
					run, tokens = nil, 0
				}
			}
			run, tokens, fresh = append(run, sentence), tokens+size, cmp.Or(fresh, strings.TrimSpace(sentence) != "")
		}
		flush()
	}
	return windows
}

// sentencesOf does not end a sentence at a line's end, since e-mails and scans are wrapped anywhere.
func sentencesOf(text string) (all []string) {
	unwrapped := strings.NewReplacer("\n\n", "\n\n", "\r\n\r\n", "\r\n\r\n", "\n", " ", "\r", " ").Replace(text)
	for iter := sentences.FromString(unwrapped); iter.Next(); {
		all = append(all, text[iter.Start():iter.End()])
	}
	return all
}
