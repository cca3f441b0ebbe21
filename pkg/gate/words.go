package gate

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// unworded stands for a part of a condition that has no plain wording.
const unworded = "a condition in the playbook holds"

// Without macros, has(x) and items.all(…) stay calls.
var bareSyntax = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.ClearMacros(), cel.ParserExpressionSizeLimit(maxExpressionLength))
})

// testWordings words each function that gives true or false: as it stands, and negated.
var testWordings = map[string][2]string{
	operators.Equals: {"%s is %s", "%s is not %s"}, operators.NotEquals: {"%s is not %s", "%s is %s"},
	operators.Greater: {"%s is over %s", "%s is at most %s"}, operators.LessEquals: {"%s is at most %s", "%s is over %s"},
	operators.Less: {"%s is under %s", "%s is at least %s"}, operators.GreaterEquals: {"%s is at least %s", "%s is under %s"},
	operators.In: {"%s is among %s", "%s is not among %s"}, "has": {"%s is given", "%s is not given"},
	"contains": {"%s contains %s", "%s does not contain %s"}, "startsWith": {"%s starts with %s", "%s does not start with %s"},
	"endsWith": {"%s ends with %s", "%s does not end with %s"},
}

// dateWordings replaces the comparisons of testWordings where a side is a date.
var dateWordings = map[string][2]string{
	operators.Greater: {"%s is after %s", "%s is on or before %s"}, operators.LessEquals: {"%s is on or before %s", "%s is after %s"},
	operators.Less: {"%s is before %s", "%s is on or after %s"}, operators.GreaterEquals: {"%s is on or after %s", "%s is before %s"},
}

// termWordings words each function that gives a value.
var termWordings = map[string]string{
	operators.Add: "%s plus %s", operators.Subtract: "%s minus %s", operators.Multiply: "%s times %s", operators.Divide: "%s divided by %s",
	"days": "the number of days from %s to %s", "add_days": "%s plus %s days", "sum": "the sum of %s", "size": "the length of %s",
	"min": "the lesser of %s and %s", "max": "the greater of %s and %s", "lower": "%s in lower case",
}

// neededWhen comes before each condition with which a message about a missing field ends.
const neededWhen = "; it is needed when "

// Worded puts the conditions in one of the gate's messages into plain English.
func Worded(message string) string {
	parts := strings.Split(message, neededWhen)
	for i := 1; i < len(parts); i++ {
		parts[i] = Words(parts[i])
	}
	return strings.Join(parts, neededWhen)
}

// Words puts a condition in plain English, to follow "when". Text that is no expression comes back as it is.
func Words(condition string) string {
	env, err := bareSyntax()
	if err != nil {
		return unworded
	}
	parsed, issues := env.Parse(condition)
	if issues.Err() != nil {
		return condition
	}
	return clauseWords(ast.NavigateAST(parsed.NativeRep()), false, "")
}

// clauseWords moves a negation inwards, where it reads best. within is the word that joins the clause to its neighbours.
func clauseWords(node ast.NavigableExpr, negated bool, within string) string {
	pick := func(asIs, opposite string) string {
		if negated {
			return opposite
		}
		return asIs
	}
	if pathOf(node) != "" {
		name, _ := termWords(node)
		return name + pick(" is true", " is false")
	}
	if node.Kind() != ast.CallKind {
		return unworded
	}
	function, operands := node.AsCall().FunctionName(), node.Children()
	switch function {
	case operators.LogicalNot:
		return clauseWords(operands[0], !negated, within)
	case operators.LogicalAnd:
		return joinedWords(operands, negated, pick(" and ", " or "), within)
	case operators.LogicalOr:
		return joinedWords(operands, negated, pick(" or ", " and "), within)
	}
	wording := testWordings[function]
	if dated, ok := dateWordings[function]; ok && slices.ContainsFunc(operands, isDateTerm) {
		wording = dated
	}
	if text, ok := fillWords(pick(wording[0], wording[1]), operands); ok {
		return text
	}
	return unworded
}

func joinedWords(operands []ast.NavigableExpr, negated bool, joint, within string) string {
	left, right := clauseWords(operands[0], negated, joint), clauseWords(operands[1], negated, joint)
	switch {
	case left == right:
		return left
	case within != "" && within != joint:
		return "(" + left + joint + right + ")"
	}
	return left + joint + right
}

func isDateTerm(node ast.NavigableExpr) bool {
	if text, ok := textLiteral(node); ok {
		_, err := locale{}.date(text)
		return err == nil
	}
	path := pathOf(node)
	return path == "today" || strings.HasSuffix(path, "_date") || node.Kind() == ast.CallKind && node.AsCall().FunctionName() == "add_days"
}

// fillWords fails if the wording is for another number of operands, or one of them has no words.
func fillWords(wording string, operands []ast.NavigableExpr) (string, bool) {
	if wording == "" || strings.Count(wording, "%s") != len(operands) {
		return "", false
	}
	words := make([]any, len(operands))
	for i, operand := range operands {
		var ok bool
		if words[i], ok = termWords(operand); !ok {
			return "", false
		}
	}
	return fmt.Sprintf(wording, words...), true
}

func termWords(node ast.NavigableExpr) (string, bool) {
	switch path := pathOf(node); {
	case path == "tags", path == "evidence":
		return "the " + path, true
	case path != "":
		return strings.NewReplacer("_", " ", ".", " ").Replace(strings.TrimPrefix(path, "facts.")), true
	case node.Kind() == ast.ListKind:
		return fillWords(strings.TrimSuffix(strings.Repeat("%s, ", len(node.Children())), ", "), node.Children())
	case node.Kind() == ast.CallKind:
		text, ok := fillWords(termWordings[node.AsCall().FunctionName()], node.Children())
		// Words have no precedence, so a sum inside another keeps its brackets.
		if parent, nested := node.Parent(); nested && isSumOrProduct(node) && parent.Kind() == ast.CallKind && termWordings[parent.AsCall().FunctionName()] != "" {
			text = "(" + text + ")"
		}
		return text, ok
	case node.Kind() != ast.LiteralKind:
		return "", false
	}
	switch value := node.AsLiteral().(type) {
	case types.String:
		return "“" + string(value) + "”", true
	case types.Double:
		return formatFloat(float64(value)), true
	case types.Int, types.Uint, types.Bool:
		return fmt.Sprint(value.Value()), true
	}
	return "", false
}

func isSumOrProduct(call ast.NavigableExpr) bool {
	return slices.Contains([]string{operators.Add, operators.Subtract, operators.Multiply, operators.Divide}, call.AsCall().FunctionName())
}
