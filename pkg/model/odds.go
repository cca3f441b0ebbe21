package model

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	// topAlternatives is how many other tokens are asked for at each place, and the most that Azure gives.
	topAlternatives = 5
	// oddsBytesPerToken is room for one token and its alternatives in an indented response.
	oddsBytesPerToken = 4 << 10
	// ruledOut is the log-probability at which servers write minus infinity.
	ruledOut = -9999
	// roundingSlack is how far rounding may take a sum of probabilities over 1.
	roundingSlack = 0.01
)

// candidate is a token that the model wrote, or might have written.
type candidate struct {
	Token string `json:"token"`
	// Bytes is exact where Token is not: a token can hold part of a character.
	Bytes   []byte   `json:"bytes"`
	Logprob *float64 `json:"logprob"`
}

func (c candidate) text() string {
	if len(c.Bytes) > 0 {
		return string(c.Bytes)
	}
	return c.Token
}

// writtenToken is one token of a completion, with the likeliest ones at its place.
type writtenToken struct {
	candidate
	Top []candidate `json:"top_logprobs"`
}

// candidates are those that had any chance. A grammar can force a token that is not among the likeliest.
func (w writtenToken) candidates() []candidate {
	all := slices.Clone(w.Top)
	if !slices.ContainsFunc(all, func(c candidate) bool { return dense(c.text()) == dense(w.text()) }) {
		all = append(all, w.candidate)
	}
	return slices.DeleteFunc(all, func(c candidate) bool { return c.Logprob == nil || *c.Logprob <= ruledOut })
}

// isInformative is false for figures taken after a greedy sampler, which leaves one candidate,
// and for figures that are not probabilities at all.
func (w writtenToken) isInformative() bool {
	candidates, total := w.candidates(), 0.0
	for _, c := range candidates {
		total += math.Exp(*c.Logprob)
	}
	return len(candidates) > 1 && total <= 1+roundingSlack
}

// odds sums, by choice, the candidates that spell lead and then that choice.
func (w writtenToken) odds(lead string, choices []string) (odds map[string]float64, total float64) {
	odds = map[string]float64{}
	for _, c := range w.candidates() {
		if choice, found := meaning(c.text(), lead, choices); found {
			odds[choice] += math.Exp(*c.Logprob)
			total += math.Exp(*c.Logprob)
		}
	}
	return odds, total
}

// meaning ignores case and white space, as the reading of an enum does.
func meaning(token, lead string, choices []string) (choice string, found bool) {
	rest, follows := strings.CutPrefix(dense(token), lead)
	value, _, _ := strings.Cut(rest, `"`)
	i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, value) })
	if !follows || i < 0 {
		return "", false
	}
	return choices[i], true
}

// Odds gives the model's distribution over choices for the n-th (from 0) string value of the JSON key in its reply.
//
// Values are counted as they stand in [Reply.Value], and each choice must fit in one token, as a
// letter does. Every choice is in the map, with 0 if it was not among the five likeliest tokens.
// The figures are the model's own, so their sum may be under 1. ok is false if the server gave
// none, if they cannot be lined up with the reply, or if they show only what a sampler left.
func (r Reply) Odds(key string, n int, choices []string) (odds map[string]float64, ok bool) {
	offset, found := r.offsetOf(key, n)
	if !found {
		return nil, false
	}
	at, lead, found := r.tokenAt(offset)
	if !found || !r.written[at].isInformative() {
		return nil, false
	}
	if _, whole := meaning(r.written[at].text(), lead, choices); !whole {
		return nil, false
	}
	here, _ := r.written[at].odds(lead, choices)
	var earlier map[string]float64
	var settled float64
	if lead == "" && at > 0 {
		// The token before held the opening quote, and some of its rivals a choice as well.
		earlier, settled = r.written[at-1].odds(dense(r.written[at-1].text()), choices)
	}
	odds = make(map[string]float64, len(choices))
	for _, choice := range choices {
		odds[choice] = min(earlier[choice]+max(1-settled, 0)*here[choice], 1)
	}
	return odds, true
}

// offsetOf finds where the model wrote a value, which may be in another order than Value has.
func (r Reply) offsetOf(key string, n int) (offset int, found bool) {
	wanted := stringsUnder(key, r.Value)
	if n < 0 || n >= len(wanted) {
		return 0, false
	}
	for _, written := range stringsUnder(key, []byte(r.object)) {
		if written.path == wanted[n].path {
			return written.offset, true
		}
	}
	return 0, false
}

// tokenAt finds the token that wrote the object's byte at offset, and what precedes that byte in it.
func (r Reply) tokenAt(offset int) (index int, lead string, found bool) {
	var all strings.Builder
	for _, token := range r.written {
		all.WriteString(skeleton(token.text()))
	}
	// Reasoning comes first, and may hold a draft.
	start := strings.LastIndex(all.String(), skeleton(r.object))
	if start < 0 {
		return 0, "", false
	}
	left := start + len(skeleton(r.object[:offset]))
	for i, token := range r.written {
		text := skeleton(token.text())
		if left < len(text) {
			return i, text[:left], true
		}
		left -= len(text)
	}
	return 0, "", false
}

// skeleton keeps the visible ASCII characters. Servers garble the rest when they decode tokens one by one.
func skeleton(text string) string {
	return strings.Map(func(r rune) rune {
		if r <= ' ' || r > '~' {
			return -1
		}
		return r
	}, text)
}

// dense drops white space, and the signs that vocabularies write for a space.
func dense(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '▁' || r == 'Ġ' }), "")
}

// place is where a string value stands in a JSON text. offset is just after its opening quote.
type place struct {
	path   string
	offset int
}

// stringsUnder lists the string values of a key at any depth, up to the first slip in the JSON.
func stringsUnder(key string, data []byte) []place {
	var places []place
	decoder := json.NewDecoder(bytes.NewReader(data))
	var walk func(path string, wanted bool) bool
	walk = func(path string, wanted bool) bool {
		before := int(decoder.InputOffset())
		token, err := decoder.Token()
		if _, isText := token.(string); isText && wanted {
			places = append(places, place{path, before + bytes.IndexByte(data[before:], '"') + 1})
		}
		if token != json.Delim('{') && token != json.Delim('[') {
			return err == nil
		}
		for i := 0; decoder.More(); i++ {
			step := strconv.Itoa(i)
			if token == json.Delim('{') {
				name, _ := decoder.Token()
				step, _ = name.(string)
				wanted = step == key
			}
			if !walk(path+strconv.Quote(step), wanted) {
				return false
			}
		}
		_, err = decoder.Token()
		return err == nil
	}
	walk("", false)
	return places
}
