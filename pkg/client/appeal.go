package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

// Appeal has a case's verdict in force heard again, under the playbook version that gave it, and returns the case that does so.
// The id is that of any case in the chain. The same appeal again returns the same case, and stores nothing.
// While another successor is open, and for the loser of two at once, the error is an ErrWrongStatus.
func (c *Client) Appeal(ctx context.Context, playbook, id string, appeal ledger.Appeal) (ledger.Result, error) {
	request := fingerprint(ledger.StepAppeal, appeal.Act, append([]ledger.Evidence{}, appeal.Evidence...))
	if err := refuseUnsent(appeal.Evidence, nil); err != nil {
		return ledger.Result{}, err
	}
	return withRead(ctx, appeal.Evidence, func(read []ledger.Evidence) (ledger.Result, error) {
		appeal.Evidence = read
		return c.supersede(ctx, playbook, id, appeal.Against, request, func(f protocol.Forerunner, id string) (ledger.Record, error) {
			return protocol.Appeal(f, id, request, appeal, c.bus.Now())
		})
	})
}

// Correct replaces a case's verdict in force with a person's, and returns the case that holds it. That is decided
// at once, unless it needs another person's approval. Ids, repeats and rivals are as for Appeal.
func (c *Client) Correct(ctx context.Context, playbook, id string, correction ledger.Correction) (ledger.Result, error) {
	outputs := map[string]string{}
	for name, value := range correction.Outputs {
		outputs[name] = caseview.Written(value)
	}
	request := fingerprint(ledger.StepCorrect, correction.Act, strings.ToLower(correction.Outcome), outputs, correction.Decision, append([]ledger.Citation{}, correction.Citations...))
	return c.supersede(ctx, playbook, id, correction.Against, request, func(f protocol.Forerunner, id string) (ledger.Record, error) {
		return protocol.Correct(f, id, request, correction, c.bus.Now())
	})
}

func fingerprint(step ledger.Step, act ledger.Act, content ...any) string {
	encoded, _ := json.Marshal([]any{step, ledger.Person(act.By), strings.TrimSpace(act.Reason), content}) // It holds only text.
	return ledger.Hash(encoded)
}

// supersede stores what open makes of the verdict in force, unless the chain has the request already.
func (c *Client) supersede(ctx context.Context, playbook, id, against, request string, open func(protocol.Forerunner, string) (ledger.Record, error)) (ledger.Result, error) {
	return persist(ctx, func() (ledger.Result, error) {
		head, err := c.head(ctx, playbook, id)
		if err != nil {
			return ledger.Result{}, err
		}
		cases, err := c.chainOf(ctx, head)
		if err != nil {
			return ledger.Result{}, err
		}
		last := cases[len(cases)-1]
		if err := c.checkGuard(ctx, playbook, last.ID, last.Record); err != nil {
			return ledger.Result{}, err
		}
		if i := slices.IndexFunc(cases, func(e bus.Entry) bool {
			return e.Ledger.Succession != nil && e.Ledger.Succession.Request == request && (against == "" || e.Ledger.Supersedes == against)
		}); i >= 0 {
			return c.current(ctx, cases[i], cases[i].ID)
		}
		if err := supersedable(last, id, against); err != nil {
			return ledger.Result{}, err
		}
		// Whoever loses a race has not seen the winner's verdict, and so must not go on to replace that.
		against = last.ID
		f, err := c.forerunner(ctx, last)
		if err != nil {
			return ledger.Result{}, err
		}
		earlier, err := c.hearingsOf(ctx, playbook, firstID(last, last.ID))
		if err != nil {
			return ledger.Result{}, err
		}
		// Rivals take the same id, so that one who was killed half-way keeps nobody waiting.
		newID := ledger.HearingID(firstID(last, last.ID), len(earlier)+2)
		first, err := open(f, newID)
		if err != nil {
			return ledger.Result{}, unlessWrongStatus(err)
		}
		// After a conflict the next attempt finds what won, which may be this.
		if err := c.bus.OpenSuccessor(ctx, first); errors.Is(err, bus.ErrSuperseded) {
			return ledger.Result{}, bus.ErrConflict
		} else if err != nil {
			return ledger.Result{}, unlessTooLarge(err)
		}
		// The guard is not asked, since the act stands even if it has taken the case from the caller's team.
		stored, err := c.bus.Head(ctx, first.Key())
		if err != nil {
			return ledger.Result{}, err
		}
		return c.current(ctx, stored, newID)
	})
}

func unlessWrongStatus(err error) error {
	if err == nil || errors.Is(err, ErrWrongStatus) {
		return err
	}
	return rejection{err}
}

// wrongStatus is an ErrWrongStatus that reads as its cause alone.
type wrongStatus string

func (w wrongStatus) Error() string { return string(w) }
func (w wrongStatus) Unwrap() error { return ErrWrongStatus }

// supersedable refuses the last case of a chain unless it holds the verdict that is meant.
func supersedable(last bus.Entry, id, against string) error {
	var cause string
	switch l := last.Ledger; {
	case l.Parent != nil:
		cause = "a child case has no verdict of its own to replace: name its parent"
	case l.Status == ledger.Erased:
		cause = "the case, or the last verdict on it, has been erased"
	case l.Status != ledger.Decided && l.Supersedes != "":
		cause = fmt.Sprintf("%s is still open (%s): review it, amend it or cancel it first", successorName(last.Record), l.Status)
	case l.Status != ledger.Decided:
		cause = fmt.Sprintf("the case is %s: only a verdict can be appealed or corrected", l.Status)
	case against != "" && against != last.ID:
		cause = fmt.Sprintf("the verdict in force on %s is not that of %s, but that of %s: read it first", id, against, successorName(last.Record))
	default:
		return nil
	}
	return wrongStatus(cause)
}

func successorName(head ledger.Record) string {
	switch s := head.Ledger.Succession; {
	case s != nil && s.Appeal != nil:
		return s.Appeal.By + "'s appeal " + head.ID
	case s != nil && s.Correction != nil:
		return s.Correction.By + "'s correction " + head.ID
	}
	return head.ID
}

// hearingsOf returns the heads under the ids that a chain's appeals and corrections take, cancelled and erased ones too.
func (c *Client) hearingsOf(ctx context.Context, playbook, first string) (heads []bus.Entry, _ error) {
	for {
		head, err := c.bus.Head(ctx, c.key(playbook, ledger.HearingID(first, len(heads)+2)))
		if err != nil {
			return heads, unless(err, bus.ErrNotFound)
		}
		heads = append(heads, head)
	}
}

func firstID(head bus.Entry, id string) string {
	return cmp.Or(head.Ledger.Succession, &ledger.Succession{First: id}).First
}

func (c *Client) forerunner(ctx context.Context, head bus.Entry) (f protocol.Forerunner, err error) {
	if err := c.refuseCondemned(ctx, head); err != nil {
		return f, err
	}
	history, err := c.bus.History(ctx, head)
	if err != nil {
		return f, err
	}
	for _, entry := range history {
		f.Records = append(f.Records, entry.Record)
	}
	if f.Book, err = c.playbooks.Version(ctx, head.PlaybookVersion); err != nil {
		return f, err
	}
	f.Reviews, err = c.reviewsBelow(ctx, head)
	return f, err
}
