package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/childcases"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

// ErrNoSample means that every sample has been answered, or is with another auditor.
var ErrNoSample = errors.New("no sample is waiting")

// Sample is a case as an auditor is given it. Nothing in it comes from the verdict, or names the case.
type Sample struct {
	ID       string    `json:"sample"`
	Playbook string    `json:"playbook"`
	Until    time.Time `json:"until" doc:"When another auditor may be given it."`
	AsOf     time.Time `json:"as_of" doc:"The time that the case takes as today."`
	Question string    `json:"question"`
	// Guidance is the playbook's goal, constraints and criteria.
	Guidance []string              `json:"guidance,omitempty"`
	Outcomes []string              `json:"outcomes,omitempty"`
	Meanings map[string]string     `json:"meanings,omitempty"`
	Outputs  map[string]gate.Field `json:"outputs,omitempty" doc:"What to give beside the outcome."`
	Sources  []Source              `json:"sources" doc:"The facts, the evidence, the tags and what tools returned, masked as for a reviewer."`
	Files    []string              `json:"files,omitempty" doc:"The exhibits whose originals the auditor can fetch."`
	Policy   []Source              `json:"policy,omitempty" doc:"Every clause, whether it was cited or not."`

	caseID string
}

// Source is a text of a sample.
type Source struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// NextSample gives an auditor the oldest sample that no other has, from one playbook or, if that is empty, from all.
// They get the same one until they answer it.
func (c *Client) NextSample(ctx context.Context, playbook, by string) (Sample, error) {
	if err := ledger.CheckPerson(by); err != nil {
		return Sample{}, rejection{err}
	}
	var taken bus.Entry
	err := c.bus.EachSample(ctx, playbook, func(waiting bus.WaitingSample) (bool, error) {
		err := c.In(ledger.Samples).checkGuard(ctx, waiting.Playbook, waiting.ID, ledger.Record{Ledger: ledger.Ledger{Team: waiting.Team}})
		if err != nil {
			return false, unless(err, ErrNotFound)
		}
		head, err := c.actAside(ctx, waiting.Ref, func(head bus.Entry) (ledger.Record, error) {
			return protocol.TakeSample(head.Record, by, c.bus.Now())
		})
		switch {
		case err == nil:
			taken = head
			return true, nil
		case head.Ledger.Status.Final():
			return false, c.bus.DropSample(ctx, waiting.Ref)
		}
		return false, unless(err, ErrWrongStatus)
	})
	switch {
	case err != nil:
		return Sample{}, err
	case taken.Seq == 0:
		return Sample{}, ErrNoSample
	}
	return persist(ctx, func() (Sample, error) {
		if err := c.noteAuditing(ctx, by, taken.Key, true); err != nil {
			return Sample{}, err
		}
		return c.blind(ctx, taken)
	})
}

// auditingMeter lists the keys of the samples that a person has taken. It only says where to look.
func auditingMeter(by string) string { return "v1 audited by " + ledger.Person(by) }

func (c *Client) noteAuditing(ctx context.Context, by, key string, taken bool) error {
	const mostRemembered = 20
	return c.bus.UpdateMeter(ctx, auditingMeter(by), func(old []byte) ([]byte, error) {
		keys := slices.DeleteFunc(strings.Fields(string(old)), func(other string) bool { return other == key })
		if taken {
			keys = append(keys, key)
		}
		return []byte(strings.Join(keys[max(0, len(keys)-mostRemembered):], " ")), nil
	})
}

