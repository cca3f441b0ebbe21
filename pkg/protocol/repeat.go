package protocol

import (
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

// Two claims are one objection when they share this much of their wording.
// Less is enough when they strike the same place, and less again when they are
// of one type. A doubt admits the claim: that costs a round, and a drop may cost the truth.
const (
	repeatAnywhere     = 0.7
	repeatAtSameTarget = 0.5
	repeatOfSameType   = 0.4
)

// Any objection can be put in these words, so sharing them says nothing.
var (
	framing = words.Terms(`plan proposal ignores overlooks omits misses lacks fails considers addresses mentions
		explains specifies states says shows nothing still never whether`)
	chineseFraming = strings.NewReplacer("方案", ",", "计划", ",", "没有", ",", "并未", ",", "仍未", ",", "未", ",", "考虑", ",",
		"忽略", ",", "忽视", ",", "说明", ",", "提及", ",", "明确", ",", "可能", ",", "是否", ",", "问题", ",", "的", ",", "了", ",")
)

// repeated returns the id of an issue, from any round, that already says this.
func (s *state) repeated(objection ledger.Objection) string {
	for _, issue := range s.Issues {
		if repeats(issue.Objection, objection, s.book.Question) {
			return issue.ID
		}
	}
	return ""
}

func repeats(earlier, later ledger.Objection, question string) bool {
	if words.Fold(earlier.Claim) == words.Fold(later.Claim) {
		return true
	}
	// The same sentence about another clause or amount is another objection.
	numbersA, numbersB := words.Numbers(earlier.Claim), words.Numbers(later.Claim)
	if len(without(numbersA, numbersB)) > 0 && len(without(numbersB, numbersA)) > 0 {
		return false
	}
	a, b := substance(earlier.Claim), substance(later.Claim)
	if overlap(a, b) >= repeatAnywhere {
		return true
	}
	if !sameTarget(earlier, later) {
		return false
	}
	// All objections to one sentence tend to share its words, and the question's.
	topic := words.Terms(question + "\n" + earlier.TargetText)
	shared := overlap(without(a, topic), without(b, topic))
	return shared >= repeatAtSameTarget || earlier.Type == later.Type && shared >= repeatOfSameType
}

func substance(claim string) []string {
	return without(appendNew(nil, words.Terms(chineseFraming.Replace(claim))...), framing)
}

func sameTarget(a, b ledger.Objection) bool {
	return a.Target == b.Target || a.TargetText != "" && strings.EqualFold(a.TargetText, b.TargetText)
}

func without(terms, others []string) []string {
	return slices.DeleteFunc(slices.Clone(terms), func(term string) bool { return slices.Contains(others, term) })
}

// overlap is the Dice coefficient of two sets of terms.
func overlap(a, b []string) float64 {
	if len(a)+len(b) == 0 {
		return 0
	}
	return 2 * float64(len(a)-len(without(a, b))) / float64(len(a)+len(b))
}
