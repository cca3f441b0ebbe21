package gate

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/gavel/gavel/internal/text/words"
)

// Limits on one expression. The cost is roughly a count of operations.
const (
	maxExpressionLength = 4000
	maxCost             = 200_000
)

var (
	undeclared = regexp.MustCompile(`^undeclared reference to '([^']+)'`)
	builtIns   = []string{"facts", "tags", "evidence", "today"}
	// reserved are CEL's keywords and the names of its types.
	reserved = strings.Fields("true false null in as break const continue else for function if import let loop package " +
		"namespace return var void while bool bytes double int list map null_type string type uint")
	comparisons = []string{
		operators.Equals, operators.NotEquals, operators.In,
		operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals,
	}
)

// expression is compiled CEL.
type expression struct {
	text    string
	program cel.Program
	result  *cel.Type
	// reads lists the facts that it depends on, through derived values too.
	reads []string
	// texts are its text literals, if it reads tags or evidence.
	texts []string
	tree  *ast.AST
}

// isVariable reports whether a path can be written bare. Any other is read through facts.
func isVariable(path string) bool {
	parts := strings.Split(path, ".")
	return !slices.Contains(builtIns, parts[0]) && !slices.Contains(reserved, parts[0]) &&
		!slices.ContainsFunc(parts, func(part string) bool { return !words.IsIdentifier(part) })
}

func (g *Gate) declareVariables(_ Spec, fs *faults) {
	object, texts := cel.MapType(cel.StringType, cel.DynType), cel.ListType(cel.StringType)
	variables := map[string]*cel.Type{"facts": object, "tags": texts, "evidence": texts, "today": cel.StringType}
	for _, f := range g.facts {
		for _, parent := range parents(f.path) {
			if isVariable(parent) {
				variables[parent] = object
			}
		}
		if isVariable(f.path) {
			variables[f.path] = celType(f.Field)
		}
	}
	options := append(slices.Concat(functions(), g.looseComparisons()), cel.ParserExpressionSizeLimit(maxExpressionLength))
	for name, t := range variables {
		options = append(options, cel.Variable(name, t))
	}
	var err error
	if g.env, err = cel.NewEnv(options...); err != nil {
		fs.add(nil, "the fields cannot be used in expressions: %v", err)
	}
}

// celType makes a date a string: in the form 2026-03-04, text order is date order.
func celType(f Field) *cel.Type {
	switch f.Type {
	case typeNumber, typeMoney:
		return cel.DoubleType
	case typeBool:
		return cel.BoolType
	case typeList:
		return cel.ListType(celType(f.item()))
	case typeObject:
		return cel.MapType(cel.StringType, cel.DynType)
	}
	return cel.StringType
}

func (g *Gate) compileCondition(text string) (*expression, error) {
	e, err := g.compile(text)
	if err == nil && e.result.Kind() != types.BoolKind && e.result.Kind() != types.DynKind {
		return nil, fmt.Errorf("%s is not a condition: it must give true or false, like amount > 500", quote(text))
	}
	return e, err
}

func (g *Gate) compile(text string) (*expression, error) {
	if trim(text) == "" {
		return nil, errors.New("the expression is empty")
	}
	parsed, issues := g.env.Parse(text)
	if issues.Err() != nil && strings.Contains(issues.Errors()[0].Message, "\u00a0") {
		return nil, errors.New("the expression has a no-break space (U+00A0): use ordinary spaces")
	}
	if issues.Err() != nil {
		return nil, fmt.Errorf(`%s is not an expression: %s (use ==, &&, || and !, and facts["NAME"] for a name that is not a plain ASCII word)`,
			quote(text), issues.Errors()[0].Message)
	}
	e := &expression{text: strings.Join(strings.Fields(text), " "), tree: parsed.NativeRep()}
	for _, path := range references(parsed.NativeRep()) {
		reads, err := g.resolve(path)
		if err != nil {
			return nil, err
		}
		e.reads = append(e.reads, reads...)
	}
	slices.Sort(e.reads)
	e.reads = slices.Compact(e.reads)
	if err := g.normaliseLiterals(parsed.NativeRep()); err != nil {
		return nil, err
	}
	e.texts = labelsIn(parsed.NativeRep())
	g.loosen(parsed.NativeRep())
	unifyNumbers(parsed.NativeRep())
	checked, issues := g.env.Check(parsed)
	if issues.Err() != nil {
		return nil, g.explain(issues.Errors()[0].Message)
	}
	e.result = checked.OutputType()
	var err error
	e.program, err = g.env.Program(checked, cel.CostLimit(maxCost), costs())
	return e, err
}

func (g *Gate) explain(message string) error {
	m := undeclared.FindStringSubmatch(message)
	if m == nil {
		return errors.New(strings.ReplaceAll(message, "double", "number"))
	}
	known := slices.Concat(g.Declared(), builtIns, g.tables)
	for _, d := range g.derived {
		known = append(known, d.name)
	}
	return fmt.Errorf("%s is not a declared fact, %s or a function%s", m[1], cmp.Or(g.others, "a derived value"), suggest(m[1], known))
}

