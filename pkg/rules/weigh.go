package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
)

// An answer is settled from Sure up, and passed over under faint. The band between is doubt.
const (
	Sure  = 0.9
	faint = 1 - Sure
)

// Voice is one passage's bearing on a finding.
type Voice struct {
	ledger.Passage
	// More holds any passages that it takes together with the first.
	More []ledger.Citation
	Odds float64
	// Trouble, in place of an answer, says why the passage may hold any.
	Trouble string
	// unread is trouble with the passage's language or length.
	unread bool
	// denies turns the voice against its answer. With overrules, weaker exhibits are then not heard on that answer.
	denies, overrules bool
	// inferred marks an answer that comes only from a contradiction, and so does not silence weaker exhibits.
	inferred bool
	// uncued marks such an answer that no negated cue backs. To an entailment model, any other scene is a contradiction.
	uncued bool
	// rank is 0 for the strongest exhibits.
	rank int
}

func (v Voice) sure() bool { return v.Odds >= Sure && v.Trouble == "" && !v.denies }

// Weigh hears the exhibits rank by rank, until one is sure of an answer, and makes a finding of all that it has heard.
func (b Brief) Weigh(rung ledger.Rung, hear func(rank []evidence.Source) ([]Voice, error)) (ledger.Found, error) {
	var voices []Voice
	for rank, exhibits := range b.Ranks {
		heard, err := hear(exhibits)
		if err != nil {
			return ledger.Found{}, err
		}
		for i := range heard {
			heard[i].rank = rank
		}
		heard = slices.DeleteFunc(heard, func(weaker Voice) bool {
			return slices.ContainsFunc(voices, func(v Voice) bool { return v.denies && v.overrules && v.Odds >= Sure && v.Answer == weaker.Answer })
		})
		if voices = append(voices, heard...); slices.ContainsFunc(heard, func(v Voice) bool { return v.sure() && !v.inferred }) {
			break
		}
	}
	return b.Found(rung, voices), nil
}

// Found makes a finding of voices that all count.
func (b Brief) Found(rung ledger.Rung, voices []Voice) ledger.Found {
	// Among equals the stronger exhibit comes first.
	slices.SortStableFunc(voices, func(x, y Voice) int { return cmp.Compare(y.Odds, x.Odds) })
	found := b.tally(voices)
	found.Rung, found.By, found.Basis = rung, rung, b.Basis(rung)
	b.trouble(&found, voices)
	b.locate(&found)
	if found.Doubt == "" {
		found.Between, found.Passages = nil, nil
	}
	return found
}

// Ruled joins the rulings of a debate on a finding. It is settled only if they all settle it alike.
func Ruled(before ledger.Found, rulings []ledger.Found) ledger.Found {
	found := rulings[0]
	found.Odds, found.Confidence = map[string]float64{}, 0
	passages := before.Passages
	for _, ruling := range rulings {
		for answer, odds := range ruling.Odds {
			found.Odds[answer] = rounded(found.Odds[answer] + odds/float64(len(rulings)))
		}
		if found.Doubt = cmp.Or(found.Doubt, ruling.Doubt); found.Doubt == "" && ruling.Answer != found.Answer {
			found.Doubt = fmt.Sprintf("one ruling finds %s and another %s", found.Answer, ruling.Answer)
		}
		for _, passage := range append(slices.Clip(ruling.Passages), ledger.Passage{Answer: ruling.Answer, Source: ruling.Source, Quote: ruling.Quote, Page: ruling.Page, Seen: ruling.Seen}) {
			passages = withPassage(slices.Clip(passages), Voice{Passage: passage})
		}
	}
	if found.Confidence = min(1, found.Odds[found.Answer]); found.Doubt != "" {
		found.Between, found.Passages = nil, passages
	}
	return found
}

