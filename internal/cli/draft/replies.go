package draft

import (
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gavel/gavel/pkg/model"
)

// What a model is asked for. Every value is text, which the gate then parses as it would a spreadsheet's cell.

type named struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning"`
}

type output struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Meaning string `json:"meaning"`
}

type outline struct {
	Question string   `json:"question"`
	Outcomes []named  `json:"outcomes"`
	Outputs  []output `json:"outputs"`
}

// The kinds of clause. Discretion is also the outcome that leaves a case to a person.
const (
	kindRule   = "rule"
	kindTerm   = "term"
	discretion = "discretion"
	background = "background"
)

type sorted struct {
	Note string `json:"note"`
	Kind string `json:"kind"`
}

type fact struct {
	Name    string   `json:"name"`
	Meaning string   `json:"meaning"`
	Type    string   `json:"type"`
	Values  []string `json:"values"`
	Default string   `json:"default"`
	Clauses []string `json:"clauses"`
}

type finding struct {
	Name     string   `json:"name"`
	Ask      string   `json:"ask"`
	Values   []named  `json:"values"`
	Prevails []string `json:"prevails"`
	Ignored  []string `json:"ignored"`
	Unproven string   `json:"unproven"`
	Clauses  []string `json:"clauses"`
}

type computed struct {
	Name       string   `json:"name"`
	Expression string   `json:"expression"`
	Clauses    []string `json:"clauses"`
}

type exhibit struct {
	Name    string   `json:"name"`
	Clauses []string `json:"clauses"`
}

type termsReply struct {
	Facts    []fact     `json:"facts"`
	Findings []finding  `json:"findings"`
	Computed []computed `json:"computed"`
	Exhibits []exhibit  `json:"exhibits"`
}

type rule struct {
	Clauses []string          `json:"clauses"`
	Reason  string            `json:"reason"`
	When    string            `json:"when"`
	Outcome string            `json:"outcome"`
	Outputs map[string]string `json:"outputs"`
	Before  int               `json:"before"`
}

type leftOut struct {
	Clause string `json:"clause"`
	What   string `json:"what"`
}

type rulesReply struct {
	Rules []rule    `json:"rules"`
	Left  []leftOut `json:"left"`
}

type given struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type test struct {
	Clause  string            `json:"clause"`
	Name    string            `json:"name"`
	Given   []given           `json:"given"`
	Outcome string            `json:"outcome"`
	Outputs map[string]string `json:"outputs"`
}

type testsReply struct {
	Tests []test `json:"tests"`
}

type blame struct {
	Reason string `json:"reason"`
	Wrong  string `json:"wrong"`
	Rule   int    `json:"rule"`
}

// shape narrows a reply's schema. Its keys are properties' names, at any depth.
type shape struct {
	// among is enforced. offered only steers a server that decodes by grammar, and the checks come later.
	among, offered map[string][]string
	// members closes a map to these keys, and most bounds a list.
	members map[string][]string
	most    map[string]int
}

// Bounds that keep a small model from running on.
const (
	longestText = 300
	usualItems  = 8
	mostOffered = 250
)

func schemaOf[T any](s shape) *jsonschema.Schema {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		panic(err) // The replies hold only JSON's types.
	}
	s.narrow("", schema)
	return schema
}

func (s shape) narrow(name string, schema *jsonschema.Schema) {
	switch {
	case schema.Items != nil:
		schema.Type, schema.Types, schema.MaxItems = "array", nil, new(usualItems)
		if most, bounded := s.most[name]; bounded {
			schema.MaxItems = &most
		}
		s.narrow(name, schema.Items)
	case schema.Type == "string":
		schema.MaxLength = new(longestText)
		values := s.among[name]
		if offered := s.offered[name]; len(offered) > 0 && len(offered) <= mostOffered {
			values, schema.Comment = offered, model.PerCase
		}
		for _, value := range values {
			schema.Enum = append(schema.Enum, value)
		}
	case schema.Properties != nil:
		for _, property := range slices.Sorted(maps.Keys(schema.Properties)) {
			keys, isMap := s.members[property]
			if !isMap || len(keys) > 0 {
				s.narrow(property, schema.Properties[property])
				continue
			}
			// Some servers refuse an object with no properties.
			unwanted := func(other string) bool { return other == property }
			delete(schema.Properties, property)
			schema.Required, schema.PropertyOrder = slices.DeleteFunc(schema.Required, unwanted), slices.DeleteFunc(schema.PropertyOrder, unwanted)
		}
	case schema.AdditionalProperties != nil:
		keys, each := s.members[name], schema.AdditionalProperties
		s.narrow("*", each)
		*schema = jsonschema.Schema{
			Type: "object", Properties: map[string]*jsonschema.Schema{}, Required: keys, PropertyOrder: keys,
			AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
		}
		for _, key := range keys {
			schema.Properties[key] = each.CloneSchemas()
		}
	}
}
