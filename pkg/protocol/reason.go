package protocol

import (
	"fmt"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

// reason is why a case stops: a code for programs, and the details for people.
type reason struct {
	code ledger.ReasonCode
	text string
}

func because(code ledger.ReasonCode, format string, args ...any) reason {
	return reason{code, fmt.Sprintf(format, args...)}
}

// each gives several texts one code.
func each(code ledger.ReasonCode, texts []string) (reasons []reason) {
	for _, text := range texts {
		reasons = append(reasons, reason{code, text})
	}
	return reasons
}

// inWords joins reasons for a prompt or a note.
func inWords(reasons []reason) string {
	texts := make([]string, len(reasons))
	for i, r := range reasons {
		texts[i] = r.text
	}
	return strings.Join(texts, "; ")
}

// failed is the reason for a step that gave no answer.
func failed(who string, failure ledger.Failure) reason {
	code := ledger.ReasonStepFailed
	switch failure.Kind {
	case ledger.Unusable:
		code = ledger.ReasonUnusableReply
	case ledger.OverBudget:
		code = ledger.ReasonOverBudget
	}
	return reason{code, who + ": " + failure.Cause}
}

// stand is the one place that sets a case's reasons, so that each has its code.
func (s *state) stand(status ledger.Status, reasons ...reason) {
	s.Status, s.Reasons, s.ReasonCodes = status, nil, nil
	for _, r := range reasons {
		s.Reasons, s.ReasonCodes = append(s.Reasons, r.text), append(s.ReasonCodes, r.code)
	}
}
