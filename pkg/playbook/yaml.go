package playbook

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// Limits on a playbook's YAML. The last two count an alias as all that it stands for.
const (
	maxTokens        = 30_000
	maxFlowDepth     = 32
	maxIndent        = 128
	maxNodes         = 50_000
	maxExpandedBytes = 1 << 20
)

type nodeKind int

const (
	nullNode nodeKind = iota
	scalarNode
	listNode
	mappingNode
)

// node is a YAML value with its aliases and merges resolved. A scalar keeps
// its text, so that 007 and no are read as the key that holds them requires.
type node struct {
	kind nodeKind
	line int
	text string
	// typed is set on a number or a boolean without quotes.
	typed   bool
	items   []*node
	entries []entry
	// nodes and bytes measure it with every alias expanded.
	nodes, bytes int
}

type entry struct {
	key   string
	line  int
	value *node
}

// parseYAML returns nil once it has reported a fault.
func (s *source) parseYAML(text string) *node {
	if !s.checkSpaces(text) {
		return nil
	}
	// The lexer drops a tag that the file ends in, so "when: !vip" would read as no condition.
	tokens := lexer.Tokenize(text + "\n")
	if !s.checkTokens(tokens) {
		return nil
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		// The library's own text quotes the lines around the fault, which may hold a secret.
		line, message := 1, "it cannot be parsed"
		if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
			line, message = located.GetToken().Position.Line, located.GetMessage()
		}
		s.failAt(line, "invalid YAML: "+message+` (indent with spaces, and quote text that holds ": " or starts with a symbol)`)
		return nil
	}
	root, r := &node{}, resolver{s, map[string]*node{}}
	for _, document := range file.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		if root.kind != nullNode {
			s.failAt(lineOf(document.Body), "a file holds one playbook: move this second document to a file of its own")
			break
		}
		root = r.resolve(document.Body)
	}
	if len(s.faults) > 0 {
		return nil
	}
	return root
}

// checkTokens refuses, before it is parsed, what would make the parser slow or mislead it.
func (s *source) checkTokens(tokens token.Tokens) bool {
	depth := 0
	for i, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth = max(depth-1, 0)
		}
		opensBlock := t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType
		switch {
		case i >= maxTokens:
			s.failAt(t.Position.Line, fmt.Sprintf("the playbook has over %d keys, values and marks", maxTokens))
		case depth > maxFlowDepth, opensBlock && t.Position.Column > maxIndent:
			s.failAt(t.Position.Line, "the YAML is nested too deeply")
		case t.Type == token.TagType && t.Value != "!!str":
			s.failAt(t.Position.Line, `YAML takes text that starts with ! for a tag: put it in quotes, like "!has(coupon)"`)
		default:
			continue
		}
		return false
	}
	return true
}

type resolver struct {
	*source
	anchors map[string]*node
}

func lineOf(n ast.Node) int {
	if t := n.GetToken(); t != nil {
		return t.Position.Line
	}
	return 0
}

func (r resolver) resolve(from ast.Node) *node {
	if from == nil || len(r.faults) > 0 {
		return &node{}
	}
	n := &node{line: lineOf(from), nodes: 1}
	switch from := from.(type) {
	case *ast.NullNode, *ast.CommentGroupNode:
	case *ast.AnchorNode:
		// The name is bound only afterwards, so a value cannot hold itself.
		n = r.resolve(from.Value)
		r.anchors[from.Name.GetToken().Value] = n
	case *ast.AliasNode:
		if target := r.anchors[from.Value.GetToken().Value]; target != nil {
			return target
		}
		r.failAt(n.line, "no anchor above has this alias's name; text that starts with * needs quotes")
	case *ast.TagNode:
		*n = *r.resolve(from.Value)
		n.typed = false
	case *ast.MappingKeyNode:
		return r.resolve(from.Value)
	case *ast.SequenceNode:
		n.kind = listNode
		for _, item := range from.Values {
			n.items = append(n.items, r.child(n, item))
		}
	case *ast.MappingNode:
		r.mapping(n, from.Values)
	case *ast.MappingValueNode:
		r.mapping(n, []*ast.MappingValueNode{from})
	case *ast.LiteralNode:
		n.kind, n.text = scalarNode, from.Value.Value
	case *ast.StringNode:
		n.kind, n.text = scalarNode, from.Value
	default:
		n.kind, n.text, n.typed = scalarNode, from.GetToken().Value, true
	}
	n.bytes = max(n.bytes, len(n.text))
	return n
}

