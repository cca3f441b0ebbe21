package evidence

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/text/words"
)

// pages gives each source as its name, =, and its text.
var pages = []struct{ name, file, text, want string }{
	{"comment", "p.md", "1.1 One.\n\n<!--\n1.2 Old.\n\n1.3 Older.\n-->\n\n1.4 Four <!-- or five -->days.", "1.1=1.1 One.¶1.4=1.4 Four days."},
	{"comment from mid-line", "p.md", "1.1 One. <!-- old:\n\n1.2 Old.\n-->\n1.2 New.", "1.1=1.1 One.¶1.2=1.2 New."},
	{"comment in plain text", "p.txt", "1.1 One.\n<!-- 1.2 Old. -->\n1.3 R&amp;D.", "1.1=1.1 One.¶1.3=1.3 R&amp;D."},
	{"comment parts a list", "p.md", "1. One.\n<!-- 2. Old. -->\n3. Three.", "1=1. One.¶3=3. Three."},
	{"comment in code", "p.md", "1.1 Write `<!--` or `~~x~~`.", "1.1=1.1 Write <!-- or ~~x~~."},
	{"struck", "p.md", "~~1.1 Old.~~\n\n1.1 In ~~30~~ 14 days.\n\n1.2 ~~Gone\nfor good.~~\n\n1.3 Three.", "1.1=1.1 In  14 days.¶1.3=1.3 Three."},
	{"struck item", "p.md", "1. One.\n1. ~~Two.~~\n1. Three.", "1=1. One.¶3=3. Three."},
	{"struck section", "p.md", "1.1 One.\n\n~~2. Old~~\n\n3. Fees\n\n3.1 Pay.", "1.1=1.1 One.¶3=3. Fees¶3.1=3.1 Pay."},
	{"struck Chinese", "p.md", "第一条 ~~不退。~~可退。", "1=第一条 可退。"},
	{"struck by tags", "p.md", "1.1 <del>No</del><span style=\"display:none\">Never </span>Refunds.\n\n<s>\n\n1.2 Old.\n\n</s>", "1.1=1.1 Refunds."},
	{"tildes that strike nothing", "p.md", "1.1 3~5天，7~10天, ~2 kg ~~ or so.", "1.1=1.1 3~5天，7~10天, ~2 kg ~~ or so."},
	{"front matter", "p.md", "---\ntitle: Terms\n---\n# Shop\n1.1 One.", "1.1=Shop\n1.1 One."},

	{"all ones", "p.md", "1. One.\n1. Send:\n   1. a photo\n   1. the box\n1. Three.", "1=1. One.¶2=2. Send:\n   1. a photo\n   2. the box¶3=3. Three."},
	{"counted from the first", "p.md", "3. Three.\n3. Four.\n9. Five.", "3=3. Three.¶4=4. Four.¶5=5. Five."},
	{"plain text keeps its numbers", "p.txt", "1. One.\n2. Two.\n5. Five.", "1=1. One.¶2=2. Two.¶5=5. Five."},
	{"escaped", "p.md", "1\\. One\\!\n\n5\\. Five.\n\n5\\.1 More.\n\\# of bags", "1=1. One!¶5=5. Five.¶5.1=5.1 More.\n# of bags"},
	{"tags", "p.md", "<h2>Fees</h2>\n<ol start=\"4\">\n<li><p>Pay $5<sup>1</sup>.</p></li>\n<li>Ask <your agent>.</li>\n</ol>", "4=Fees\n4. Pay $5^1.¶5=Fees\n5. Ask <your agent>."},

	{"contents of links", "p.md", "1. [Scope](#a)\n2. [Fees](#b)\n\n## Scope\nAll.\n## Fees\nNone.", "scope=# Scope\nAll.¶fees=# Fees\nNone."},
	{"contents of clauses", "p.md", "- [1.1 Scope](#a)\n- [1.2 Fees](#b)\n\n1.1 Scope\nAll.\n\n1.2 Fees\nNone.", "1.1=1.1 Scope\nAll.¶1.2=1.2 Fees\nNone."},
	{"contents with pages", "p.txt", "1. Scope .... 2\n2. Fees .... 3\n3. Old .... 4\n\n1. Scope\nAll.\n\n2. Fees\nNone.", "1=1. Scope\nAll.¶2=2. Fees\nNone."},
	{"Chinese contents", "p.txt", "目录\n第一条 范围\n第二条 费用\n\n第一条 范围\n全部商品。\n第二条 费用\n免费。", "1=第一条 范围\n全部商品。¶2=第二条 费用\n免费。"},
	{"a list is no contents", "p.md", "Excluded:\n1. Water\n2. Fire\n## Water\nAny.\n## Fire\nAll.", "excluded=Excluded:¶1=1. Water¶2=2. Fire¶water=# Water\nAny.¶fire=# Fire\nAll."},

	{"rows with numbers", "p.md", "1.1 Fees:\n\nBag | Fee\n--|--\n1.2 Small   | $5\n2 Large | a \\| b\n1.2 Two.", "1.1=1.1 Fees:\n\n| Bag | Fee |\n| 1.2 Small | $5 |\n| 2 Large | a \\| b |¶1.2=1.2 Two."},
	{"rows in plain text", "p.txt", "Tier     Fee\n------------\n1 Basic     $5\n2 Plus      $9", "tier-fee-1-basic-5-2-plus-9=| Tier | Fee |\n| 1 Basic | $5 |\n| 2 Plus | $9 |"},
	{"rows in tags", "p.md", "<table>\n<tr><th>Bag</th><th>Fee</th></tr>\n<tr>\n<td>1.2 Small</td>\n<td>$5</td>\n</tr>\n</table>", "bag-fee-1-2-small-5=| Bag | Fee |\n| 1.2 Small | $5 |"},

	{"words", "p.md", "1.1 See [the *fee*\ntable](http://x.test/a_(b)), [terms][t] ![logo](l.png)&amp; <a@x.test>.\n\n[t]: /terms\n\n[^1]: Excluded.",
		"1.1=1.1 See the fee\ntable, terms & a@x.test.\n\n[^1]: Excluded."},
	{"sizes", "p.md", "1.1 Up to 40*30*20 cm.", "1.1=1.1 Up to 40*30*20 cm."},
	{"indented clauses", "p.md", "1.1 One.\n\n      1.2 *Two*.", "1.1=1.1 One.¶1.2=1.2 Two."},
	{"ruled with tildes", "p.txt", "Fees\n~~~~\n1.1 One.\n1.2 Two.", "1.1=Fees\n1.1 One.¶1.2=Fees\n1.2 Two."},
}

