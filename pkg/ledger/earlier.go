package ledger

import (
	"regexp"
	"strconv"
	"strings"
)

// Replaced is a part of a case that an amendment changed or removed.
type Replaced struct {
	// Part is fact:PATH, evidence:ID, question, outcomes or tags.
	Part string `json:"part"`
	// Was is the earlier value. An exhibit's is in the case, under an EarlierID.
	Was any `json:"was,omitempty"`
	// Asked is true when the case was blocked for this part.
	Asked bool `json:"asked,omitempty"`
}

const earlierMark = "~earlier"

var earlierSuffix = regexp.MustCompile(earlierMark + `\d*$`)

// EarlierID names a replaced version of an exhibit or a fact, from 1 for the oldest: receipt~earlier, receipt~earlier2.
func EarlierID(id string, version int) string {
	if version == 1 {
		return id + earlierMark
	}
	return id + earlierMark + strconv.Itoa(version)
}

// CurrentID undoes EarlierID, and leaves any other id as it is.
func CurrentID(id string) string { return earlierSuffix.ReplaceAllString(id, "") }

// UnaskedNote puts the result of Unasked in words.
func UnaskedNote(parts []string) string {
	return "an amendment changed what nobody had asked for: " + strings.Join(parts, ", ")
}

// Unasked lists the parts that amendments changed though nobody had asked for them.
func (l Ledger) Unasked() (parts []string) {
	listed := map[string]bool{}
	for _, replaced := range l.Replaced {
		if !replaced.Asked && !listed[replaced.Part] {
			parts, listed[replaced.Part] = append(parts, replaced.Part), true
		}
	}
	return parts
}
