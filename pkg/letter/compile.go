package letter

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/gavel/gavel/internal/text/words"
)

// Names is what a playbook declares.
type Names struct {
	Outcomes, Outputs []string
	// Amounts are the outputs that are money.
	Amounts []string
	// Facts may be shown, and Masked may not.
	Facts, Masked []string
}

// aloneOnLine finds a tag that prints nothing and has a line to itself.
var aloneOnLine = regexp.MustCompile(`(?m)^[ \t]*(\{\{ *(?:(?:if|else|end|range)\b[^{}\n]*?|/\*[^\n]*?))(\*/)?\}\}[ \t]*\n`)

// Compile checks every branch of a template, so that writing a letter cannot fail. The error joins one for each fault.
func Compile(file, text string, names Names) (*Template, error) {
	// The line break moves into the tag, where it leaves no empty line and still counts in a fault's line number.
	text = aloneOnLine.ReplaceAllStringFunc(strings.ReplaceAll(text, "\r\n", "\n")+"\n", func(line string) string {
		if strings.Contains(line, "-}}") {
			return line
		}
		return aloneOnLine.ReplaceAllString(line, "$1\n$2}}")
	})
	parsed, err := template.New(strings.ReplaceAll(file, "%", "%%")).Parse(text)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w (a value is written with a dot, as in {{.outcome}})", err)
	case len(parsed.Templates()) > 1:
		return nil, fmt.Errorf("%s: a letter is one template: remove define and block", file)
	case parse.IsEmptyTree(parsed.Root):
		return nil, fmt.Errorf("%s is empty", file)
	}
	c := &checker{file: file, text: text, names: names, named: map[string][]string{}}
	sample := Content{Clauses: []Clause{{}}, Evidence: []Quote{{}}, Missing: []string{""}, Problems: []string{""}}
	c.check(parsed.Root, scope{dot: sample.values(), top: true})
	if err := errors.Join(c.faults...); err != nil {
		return nil, err
	}
	return &Template{parsed, c.named}, nil
}

// checker follows a template with a sample value in place of each real one. A nil value has been reported already.
type checker struct {
	file, text string
	names      Names
	named      map[string][]string
	faults     []error
}

type scope struct {
	dot any
	// top is false inside a range.
	top bool
}

func (c *checker) fail(at parse.Node, format string, args ...any) any {
	line := 1 + strings.Count(c.text[:at.Position()], "\n")
	c.faults = append(c.faults, fmt.Errorf("%s:%d: %s", c.file, line, fmt.Sprintf(format, args...)))
	return nil
}

func (c *checker) check(list *parse.ListNode, in scope) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch n := node.(type) {
		case *parse.TextNode, *parse.CommentNode:
		case *parse.ActionNode:
			switch c.value(n.Pipe, in).(type) {
			case bool:
				c.fail(n, "%s is yes or no: use it in an if", n.Pipe)
			case []any:
				c.fail(n, "%s is a list: write {{range %[1]s}}…{{end}}", n.Pipe)
			case object:
				c.fail(n, "%s has several parts: name one", n.Pipe)
			}
		case *parse.IfNode:
			c.value(n.Pipe, in)
			c.check(n.List, in)
			c.check(n.ElseList, in)
		case *parse.RangeNode:
			value := c.value(n.Pipe, in)
			if items, isList := value.([]any); isList {
				c.check(n.List, scope{dot: items[0]})
			} else if value != nil {
				c.fail(n, "%s is no list: range takes .clauses, .evidence, .missing or .problems", n.Pipe)
			}
			c.check(n.ElseList, in)
		default:
			c.fail(n, "a letter has values, if and range, and no other tags")
		}
	}
}