func TestPolicyIsReadAsItsPage(t *testing.T) {
	for _, page := range pages {
		t.Run(page.name, func(t *testing.T) {
			clauses, err := SplitPolicy(page.file, page.text)
			var got []string
			for _, clause := range NewCorpus(clauses).Clauses() {
				got = append(got, strings.TrimPrefix(clause.ID, policyKind)+"="+clause.Text)
			}
			if err != nil || strings.Join(got, "¶") != page.want {
				t.Errorf("got %q, %v\nwant %q", strings.Join(got, "¶"), err, page.want)
			}
		})
	}
}

func TestLongTableIsCutBetweenRows(t *testing.T) {
	const header = "| Route | Fee |\n"
	var rows []string
	for i := range 80 {
		rows = append(rows, fmt.Sprintf("| From the U.S. Or from port p%d. By sea | $%d |", i, i))
	}
	table := header + "|---|---|\n" + strings.Join(rows, "\n")
	var shown []string
	parts := stored(t, "## Fees\n"+table).Named("Fees")
	for _, part := range parts {
		own, headed := strings.CutPrefix(part.Text, "# Fees\n"+header)
		if shown = append(shown, own); !headed || words.Tokens(own) > passageTokens {
			t.Errorf("got %q", part.Text)
		}
	}
	if len(parts) < 2 || strings.Join(shown, "\n") != strings.Join(rows, "\n") {
		t.Errorf("got the rows %q", shown)
	}

	best, _ := NewSet(stored(t, "1.1 Fees are:\n\n"+table), nil).Select("p33", 120, nil)
	if len(best) != 1 || !strings.Contains(best[0].Text, header) || !strings.Contains(best[0].Text, rows[33]) {
		t.Errorf("got the excerpt %+v", best)
	}
}
