package tuning

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gavel/gavel/internal/text/exactjson"
	"github.com/gavel/gavel/pkg/ledger"
)

// A record holds a reply as it was checked, so these write it back in the shape that was asked for.

type object = map[string]any

func each[T any](items []T, write func(T) any) []any {
	written := []any{}
	for _, item := range items {
		written = append(written, write(item))
	}
	return written
}

func citations(cited []ledger.Citation) []any {
	return each(cited, func(c ledger.Citation) any { return object{"source": c.Source, "quote": c.Quote} })
}

func rulingReply(r ledger.Ruling, l ledger.Ledger) object {
	scores := object{}
	for criterion, score := range r.Scores {
		scores[criterion] = object{"reason": score.Reason, "score": score.Value}
	}
	return object{
		"citations": citations(r.Citations), "scores": scores, "summary": r.Summary, "outcome": r.Outcome, "outputs": r.Outputs,
		"decision": r.Decision, "sufficient": true, "missing": []any{},
		"issues": each(r.Issues, func(i ledger.IssueRuling) any {
			return object{"issue": i.Issue, "reason": i.Reason, "upheld": i.Upheld, "addressed": i.Addressed}
		}),
		"turns": each(r.Turns, func(t ledger.TurnRef) any {
			return l.Speeches[slices.IndexFunc(l.Speeches, func(s ledger.Speech) bool { return s.Round == t.Round && s.Side == t.Side })].ID
		}),
	}
}

func revisionReply(turn ledger.Turn) object {
	p := turn.Proposal
	reply := object{
		"citations": citations(p.Citations), "summary": p.Summary, "outcome": p.Outcome, "outputs": p.Outputs,
		"plan": p.Plan, "artefact": p.Plan[0], "weak_spots": p.Notes, "standing": p.Standing,
		"answers": each(p.Answers, func(a ledger.Answer) any {
			return object{"issue": a.Issue, "reason": a.Reason, "response": map[bool]string{true: "adopt", false: "reject"}[a.Adopt]}
		}),
	}
	if speech := turn.Speech; speech != nil {
		reply["inferences"] = append([]string{}, speech.Inferences...)
		reply["facts"] = each(speech.Points, func(p ledger.Point) any { return object{"point": p.Text, "citations": citations(p.Citations)} })
	}
	return reply
}

// inOrder writes just the fields that a schema asks for, in its order, which puts reasons before conclusions.
func inOrder(value any, schema *jsonschema.Schema) []byte {
	var parts [][]byte
	switch v := value.(type) {
	case object:
		for _, name := range schema.Required {
			parts = append(parts, fmt.Appendf(nil, "%s: %s", inOrder(name, nil), inOrder(v[name], schema.Properties[name])))
		}
		return fmt.Appendf(nil, "{%s}", bytes.Join(parts, []byte(", ")))
	case []any:
		for _, item := range v {
			parts = append(parts, inOrder(item, schema.Items))
		}
		return fmt.Appendf(nil, "[%s]", bytes.Join(parts, []byte(", ")))
	}
	encoded, _ := exactjson.Marshal(value) // It was decoded from JSON.
	return encoded
}