// suggest returns the end of a message that names the nearest known name, if one is near.
func suggest(name string, known []string) string {
	nearest, edits := words.Nearest(name, known)
	if nearest == "" || edits >= len(name)/3+2 {
		return ""
	}
	return "; did you mean " + nearest + "?"
}

// resolve lists the facts behind a reference such as customer.age or facts.note.
func (g *Gate) resolve(reference string) ([]string, error) {
	path, open := strings.CutPrefix(reference, "facts.")
	head, _, _ := strings.Cut(path, ".")
	switch {
	case !open && slices.Contains(builtIns, head):
		return nil, nil
	case !open && g.derivation(head) != nil:
		return g.inputsOf(head), nil
	case !open && slices.Contains(reserved, head) && len(g.factsAt(head)) > 0:
		return nil, fmt.Errorf("%s is a reserved word: write facts[%q]", head, head)
	}
	if found := g.factsAt(path); len(found) > 0 {
		return found, nil
	}
	for _, parent := range parents(path) {
		if g.byPath[parent] != nil {
			return []string{parent}, nil
		}
	}
	switch {
	case open:
		return []string{path}, nil
	case len(g.factsAt(head)) > 0:
		return nil, fmt.Errorf("%s is not a declared fact%s", path, suggest(path, g.Declared()))
	}
	// The type checker reports an unknown variable.
	return nil, nil
}

// namesIn lists the variables in an expression. One that does not parse has none.
func (g *Gate) namesIn(text string) []string {
	parsed, issues := g.env.Parse(text)
	if issues.Err() != nil {
		return nil
	}
	names := references(parsed.NativeRep())
	for i, path := range names {
		names[i], _, _ = strings.Cut(path, ".")
	}
	return names
}

// references lists the longest dotted paths that start at a free variable.
func references(tree *ast.AST) []string {
	var paths []string
	var walk func(node ast.NavigableExpr)
	walk = func(node ast.NavigableExpr) {
		if path := pathOf(node); path != "" {
			paths = append(paths, path)
			return
		}
		for _, child := range node.Children() {
			walk(child)
		}
	}
	walk(ast.NavigateAST(tree))
	return paths
}

// pathOf spells a.b["c"] as a.b.c. It returns "" for anything but a free variable or a member of one.
func pathOf(node ast.NavigableExpr) string {
	var member string
	switch {
	case node.Kind() == ast.IdentKind && !isBound(node):
		return node.AsIdent()
	case node.Kind() == ast.SelectKind:
		member = node.AsSelect().FieldName()
	case node.Kind() == ast.CallKind && node.AsCall().FunctionName() == operators.Index:
		member, _ = textLiteral(node.AsCall().Args()[1])
	}
	if member == "" {
		return ""
	}
	if owner := pathOf(node.Children()[0]); owner != "" {
		return owner + "." + member
	}
	return ""
}

// isBound reports whether a name is a loop's own variable, like i in items.all(i, i > 0).
func isBound(ident ast.NavigableExpr) bool {
	for node := ident; ; {
		parent, ok := node.Parent()
		if !ok {
			return false
		}
		if parent.Kind() == ast.ComprehensionKind {
			loop := parent.AsComprehension()
			if node.ID() != loop.IterRange().ID() && (loop.IterVar() == ident.AsIdent() || loop.AccuVar() == ident.AsIdent()) {
				return true
			}
		}
		node = parent
	}
}

func textLiteral(e ast.Expr) (string, bool) {
	if e.Kind() != ast.LiteralKind {
		return "", false
	}
	text, ok := e.AsLiteral().(types.String)
	return string(text), ok
}

// normaliseLiterals reads text that is compared with a date or an enum as a
// value of that field. Otherwise a misspelt choice would silently never match.
func (g *Gate) normaliseLiterals(tree *ast.AST) error {
	for _, call := range ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.CallKind)) {
		if !slices.Contains(comparisons, call.AsCall().FunctionName()) {
			continue
		}
		sides := call.Children()
		for i, side := range sides {
			path := pathOf(side)
			field := g.comparedAs(path)
			if field.Type != typeDate && field.Type != typeEnum {
				continue
			}
			for _, literal := range literalsIn(sides[1-i]) {
				text, _ := textLiteral(literal)
				value, err := g.locale.scalar(field, text, text)
				if err != nil {
					return fmt.Errorf("%s is compared with %s, which %w%s", path, quote(text), err, suggest(text, field.Values))
				}
				literal.SetKindCase(ast.NewExprFactory().NewLiteral(literal.ID(), types.String(fmt.Sprint(value))))
			}
		}
	}
	return nil
}

func (g *Gate) comparedAs(path string) Field {
	f := g.byPath[strings.TrimPrefix(path, "facts.")]
	switch {
	case path == "today":
		return Field{Type: typeDate}
	case f == nil || slices.Contains(builtIns, path):
		return Field{}
	case f.Type == typeList:
		return f.item()
	}
	return f.Field
}

func literalsIn(node ast.NavigableExpr) []ast.NavigableExpr {
	nodes := []ast.NavigableExpr{node}
	if node.Kind() == ast.ListKind {
		nodes = node.Children()
	}
	return slices.DeleteFunc(nodes, func(n ast.NavigableExpr) bool {
		_, ok := textLiteral(n)
		return !ok
	})
}