func (c *checker) value(node parse.Node, in scope) any {
	switch n := node.(type) {
	case *parse.DotNode:
		return in.dot
	case *parse.StringNode:
		return ""
	case *parse.FieldNode:
		return c.field(n, in)
	case *parse.PipeNode:
		if len(n.Decl) > 0 || len(n.Cmds) != 1 {
			break
		}
		args := n.Cmds[0].Args
		if function, isCall := args[0].(*parse.IdentifierNode); isCall {
			return c.call(function, args[1:], in)
		}
		if len(args) == 1 {
			return c.value(args[0], in)
		}
	}
	return c.fail(node, "%s is not possible in a letter: write a value such as .outcome, or text in quotes", node)
}

func (c *checker) call(function *parse.IdentifierNode, args []parse.Node, in scope) any {
	texts, faults := 0, len(c.faults)
	for _, arg := range args {
		if _, isText := c.value(arg, in).(string); isText {
			texts++
		}
	}
	switch name := function.Ident; {
	case len(c.faults) > faults:
		return nil
	case name == "or" && len(args) > 1 && texts == len(args):
		return "" // The first that is not empty.
	case (name == "and" || name == "or") && len(args) > 1, name == "not" && len(args) == 1:
		return false
	case (name == "eq" && len(args) > 2 || (name == "eq" || name == "ne") && len(args) == 2) && texts == len(args):
		c.checkOutcomes(args)
		return false
	}
	return c.fail(function, "a letter can compare texts with eq and ne, and join conditions with and, or and not")
}

// checkOutcomes finds a misspelt outcome, whose paragraph would never be written.
func (c *checker) checkOutcomes(compared []parse.Node) {
	if len(c.names.Outcomes) == 0 || !slices.ContainsFunc(compared, func(n parse.Node) bool { return n.String() == ".outcome" }) {
		return
	}
	for _, node := range compared {
		if literal, isLiteral := node.(*parse.StringNode); isLiteral && literal.Text != "" {
			c.known(node, literal.Text, "an outcome", c.names.Outcomes)
		}
	}
}

func (c *checker) field(n *parse.FieldNode, in scope) any {
	groups := []string{outputsKey, changeKey, factsKey, metadataKey}
	if in.top && slices.Contains(groups, n.Ident[0]) {
		return c.member(n, n.Ident[0], strings.Join(n.Ident[1:], "."))
	}
	value := in.dot
	for i, name := range n.Ident {
		parts, hasParts := value.(object)
		if !hasParts {
			return c.fail(n, "%s names a part of what has none; an item of .missing or .problems is {{.}}", n)
		}
		known := slices.Collect(maps.Keys(parts))
		if in.top && i == 0 {
			known = append(known, groups...)
		}
		if slices.Sort(known); !slices.Contains(known, name) {
			return c.fail(n, "a letter has no %s; here it has .%s", n, strings.Join(known, ", ."))
		}
		value = parts[name]
	}
	return value
}

func (c *checker) member(n parse.Node, group, path string) any {
	overlaps := func(other string) bool { return words.Under(path, other) || words.Under(other, path) }
	switch {
	case path == "":
		return c.fail(n, "name what you want of it, as in .%s.NAME", group)
	case group == factsKey && slices.ContainsFunc(c.names.Masked, overlaps):
		return c.fail(n, "%s is masked, and so cannot enter a letter", path)
	case group == factsKey && !c.known(n, path, "a declared or derived fact", c.names.Facts),
		group == outputsKey && !c.known(n, path, "an output", c.names.Outputs),
		group == changeKey && !c.known(n, path, "an output of type money", c.names.Amounts):
		return nil
	case slices.Contains(c.named[group], path):
	case slices.ContainsFunc(c.named[group], func(other string) bool {
		return strings.HasPrefix(other, path+".") || strings.HasPrefix(path, other+".")
	}):
		return c.fail(n, "%s is used both as a value and as having parts", n)
	default:
		c.named[group] = append(c.named[group], path)
	}
	return ""
}

func (c *checker) known(at parse.Node, name, what string, known []string) bool {
	if slices.Contains(known, name) {
		return true
	}
	if nearest, _ := words.Nearest(name, known); nearest != "" {
		what += "; the nearest is " + nearest
	}
	c.fail(at, "%s is not %s", name, what)
	return false
}
