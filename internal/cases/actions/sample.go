package actions

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/gavel/gavel/internal/cases/sampling"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

func (c *Service) samples(ctx context.Context) (sampling.Reader, error) {
	x, err := c.Index(ctx)
	return sampling.Reader{Index: x, Client: c.client, Playbooks: c.playbooks}, err
}

// namedOrAll returns the playbook of a name or, without one, all of the caller's.
func (c *Service) namedOrAll(ctx context.Context, name string) ([]*playbook.Playbook, error) {
	if name == "" {
		return c.Playbooks(ctx)
	}
	book, err := c.Playbook(ctx, name)
	return []*playbook.Playbook{book}, err
}

// ErrorRates reports on the audits of the caller's cases. An empty playbook means all.
func (c *Service) ErrorRates(ctx context.Context, playbook string) ([]sampling.ErrorRate, error) {
	books, err := c.namedOrAll(ctx, playbook)
	if err != nil {
		return nil, err
	}
	if len(books) == 0 {
		return []sampling.ErrorRate{}, nil
	}
	samples, err := c.samples(ctx)
	if err != nil {
		return nil, err
	}
	return samples.ErrorRates(ctx, books)
}

// Labels yields the caller's audited cases, labelled with their auditors' answers.
func (c *Service) Labels(ctx context.Context, playbook string, yield func(ledger.Case) error) error {
	if _, err := c.namedOrAll(ctx, playbook); err != nil {
		return err
	}
	samples, err := c.samples(ctx)
	if err != nil {
		return err
	}
	return samples.Labels(ctx, playbook, yield)
}

// NextSample gives an auditor the oldest of their samples that no other has. It is nil if there is none.
func (c *Service) NextSample(ctx context.Context, playbook, by string) (*client.Sample, error) {
	if _, err := c.namedOrAll(ctx, playbook); err != nil {
		return nil, err
	}
	sample, err := c.client.NextSample(ctx, playbook, by)
	if errors.Is(err, client.ErrNoSample) {
		return nil, nil
	}
	return &sample, err
}

// withheld returns the cases that would tell the caller the verdict on a sample which they have taken.
// Totals and events are never short of those, since someone may pay by them.
func (c *Service) withheld(ctx context.Context) ([]ledger.Ref, error) {
	if name := CallerOf(ctx).Name; name != "" {
		return c.client.Auditing(ctx, name)
	}
	return nil, nil
}

// among is true of a case's children and copies too.
func among(cases []ledger.Ref, ref ledger.Ref) bool {
	return slices.Contains(cases, ref.In(ledger.Live))
}

func errUnblinds(what string) error {
	return refuse(http.StatusConflict, "", "%s show the verdict on the audit sample that you have taken: answer that first", what)
}

// LocateSample is Locate for a sample.
func (c *Service) LocateSample(ctx context.Context, playbook, id string) (ledger.Ref, error) {
	ref, err := c.locate(ctx, ledger.Ref{Namespace: ledger.Samples, Playbook: playbook, ID: id})
	if err == nil {
		_, err = c.Head(ctx, ref)
	}
	if errors.Is(err, client.ErrNotFound) {
		err = refuse(http.StatusNotFound, "", "there is no such sample")
	}
	return ref, err
}

// TakenSample returns again a sample that an auditor has been given.
func (c *Service) TakenSample(ctx context.Context, ref ledger.Ref, by string) (client.Sample, error) {
	return c.client.TakenSample(ctx, ref.Playbook, ref.ID, by)
}

// SampleFile returns the original of an exhibit in a sample that an auditor has been given.
func (c *Service) SampleFile(ctx context.Context, ref ledger.Ref, by, exhibitID string) (Download, error) {
	return original(c.client.SampleFile(ctx, ref.Playbook, ref.ID, by, exhibitID))
}

// AnswerSample stores an auditor's answer, and sets it against what was released.
func (c *Service) AnswerSample(ctx context.Context, ref ledger.Ref, answer ledger.SampleAnswer) (ledger.Comparison, error) {
	return c.client.AnswerSample(ctx, ref.Playbook, ref.ID, answer)
}

// ResumeRoute lets a paused route release verdicts again. An empty version means the playbook's active one.
func (c *Service) ResumeRoute(ctx context.Context, playbook, version, route string, act ledger.Act) (ledger.RouteState, error) {
	book, err := c.Playbook(ctx, playbook)
	if err != nil {
		return ledger.RouteState{}, err
	}
	if !permitOf(ctx).whole(book.Name) {
		return ledger.RouteState{}, errTeamsOnly("resume a route")
	}
	return c.client.ResumeRoute(ctx, book.Name, cmp.Or(version, book.Version()), route, act)
}