// Auditing returns the cases that would show an auditor the verdict on a sample which they have yet to answer.
// It is for a server that keeps those from them.
func (c *Client) Auditing(ctx context.Context, by string) ([]ledger.Ref, error) {
	return persist(ctx, func() (cases []ledger.Ref, _ error) {
		keys, err := c.bus.Meter(ctx, auditingMeter(by))
		for key := range strings.FieldsSeq(string(keys)) {
			sample, err := c.bus.Head(ctx, key)
			if err != nil && !errors.Is(err, bus.ErrNotFound) {
				return nil, err
			} else if err != nil || protocol.CheckAuditor(sample.Record, by) != nil {
				continue
			}
			verdict, err := c.bus.Head(ctx, sample.Ledger.Sample.Of)
			if err != nil {
				return nil, err
			}
			chain, unread := c.chainOf(ctx, verdict)
			hearings, err := c.hearingsOf(ctx, verdict.Playbook, firstID(verdict, verdict.ID))
			if err = cmp.Or(unread, err); err != nil {
				return nil, err
			}
			for _, member := range slices.Concat(chain, hearings) {
				if member.ID != "" && !slices.Contains(cases, member.Ref) {
					cases = append(cases, member.Ref)
				}
			}
		}
		return cases, err
	})
}

func unless(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}

// TakenSample returns again a sample that NextSample has given to an auditor.
func (c *Client) TakenSample(ctx context.Context, playbook, id, by string) (Sample, error) {
	return persist(ctx, func() (Sample, error) {
		head, err := c.In(ledger.Samples).head(ctx, playbook, id)
		if err == nil {
			err = asRejection(protocol.CheckAuditor(head.Record, by))
		}
		if err != nil {
			return Sample{}, err
		}
		return c.blind(ctx, head)
	})
}

// SampleFile is File for one of the Files of a sample that an auditor has been given.
func (c *Client) SampleFile(ctx context.Context, playbook, id, by, exhibitID string) (ledger.Evidence, []byte, error) {
	sample, err := c.TakenSample(ctx, playbook, id, by)
	if err != nil {
		return ledger.Evidence{}, nil, err
	}
	if !slices.Contains(sample.Files, exhibitID) {
		return ledger.Evidence{}, nil, ErrNoFile
	}
	// The sample has passed the guard, and stays with its team when its case moves.
	return c.Guarded(nil).In(ledger.Live).File(ctx, playbook, sample.caseID, exhibitID)
}

// sampled returns the head of the case that a sample is of.
func (c *Client) sampled(ctx context.Context, sample bus.Entry) (bus.Entry, ledger.Case, error) {
	verdict, err := c.bus.Head(ctx, sample.Ledger.Sample.Of)
	switch {
	case err != nil:
		return verdict, ledger.Case{}, err
	case verdict.Ledger.Status == ledger.Erased:
		return verdict, ledger.Case{}, ErrNotFound
	case verdict.Hash != sample.Ledger.Sample.Hash:
		return verdict, ledger.Case{}, bus.ErrBehind
	}
	body, err := c.bus.Body(ctx, verdict)
	return verdict, body, err
}

func (c *Client) blind(ctx context.Context, head bus.Entry) (Sample, error) {
	verdict, body, err := c.sampled(ctx, head)
	if err != nil {
		return Sample{}, err
	}
	book, err := c.playbooks.Version(ctx, head.PlaybookVersion)
	if err != nil {
		return Sample{}, err
	}
	lookups, err := c.lookups(ctx, verdict)
	view := caseview.Blind(book, body, verdict.Ledger)
	sample := Sample{
		ID: head.ID, Playbook: head.Playbook, Until: head.Ledger.Sample.Until, AsOf: verdict.Ledger.AsOf(), Question: view.Question(),
		Guidance: slices.DeleteFunc(slices.Concat([]string{book.Goal}, book.Constraints, book.Criteria), func(text string) bool { return text == "" }),
		Outcomes: book.OutcomesFor(body), Meanings: book.Meanings, Outputs: book.Comparable(), Files: view.Files(), caseID: verdict.ID,
	}
	for _, source := range view.Own() {
		sample.Sources = append(sample.Sources, Source{ID: source.ID, Text: source.Text})
	}
	if len(body.Tags) > 0 {
		sample.Sources = append(sample.Sources, Source{ID: "tags", Text: strings.Join(body.Tags, ", ")}) // A rule may turn on them.
	}
	for i, text := range lookups {
		sample.Sources = append(sample.Sources, Source{ID: fmt.Sprintf("tool:%d", i+1), Text: text})
	}
	for _, clause := range book.Corpus().Clauses() {
		sample.Policy = append(sample.Policy, Source{ID: clause.ID, Text: clause.Text})
	}
	return sample, err
}

