package model

import (
	"context"
	"encoding/json"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gavel/gavel/pkg/ledger"
)

// MaxAsks bounds the answered requests of one [Client.Ask], over all its models: the first ask
// and two re-asks. Requests that meet an outage come on top, and are counted as unanswered.
const MaxAsks = 3

// PerCase, as the Comment of a schema node, marks an enum that differs from case to case, such as
// source ids. It guides self-hosted models, is withheld from hosted ones, where it would forfeit
// the prompt cache, and is left to the caller to check.
const PerCase = "per-case"

// Request is one question for a model.
type Request struct {
	// Role and Step are sent as X-Gavel-Role and X-Gavel-Step. Step is the same each time one
	// piece of work is tried, and differs between pieces.
	Role, Step string
	// Models is the primary model, then its fallbacks.
	Models []Config
	// System holds the fixed instructions.
	System string
	// Blocks is the user content, most stable first. All but the last are marked as cacheable.
	Blocks []string
	// Picture, if set, is a JPEG of up to 1,568 pixels a side, for models that have [Config.Vision].
	Picture []byte
	// Schema describes the reply, an object. Its maxLength, maxItems and [PerCase] enums are
	// hints to the model, and are not checked. References and alternatives are not supported.
	Schema      *jsonschema.Schema
	Temperature float64
	// MaxTokens caps the first reply (1,024 if zero). A re-ask after a cut-off reply may raise it.
	MaxTokens int
	// Odds asks for token log-probabilities, for [Reply.Odds], where the provider and model give
	// them. A server that rejects the setting is asked again without it.
	Odds bool
	// Reminder ends every re-ask.
	Reminder string
	// Check, if set, sees each value that fits the schema. Its error's text goes into a re-ask.
	// lastTry says that no re-ask is left.
	Check func(value json.RawMessage, lastTry bool) error
	// Meter may be nil.
	Meter Meter
}

// Meter holds requests to budgets and rates.
type Meter interface {
	// Admit is called before every completion request, with the most that it should consume.
	// It may wait. Its error is returned by [Client.Ask] unchanged. Otherwise settle is called
	// once with what was consumed, which is nothing if the endpoint was not reached.
	Admit(ctx context.Context, cfg Config, worst ledger.Usage) (settle func(actual ledger.Usage), err error)
}

// Reply is a model's answer.
type Reply struct {
	// Value fits the request's schema and has passed its Check.
	Value json.RawMessage
	// Model is the Config.Model that answered.
	Model string
	// Usage covers every request that reached an endpoint. It is set on errors too.
	Usage ledger.Usage

	// object is Value as the model spelt it, and written the tokens of its whole completion.
	object  string
	written []writtenToken
}