func (r resolver) child(parent *node, from ast.Node) *node {
	n := r.resolve(from)
	parent.nodes, parent.bytes = parent.nodes+n.nodes, parent.bytes+n.bytes
	if (parent.nodes > maxNodes || parent.bytes > maxExpandedBytes) && len(r.faults) == 0 {
		r.failAt(lineOf(from), fmt.Sprintf("with its aliases expanded the playbook is over %d values or %d KiB", maxNodes, maxExpandedBytes>>10))
	}
	return n
}

func (r resolver) mapping(n *node, pairs []*ast.MappingValueNode) {
	n.kind = mappingNode
	var inherited []entry
	own := map[string]bool{}
	for _, pair := range pairs {
		if pair.Key.IsMergeKey() {
			inherited = append(inherited, r.merged(r.child(n, pair.Value), lineOf(pair.Key))...)
			continue
		}
		key := r.child(n, pair.Key)
		if (key.kind != scalarNode || own[key.text]) && len(r.faults) == 0 {
			r.failAt(lineOf(pair.Key), "a key must be text, and be given only once")
		}
		own[key.text] = true
		n.entries = append(n.entries, entry{key.text, lineOf(pair.Key), r.child(n, pair.Value)})
	}
	for _, e := range inherited {
		if !own[e.key] {
			own[e.key], n.entries = true, append(n.entries, e)
		}
	}
}

// merged lists the entries that a << key brings in.
func (r resolver) merged(value *node, line int) []entry {
	if len(r.faults) > 0 {
		return nil
	}
	mappings := []*node{value}
	if value.kind == listNode {
		mappings = value.items
	}
	if slices.ContainsFunc(mappings, func(m *node) bool { return m.kind != mappingNode }) {
		r.failAt(line, "<< takes a mapping or a list of mappings")
	}
	var entries []entry
	for _, m := range mappings {
		entries = append(entries, m.entries...)
	}
	return entries
}

// oddSpace is a character that looks like a space or like nothing, and that YAML takes for text.
const oddSpace = `([\x{A0}\x{1680}\x{2000}-\x{200D}\x{202F}\x{205F}\x{2060}\x{3000}\x{FEFF}])`

var (
	// misplacedSpace finds one in the indentation, after a list's dash, or on either side of a key's colon.
	misplacedSpace = regexp.MustCompile(`^[ -]*` + oddSpace + `|(?:^[ -]*|[{,] *)[\w.-]+(?::` + oddSpace + `|` + oddSpace + `:)|[{\[,] *` + oddSpace + `\w+:`)
	quotedOrRemark = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'|(?:^| )#.*`)
	opensText      = regexp.MustCompile(`[:-] +[|>][-+\d]* *$`)
	spaceNames     = map[string]string{
		"\u00a0": "a no-break space", "\u202f": "a narrow no-break space", "\u3000": "an ideographic space",
		"\u200b": "a zero-width space", "\ufeff": "a byte-order mark",
	}
)

// checkSpaces names the characters that come along when YAML is copied from a page or a document.
func (s *source) checkSpaces(text string) bool {
	textBeyond := -1
	for i, line := range strings.Split(text, "\n") {
		indent := len(line) - len(strings.TrimLeft(line, " "))
		if textBeyond >= 0 && (indent > textBeyond || indent == len(line)) {
			continue
		}
		line = quotedOrRemark.ReplaceAllString(line, "")
		if textBeyond = -1; opensText.MatchString(line) {
			textBeyond = indent
		}
		if match := misplacedSpace.FindStringSubmatch(line); match != nil {
			odd := cmp.Or(match[1:]...)
			s.failAt(i+1, fmt.Sprintf("this line has %s (%U), which YAML does not take for a space: use ordinary spaces",
				cmp.Or(spaceNames[odd], "an unusual space"), []rune(odd)[0]))
		}
	}
	return len(s.faults) == 0
}
