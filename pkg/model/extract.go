package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"unicode"

	"github.com/google/jsonschema-go/jsonschema"
)

// maxAttempts bounds the objects read from one reply, and with it the time to read it.
const maxAttempts = 64

var (
	errEmpty     = errors.New("the reply was empty")
	errNoObject  = errors.New("the reply held no JSON object")
	errMalformed = errors.New(`the reply was not valid JSON; close every string and bracket, and write quotation marks inside a string as \"`)
	errAmbiguous = errors.New("the reply held more than one answer; give only your own, and repeat none from the material")
	errEchoed    = errors.New("the reply quoted an answer from the material; give only your own")
	errThinking  = errors.New("the reasoning never ended in an answer")

	thinkTag    = regexp.MustCompile(`(?i)^(?:<(/?)think(?:ing)?>|\[(/?)think\])`)
	objectStart = regexp.MustCompile(`^\{\s*(?:["'}“”„‘’]|(\w+)\s*:)`)
	fence       = regexp.MustCompile("(?i)```(?:json)?")
)

// attempt is a stretch of a reply that sets out to be the answer.
type attempt struct {
	text  string
	value json.RawMessage
	err   error
}

// extract finds the one answer in a model's text. prompt is the material that it was shown, in
// which someone may have planted an answer for the model to repeat.
func extract(text string, schema *jsonschema.Schema, prompt []string) (attempt, error) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	if text == "" {
		return attempt{}, errEmpty
	}
	if text[0] == '{' && json.Valid([]byte(text)) {
		value, err := conform([]byte(text), schema)
		return attempt{text: text, value: value}, err
	}
	drafts, answers, final, err := scan(text, schema)
	if err != nil {
		return attempt{}, err
	}
	if len(answers) == 0 {
		return attempt{}, errNoObject
	}
	material := squeeze(strings.Join(prompt, ""))
	if strings.Contains(strings.ToLower(material), "/think") {
		// The tag may be an echo, placed to pass the real answer off as a draft.
		answers = append(answers, drafts...)
	}
	for _, answer := range answers {
		// A broken answer beside a valid one may be the model's own beside a planted one.
		if answer.err != nil {
			return attempt{}, answer.err
		}
		if !bytes.Equal(answer.value, answers[0].value) {
			return attempt{}, errAmbiguous
		}
	}
	prose := fence.ReplaceAllString(strings.ReplaceAll(final, answers[0].text, ""), "")
	if strings.ContainsFunc(prose, unicode.IsLetter) && strings.Contains(material, squeeze(answers[0].text)) {
		return attempt{}, errEchoed
	}
	return answers[0], nil
}

// scan sorts a reply's attempts into drafts, made while reasoning, and answers. final is the text
// after the reasoning. Objects are stepped over whole, so a tag inside a string is only text.
func scan(text string, schema *jsonschema.Schema) (drafts, answers []attempt, final string, err error) {
	var pending []attempt
	thinking := false
	final = text
	for i := 0; i < len(text); {
		step := 1
		switch text[i] {
		case '<', '[':
			tag := thinkTag.FindStringSubmatch(text[i:min(i+len("</thinking>"), len(text))])
			if tag == nil {
				break
			}
			step = len(tag[0])
			if tag[1]+tag[2] == "/" {
				// Some templates open the block in the prompt, so a closing tag may stand alone.
				drafts, pending, thinking, final = append(drafts, pending...), nil, false, text[i+step:]
			} else if !thinking {
				answers, pending, thinking = append(answers, pending...), nil, true
			}
		case '{':
			var found *attempt
			if found, step = readAttempt(text[i:], schema); found != nil {
				pending = append(pending, *found)
			}
			if len(drafts)+len(answers)+len(pending) > maxAttempts {
				return nil, nil, "", errAmbiguous
			}
		}
		i += step
	}
	if thinking {
		return nil, nil, "", errThinking
	}
	return drafts, append(answers, pending...), final, nil
}

// readAttempt reads from an opening brace, and says how far to move on. Braces in prose, and
// objects with none of the schema's fields, are not attempts.
func readAttempt(text string, schema *jsonschema.Schema) (*attempt, int) {
	start := objectStart.FindStringSubmatch(text)
	if start == nil || (start[1] != "" && schema.Properties[start[1]] == nil) {
		return nil, 1
	}
	object, length, ok := readObject(text)
	if !ok {
		return &attempt{err: errMalformed}, 1
	}
	relevant := len(schema.Properties) == 0
	for name := range schema.Properties {
		relevant = relevant || bytes.Contains(object, encode(name))
	}
	if !relevant {
		return nil, length
	}
	value, err := conform(object, schema)
	return &attempt{text: text[:length], value: value, err: err}, length
}

// squeeze drops what differs between a text and its quotation: white space and escapes.
func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '\\' {
			return -1
		}
		return r
	}, text)
}