// tally takes each answer at its best passage.
func (b Brief) tally(voices []Voice) ledger.Found {
	found, total := ledger.Found{Answer: ledger.Unproven, Odds: map[string]float64{}}, 0.0
	var best []Voice
	for _, v := range voices {
		_, seen := found.Odds[v.Answer]
		if seen || v.Trouble != "" || v.denies || b.idle(v, voices) {
			continue
		}
		if found.Odds[v.Answer], total = v.Odds, total+v.Odds; v.Odds >= faint || len(best) == 0 {
			best = append(best, v)
		}
	}
	found.Odds[ledger.Unproven] = max(0, 1-total)
	for answer, odds := range found.Odds {
		if found.Odds[answer] = rounded(odds / max(1, total)); found.Odds[answer] == 0 {
			delete(found.Odds, answer)
		}
	}
	if found.Confidence = found.Odds[ledger.Unproven]; found.Confidence >= Sure {
		return found
	}
	for _, v := range best {
		found.Between = append(found.Between, v.Answer)
		found.Passages = withPassage(found.Passages, v)
	}
	top := best[0]
	if len(best) == 1 && top.uncued && top.Answer == b.presumed {
		return ledger.Found{Answer: ledger.Unproven, Odds: found.Odds, Confidence: rounded(found.Confidence + found.Odds[top.Answer])}
	}
	if top.Odds > found.Confidence {
		found.Answer, found.Confidence = top.Answer, found.Odds[top.Answer]
		found.Source, found.Quote, found.More = top.Source, top.Quote, top.More
	}
	switch {
	case !top.sure() || top.uncued && len(best) == 1:
		found.Doubt = "the evidence may show " + strings.Join(found.Between, " or ") + ", but not clearly"
		if found.Between = append(found.Between, ledger.Unproven); top.Odds < faint {
			found.Between = nil
		}
	case len(best) > 1:
		found.Doubt = "the evidence speaks for both " + strings.Join(found.Between, " and ")
	}
	return found
}

// idle reports a weak voice for what silence gives anyway. It changes nothing, unless a weaker exhibit would settle the finding otherwise.
func (b Brief) idle(v Voice, voices []Voice) bool {
	return v.Answer == b.presumed && !v.sure() &&
		(v.Odds < faint || !slices.ContainsFunc(voices, func(other Voice) bool { return other.sure() && other.Answer != v.Answer && other.rank > v.rank }))
}

// trouble puts in doubt a finding that a denial or a troubled passage leaves open.
func (b Brief) trouble(found *ledger.Found, voices []Voice) {
	rival := slices.ContainsFunc(voices, func(v Voice) bool { return v.sure() && v.Answer != found.Answer })
	for _, v := range voices {
		switch {
		case v.denies && v.Odds >= Sure && v.Answer == found.Answer && v.Source != found.Source && v.Answer != b.presumed && !rival:
			found.Doubt = fmt.Sprintf("%s speaks for %s, and %s against it", found.Source, v.Answer, v.Source)
			if v.Answer = ledger.Unproven; found.Between != nil {
				found.Between = appendNew(found.Between, ledger.Unproven)
			}
		case v.Trouble != "" && v.Odds >= faint:
			found.Unread, found.Doubt, found.Between = v.unread && found.Doubt == "", v.Trouble, nil
		default:
			continue
		}
		found.Passages, found.Odds, found.Confidence = withPassage(found.Passages, v), nil, 0
		if found.Between == nil {
			return
		}
	}
}

func withPassage(passages []ledger.Passage, v Voice) []ledger.Passage {
	if v.Quote == "" || slices.Contains(passages, v.Passage) {
		return passages
	}
	return append(passages, v.Passage)
}

// locate gives a finding's quote its page. What a model saw in a picture is only a leaning, and no debate can check it.
func (b Brief) locate(found *ledger.Found) {
	passages := slices.Concat(b.Ranks...)
	if !slices.ContainsFunc(passages, func(s evidence.Source) bool { return s.Page > 0 || s.Origin != "" }) {
		return
	}
	sources := evidence.NewSet(nil, passages)
	for i, passage := range found.Passages {
		cited := sources.Resolve(passage.Source, passage.Quote)
		found.Passages[i].Page, found.Passages[i].Seen = cited.Page, cited.Seen
	}
	if found.Source == "" {
		return
	}
	cited := sources.Resolve(found.Source, found.Quote)
	found.Page, found.Seen = cited.Page, cited.Seen
	if found.Doubt == "" && slices.ContainsFunc(found.Citations(), func(c ledger.Citation) bool { return c.Seen }) {
		found.Doubt, found.Between = "it rests on what a model saw in a picture", nil
	}
}
