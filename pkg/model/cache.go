package model

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gavel/gavel/internal/text/words"
)

const (
	// cacheWriteFactor is what Anthropic, OpenAI and DashScope charge for a cache write, against plain input.
	cacheWriteFactor = 1.25
	// writesPerRead is about how many surcharges for a write one read saves.
	writesPerRead = 4
	// mostUnread is how many writes may go unread before the last stable block loses its marker.
	mostUnread = 32
)

// cachePlan is what one request leaves to a provider's prefix cache.
type cachePlan struct {
	// marker is automaticCache if nothing is marked.
	marker cacheMarker
	// blocks is how many of the prompt's blocks are worth keeping.
	blocks int
	// key brings requests with one prefix to one machine.
	key string
}

// shareCache chooses how to ask for JSON and what to mark, so that the steps of a case share a prefix.
//
// Where the schema precedes the messages, each step's own would void the cache. So it is left out
// if the prompt spells it out, until a reply shows that the model needs it.
func (q prompt) shareCache(p profile, readBack bool) (output string, plan cachePlan) {
	output, plan = p.output, cachePlan{marker: p.cache, blocks: max(len(q.blocks)-1, 0)}
	if p.cache == automaticCache && !p.schemaFirst {
		return output, plan
	}
	shorter := max(plan.blocks-1, 0)
	// One case in 16 keeps its marker, to show when reads come back.
	if !readBack && q.prefixKey(plan.blocks)[0] != '0' {
		plan.blocks = shorter
	}
	switch {
	case !p.schemaFirst || output != outputSchema:
	case q.misshapen:
		plan.marker = automaticCache
	case !p.schemaWanted && q.prefix(plan.blocks).sum(words.LikelyTokens) >= p.leastCached && q.spellsOutSchema():
		output = outputObject
		if p.claude {
			// Claude has no JSON mode but the schema.
			output = outputText
		}
	default:
		// Only the same step of another case can read this prefix.
		plan.blocks = shorter
	}
	if plan.marker == cacheBreakpoint {
		plan.key = q.prefixKey(plan.blocks)
	}
	return output, plan
}

func (q prompt) prefix(blocks int) prompt { return prompt{system: q.system, blocks: q.blocks[:blocks]} }

func (q prompt) prefixKey(blocks int) string {
	hash := sha256.New()
	_, _ = io.WriteString(hash, q.system+q.prefix(blocks).user()) // A hash takes any write.
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// spellsOutSchema reports whether the last block names JSON, which JSON modes demand, and every
// field and fixed choice of the reply.
func (q prompt) spellsOutSchema() bool {
	if len(q.blocks) == 0 {
		return false
	}
	last := q.blocks[len(q.blocks)-1]
	return strings.Contains(last, "JSON") && !anyNode(q.schema, func(node *jsonschema.Schema) bool {
		for name := range node.Properties {
			if !strings.Contains(last, `"`+name+`"`) {
				return true
			}
		}
		for _, value := range enum(node) {
			if node.Comment != PerCase && !strings.Contains(last, fmt.Sprint(value)) {
				return true
			}
		}
		return false
	})
}

// cacheYield follows whether each route reads back what it pays to write. A model that sees each
// case once does not, nor does one whose queue is longer than the cache lives.
type cacheYield struct {
	mu     sync.Mutex
	unread map[route]int
}

func (y *cacheYield) readsBack(r route) bool {
	y.mu.Lock()
	defer y.mu.Unlock()
	return y.unread[r] < mostUnread
}

// record takes the counts of a request whose whole stable prefix was marked.
func (y *cacheYield) record(r route, counted tokens) {
	y.mu.Lock()
	defer y.mu.Unlock()
	switch {
	case counted.written > 0:
		y.unread[r] = min(y.unread[r]+1, mostUnread)
	case counted.cached > 0:
		y.unread[r] = max(y.unread[r]-writesPerRead, -mostUnread)
	}
}