// lookups returns what tools told a case and its children. An auditor needs all the evidence that Gavel had.
func (c *Client) lookups(ctx context.Context, head bus.Entry) (texts []string, err error) {
	for _, source := range caseview.Lookups(head.Ledger) {
		texts = append(texts, source.Text)
	}
	for _, child := range head.Ledger.Children {
		if child.Hash == "" {
			continue // It was never opened.
		}
		below, err := c.bus.Head(ctx, head.In(child.Namespace).Key())
		if err != nil {
			return nil, err
		}
		more, err := c.lookups(ctx, below)
		if err != nil {
			return nil, err
		}
		texts = append(texts, more...)
	}
	slices.Sort(texts)
	return slices.Compact(texts), nil
}

// AnswerSample stores an auditor's answer, which is final. Only then does it tell what was released.
func (c *Client) AnswerSample(ctx context.Context, playbook, id string, answer ledger.SampleAnswer) (ledger.Comparison, error) {
	ref := ledger.Ref{Namespace: ledger.Samples, Playbook: playbook, ID: id}
	entry, err := c.actAside(ctx, ref, func(head bus.Entry) (ledger.Record, error) {
		if err := protocol.CheckAuditor(head.Record, answer.By); err != nil {
			return ledger.Record{}, asRejection(err)
		}
		verdict, body, err := c.sampled(ctx, head)
		if err != nil {
			return ledger.Record{}, err
		}
		book, err := c.playbooks.Version(ctx, head.PlaybookVersion)
		if err != nil {
			return ledger.Record{}, err
		}
		comparison := ledger.Comparison{Answer: answer, Released: protocol.ReleasedIn(book, verdict.Record)}
		if route, err := c.bus.Head(ctx, ledger.RouteRef(playbook, head.PlaybookVersion, verdict.Ledger.Route).Key()); err == nil {
			comparison.CountFrom = route.N + 1
		} else if !errors.Is(err, bus.ErrNotFound) {
			return ledger.Record{}, err
		}
		record, err := protocol.AnswerSample(book, head.Record, body.Outcomes, comparison, c.bus.Now())
		return record, asRejection(err)
	})
	if err != nil {
		return ledger.Comparison{}, err
	}
	// The outbox counts the answer too, and the next auditor drops it from the queue.
	_ = childcases.Effects{Bus: c.bus, Playbooks: c.playbooks}.Follow(ctx, entry)
	_ = c.bus.DropSample(ctx, ref)
	_ = c.noteAuditing(ctx, answer.By, ref.Key(), false)
	return *entry.Ledger.Sample.Comparison, nil
}

// Route says whether a route of a playbook version is paused, and where its test stands. Before its first count it is ErrNotFound.
func (c *Client) Route(ctx context.Context, playbook, version, route string) (ledger.RouteState, error) {
	return persist(ctx, func() (ledger.RouteState, error) {
		head, err := c.In(ledger.Routes).head(ctx, playbook, ledger.RouteRef(playbook, version, route).ID)
		if err != nil {
			return ledger.RouteState{}, err
		}
		return head.RouteState(), nil
	})
}

// ResumeRoute lets a paused route release verdicts again, and starts its test afresh. The cases that it has held stay held.
func (c *Client) ResumeRoute(ctx context.Context, playbook, version, route string, act ledger.Act) (ledger.RouteState, error) {
	entry, err := c.actAside(ctx, ledger.RouteRef(playbook, version, route), func(head bus.Entry) (ledger.Record, error) {
		record, err := protocol.ResumeRoute(head.Record, act, c.bus.Now())
		return record, asRejection(err)
	})
	if errors.Is(err, ErrNotFound) {
		err = rejection{ledger.Invalid("route", "version %.12s of %s has no paused route %.50q", version, playbook, route)}
	}
	if err != nil {
		return ledger.RouteState{}, err
	}
	return entry.RouteState(), nil
}
