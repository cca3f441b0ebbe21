package gavel

import (
	"cmp"
	"context"
	"errors"

	"github.com/gavel/gavel/internal/cases/erasure"
	"github.com/gavel/gavel/internal/cases/sampling"
	"github.com/gavel/gavel/internal/store/index"
)

type (
	// ErrorRate is what the audit says of one playbook version.
	ErrorRate = sampling.ErrorRate
	// LegalHold is a hold that is in place.
	LegalHold = erasure.Held
)

// indexDir is empty on an outside server, which gives an index that lasts only while it is open.
func (g *Gavel) indexDir() string {
	if g.dir == nil {
		return ""
	}
	return cmp.Or(g.opts.Data, DefaultData)
}

func (g *Gavel) withSamples(ctx context.Context, work func(sampling.Reader) error) (err error) {
	x, err := index.Open(ctx, g.indexDir(), g.bus)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, x.Close()) }()
	if err := x.Sync(ctx); err != nil {
		return err
	}
	return work(sampling.Reader{Index: x, Client: g.Client, Playbooks: g.playbooks})
}

// ErrorRates says how often the released verdicts of each audited playbook version are wrong.
func (g *Gavel) ErrorRates(ctx context.Context) (rates []ErrorRate, err error) {
	books, err := g.playbooks.AllActive(ctx)
	if err != nil {
		return nil, err
	}
	err = g.withSamples(ctx, func(samples sampling.Reader) error {
		rates, err = samples.ErrorRates(ctx, books)
		return err
	})
	return rates, err
}

// Labels yields each audited case of a playbook, with its auditor's answer as what is expected.
func (g *Gavel) Labels(ctx context.Context, playbook string, yield func(Case) error) error {
	return g.withSamples(ctx, func(samples sampling.Reader) error { return samples.Labels(ctx, playbook, yield) })
}

// LegalHolds lists the holds that are in place, oldest first.
func (g *Gavel) LegalHolds(ctx context.Context) (holds []LegalHold, err error) {
	err = g.withSamples(ctx, func(samples sampling.Reader) error {
		holds, err = erasure.LegalHolds(ctx, g.Client, samples.Index, "")
		return err
	})
	return holds, err
}
