package actions

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/gavel/gavel/pkg/ledger"
)

// maxFaults keeps a refusal short, whatever was sent.
const maxFaults = 20

// ParseCase reads a case from JSON. Its refusal names each key at fault.
func ParseCase(data []byte) (ledger.Case, error) {
	submitted, err := ledger.ParseCase(data)
	if err == nil {
		return submitted, nil
	}
	var keys map[string]json.RawMessage
	if !utf8.Valid(data) || json.Unmarshal(data, &keys) != nil || keys == nil {
		return submitted, refuse(http.StatusBadRequest, "", "%s", err)
	}
	if keys["id"] == nil {
		keys["id"] = json.RawMessage("null")
	}
	refusal := Invalid("", err.Error())
	// The parser stops at the first fault, so each key is put to it alone.
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		alone := map[string]any{"id": "any"}
		alone[key] = keys[key]
		encoded, _ := json.Marshal(alone) // It has just been decoded.
		if _, err := ledger.ParseCase(encoded); err != nil && len(refusal.Faults) < maxFaults {
			refusal.Faults = append(refusal.Faults, Fault{key, err.Error()})
		}
	}
	return submitted, refusal
}

func (c *Service) playbookFor(ctx context.Context, submitted ledger.Case) (string, error) {
	if !permitOf(ctx).unlimited() {
		return c.opening(ctx, submitted.Playbook)
	}
	return c.client.PlaybookFor(ctx, submitted, c.opts.Playbook)
}

// Submit stores one case. Submitting it again changes nothing.
func (c *Service) Submit(ctx context.Context, submitted ledger.Case) (ledger.Ref, error) {
	name, err := c.playbookFor(ctx, submitted)
	if err != nil {
		return ledger.Ref{}, err
	}
	book, err := c.Playbook(ctx, name)
	if err != nil {
		return ledger.Ref{}, err
	}
	submitted.Playbook = book.Name
	_, err = c.client.As(CallerOf(ctx).Name).Submit(ctx, submitted)
	return ledger.Ref{Namespace: ledger.Live, Playbook: book.Name, ID: submitted.ID}, err
}
