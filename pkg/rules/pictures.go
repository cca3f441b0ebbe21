package rules

import (
	"slices"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
)

// unread names an exhibit that counts for the finding and that nobody has read, if there is one. It might say anything.
func (b Brief) unread() string {
	for _, rank := range b.Ranks {
		if i := slices.IndexFunc(rank, func(s evidence.Source) bool { return s.Origin == evidence.Unread }); i >= 0 {
			return words.WholeID(rank[i].ID)
		}
	}
	return ""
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
