package protocol

import (
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// An exhibit that nobody has read might say anything, so only a person releases a verdict on its case.

func (s *state) hasPictures(c ledger.Case) bool {
	return slices.ContainsFunc(c.Evidence, ledger.Evidence.IsFile) && caseview.Of(s.book, c, *s.Ledger).Pictures() != nil
}

// look comes before all else, since facts may be extracted from what is seen.
func (s *state) look() {
	s.Pending, s.Extracts = nil, nil
	s.ask(ledger.Prefilter, ledger.StepLook)
}

func (s *state) lookAgainAtPictures() {
	s.Sights = slices.DeleteFunc(slices.Clone(s.Sights), func(sight ledger.Sight) bool { return sight.Text == "" })
	s.Gate, s.Risk, s.Route, s.Verdict = nil, nil, "", nil
	s.Inquiry, s.Hearing = ledger.Inquiry{Findings: s.Findings}, ledger.Hearing{}
	s.look()
}

// lacksExhibit is false for a diff's binary files, since the rest of the change is still worth a review.
func (s *state) lacksExhibit() bool {
	return slices.ContainsFunc(s.Gate.Unread, func(u ledger.Unread) bool { return u.Cause != ledger.BinaryChange })
}

// needsEyes reports whether the case goes from the gate straight to a person. Rules go on, to find the questions that matter.
// A fact that is to be extracted is not missing while it may stand in what nobody has read.
func (s *state) needsEyes() bool {
	switch {
	case !s.lacksExhibit():
		return false
	case len(s.Gate.Problems) == 0:
		return s.book.Protocol != playbook.ByRules
	}
	return !slices.ContainsFunc(s.Gate.Problems, func(problem ledger.Problem) bool {
		return !slices.ContainsFunc(problem.Fields, func(path string) bool { return slices.Contains(s.book.Extract.Fields, path) })
	})
}

var unreadBecause = map[ledger.UnreadCause]string{
	ledger.Unseen:       "it is a photo or a scan, and no model that can see has been shown it",
	ledger.Illegible:    "a model could not make it out",
	ledger.Masked:       "it is a photo or a scan, in which the playbook's masked facts cannot be hidden from a model",
	ledger.OtherFormat:  "Gavel does not read its format, or it has a chart or a picture that cannot be taken out of it",
	ledger.BinaryChange: "a diff does not show a binary file. Review it, or leave it out, as in git diff -- . ':!*.png'",
}

// unverified says what a reviewer must look up in the originals.
func (s *state) unverified() (reasons []reason) {
	if s.Gate == nil {
		return nil
	}
	const mostNamed = 20
	for _, unread := range s.Gate.Unread[:min(len(s.Gate.Unread), mostNamed)] {
		reasons = append(reasons, because(ledger.ReasonUnreadEvidence, "nobody has read %s: %s", unread, unreadBecause[unread.Cause]))
	}
	for _, extract := range s.Extracts {
		if extract.Citation.Seen {
			reasons = append(reasons, because(ledger.ReasonSeen, "%s was taken from what a model saw in %s: compare it with the original", extract.Field, extract.Citation.Source))
		}
	}
	for _, field := range s.Gate.Defaulted {
		if len(s.Gate.Seen) > 0 && slices.Contains(s.book.Extract.Fields, field) {
			reasons = append(reasons, because(ledger.ReasonSeen, "%s has its default, but a model's account of a picture may have left it out: look at the original", field))
		}
	}
	// The author of a rule has seen the policy's pictures, and a model has not.
	if s.Verdict == nil || s.Route == playbook.ByRules {
		return reasons
	}
	for _, cited := range s.Verdict.Citations {
		pictured := func(c evidence.Source) bool {
			return c.ID == cited.Source && strings.HasSuffix(c.Text, evidence.PictureNote)
		}
		if strings.HasPrefix(cited.Source, "policy:") && slices.ContainsFunc(s.book.Corpus().Citable(), pictured) {
			reasons = appendNew(reasons, because(ledger.ReasonUnreadEvidence, "nobody has read the picture in %s, which the verdict cites", cited.Source))
		}
	}
	return reasons
}

func (s *state) flagSights() {
	if s.Gate == nil || s.Parent != nil {
		return
	}
	for _, id := range s.Gate.Seen {
		s.Flags = appendNew(slices.Clip(s.Flags), "a model read evidence:"+id+" from a picture, which code cannot check")
	}
}

func isUnread(sources *evidence.Set, id string) bool {
	source, _ := sources.Find(id)
	return source.Origin == evidence.Unread
}
