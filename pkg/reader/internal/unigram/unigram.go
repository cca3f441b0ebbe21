// Package unigram turns text into token ids as Hugging Face's tokenizers library does
// for a SentencePiece Unigram model, except that no text yields a special token.
package unigram

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/segmentio/encoding/json"
)

// wordStart stands for the space before a word.
const wordStart = "▁"

// Tokenizer is safe for concurrent use.
type Tokenizer struct {
	normalize func(string) string
	pieces    map[string]piece
	special   map[string]int
	unknown   piece
	// longest is the length in bytes of the longest piece.
	longest int
	size    int
}

type piece struct {
	id    int
	score float64
}

// Parse reads a tokenizer.json. It refuses one that asks for a step which this package lacks.
func Parse(data []byte) (*Tokenizer, error) {
	var file struct {
		Added []struct {
			ID      int
			Content string
			Special bool
		} `json:"added_tokens"`
		Normalizer   normalizer
		PreTokenizer preTokenizer `json:"pre_tokenizer"`
		Model        struct {
			Type         string
			Unknown      int  `json:"unk_id"`
			ByteFallback bool `json:"byte_fallback"`
			Vocab        json.RawMessage
		}
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	if file.Model.Type != "Unigram" || file.Model.ByteFallback || !file.PreTokenizer.splitsAtSpaces() {
		return nil, errors.New("only a Unigram tokenizer with the Metaspace pre-tokenizer and no byte fallback is supported")
	}
	normalize, err := file.Normalizer.compile()
	if err != nil {
		return nil, err
	}
	t := &Tokenizer{normalize: normalize, special: map[string]int{}, unknown: piece{id: file.Model.Unknown}}
	if err := t.readVocabulary(file.Model.Vocab); err != nil {
		return nil, err
	}
	for _, added := range file.Added {
		if !added.Special {
			return nil, fmt.Errorf("added tokens such as %q are not supported", added.Content)
		}
		if p, ok := t.pieces[added.Content]; ok {
			t.special[added.Content] = p.id
			delete(t.pieces, added.Content)
		}
	}
	return t, nil
}

func (t *Tokenizer) readVocabulary(data []byte) error {
	var entries [][2]any
	if err := json.Unmarshal(data, &entries); err != nil {
		return err
	}
	t.size, t.pieces = len(entries), make(map[string]piece, len(entries))
	for id, entry := range entries {
		text, isText := entry[0].(string)
		score, isScore := entry[1].(float64)
		if !isText || !isScore {
			return fmt.Errorf("entry %d of the vocabulary is not a piece and its score", id)
		}
		t.pieces[text] = piece{id, score}
		t.longest = max(t.longest, len(text))
		// SentencePiece rates an unknown character 10 below the rarest piece.
		t.unknown.score = min(t.unknown.score, score-10)
	}
	if t.unknown.id < 0 || t.unknown.id >= t.size {
		return errors.New("unk_id is not in the vocabulary")
	}
	return nil
}

type preTokenizer struct {
	Type, Replacement string
	Prepend           string `json:"prepend_scheme"`
	AddPrefixSpace    *bool  `json:"add_prefix_space"`
	Split             *bool
	PreTokenizers     []preTokenizer
}

func (p preTokenizer) splitsAtSpaces() bool {
	if p.Type == "Sequence" && len(p.PreTokenizers) == 1 {
		return p.PreTokenizers[0].splitsAtSpaces()
	}
	return p.Type == "Metaspace" && p.Replacement == wordStart && cmp.Or(p.Prepend, "always") == "always" &&
		(p.AddPrefixSpace == nil || *p.AddPrefixSpace) && (p.Split == nil || *p.Split)
}

// Size is one more than the greatest id.
func (t *Tokenizer) Size() int { return t.size }

// Special returns the id of a special token, such as "[SEP]".
func (t *Tokenizer) Special(name string) (int, bool) {
	id, ok := t.special[name]
	return id, ok
}

// Append adds the tokens of text to ids. It gives up, and returns false, if that makes more than limit.
func (t *Tokenizer) Append(ids []int, text string, limit int) ([]int, bool) {
	text = t.normalize(strings.ToValidUTF8(text, string(utf8.RuneError)))
	// This bounds the work on a huge text. Only a run of unknown characters could be so long and still fit.
	if len(text) > limit*t.longest {
		return nil, false
	}
	if text != "" {
		text = strings.TrimPrefix(strings.ReplaceAll(text, " ", wordStart), wordStart)
		for word := range strings.SplitSeq(text, wordStart) {
			ids = t.appendWord(ids, wordStart+word)
		}
	}
	return ids, len(ids) <= limit
}

// appendWord adds the likeliest split of word into pieces, found by Viterbi's algorithm.
func (t *Tokenizer) appendWord(ids []int, word string) []int {
	// best[i] is the last piece of the best split of word[:i], with the score of that whole split.
	best := make([]struct {
		piece
		length int
	}, len(word)+1)
	offer := func(start, end int, p piece) {
		p.score += best[start].score
		if best[end].length == 0 || p.score > best[end].score {
			best[end].piece, best[end].length = p, end-start
		}
	}
	for start, first := range word {
		next := start + utf8.RuneLen(first)
		for end := next; end <= min(len(word), max(next, start+t.longest)); end++ {
			if p, ok := t.pieces[word[start:end]]; ok {
				offer(start, end, p)
			} else if end == next {
				offer(start, end, t.unknown)
			}
		}
	}
	var split []int
	for end := len(word); end > 0; end -= best[end].length {
		// A run of unknown characters is one token.
		if id := best[end].id; id != t.unknown.id || len(split) == 0 || split[len(split)-1] != id {
			split = append(split, id)
		}
	}
	slices.Reverse(split)
	return append(ids, split...)
}
