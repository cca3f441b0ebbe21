package document

import (
	"maps"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
	"golang.org/x/net/html"
)

// maxStyleRules bounds the rules that each element is matched against.
const maxStyleRules = 5000

// wordProperties are those that change which words and numbers a reader sees. A picture's size is taken only from its own style.
var wordProperties = strings.Fields("display visibility text-decoration text-decoration-line list-style list-style-type font-weight")

// styleSheet holds a page's own rules, the weakest first.
type styleSheet []styleRule

type styleRule struct {
	selector   cascadia.Sel
	properties map[string]string
}

// readStyleSheets leaves out the rules under @media, which hold only on some screens.
func readStyleSheets(root *html.Node) styleSheet {
	var sheet styleSheet
	for n := range root.Descendants() {
		if media := valueOf(n, "media"); n.Type == html.ElementNode && n.Data == "style" && (media == "" || media == "all" || media == "screen") {
			sheet = append(sheet, readRules(textOf(n), false)...)
		}
	}
	sheet = sheet[:min(len(sheet), maxStyleRules)]
	slices.SortStableFunc(sheet, func(a, b styleRule) int {
		first, second := a.selector.Specificity(), b.selector.Specificity()
		return slices.Compare(first[:], second[:])
	})
	return sheet
}

// readRules reads a style sheet, or else a style attribute as one rule with no selector.
func readRules(source string, inline bool) []styleRule {
	var rules []styleRule
	parser := css.NewParser(parse.NewInputString(source), inline)
	selectors, properties, conditions := "", map[string]string{}, 0
	for {
		kind, _, name := parser.Next()
		var values strings.Builder
		for _, token := range parser.Values() {
			values.Write(token.Data)
		}
		switch kind {
		case css.ErrorGrammar:
			if parser.HasParseError() {
				continue
			} else if inline {
				return []styleRule{{properties: properties}}
			}
			return rules
		case css.BeginAtRuleGrammar:
			conditions++
		case css.EndAtRuleGrammar:
			conditions--
		case css.BeginRulesetGrammar:
			selectors, properties = values.String(), map[string]string{}
		case css.DeclarationGrammar:
			if slices.Contains(wordProperties, string(name)) || inline && (string(name) == "width" || string(name) == "height") {
				properties[string(name)] = strings.TrimSpace(strings.TrimSuffix(strings.ToLower(values.String()), "!important"))
			}
		case css.EndRulesetGrammar:
			if conditions == 0 && len(properties) > 0 && len(selectors) < 2000 {
				for written := range strings.SplitSeq(selectors, ",") {
					// A browser too skips a selector that it cannot read.
					if selector, err := cascadia.Parse(written); err == nil && quick(written) {
						rules = append(rules, styleRule{selector, properties})
					}
				}
			}
		}
	}
}

// quick reports whether a selector can be matched in bounded time: each step that searches multiplies the work.
func quick(selector string) bool {
	return strings.Count(strings.TrimSpace(selector), " ")+2*strings.Count(selector, "~") <= 2 && !strings.Contains(selector, ":has") && !strings.Contains(selector, ":matches")
}

func (s styleSheet) of(n *html.Node) map[string]string {
	style := map[string]string{}
	for _, rule := range s {
		if rule.selector.Match(n) {
			maps.Copy(style, rule.properties)
		}
	}
	if own := valueOf(n, "style"); own != "" {
		maps.Copy(style, readRules(own, true)[0].properties)
	}
	return style
}
