package actions

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// searching returns the part of the index that a filter may be put to, and the filter in full.
// A match tells a fact's value, masked or not, so facts are searched only in the cases whose hearing the caller may read.
func (c *Service) searching(ctx context.Context, filter index.Filter) (*index.Index, index.Filter, error) {
	if ledger.IsSideNamespace(filter.Namespace) {
		return nil, filter, Invalid("namespace", "audits and legal holds are no cases: see /v1/audit and /v1/legal-holds")
	}
	if filter.Cites != "" && !strings.Contains(filter.Cites, ":") {
		filter.Cites = "policy:" + filter.Cites
	}
	if p := permitOf(ctx); len(filter.Facts) > 0 && p.needed < auth.Reviewer {
		var err error
		if ctx, err = Admit(ctx, p.Caller, auth.Viewer); err != nil {
			return nil, filter, err
		}
	}
	x, err := c.Index(ctx)
	return x, filter, err
}

// Count is how many cases match.
func (c *Service) Count(ctx context.Context, filter index.Filter) (int, error) {
	x, filter, err := c.searching(ctx, filter)
	if err != nil {
		return 0, err
	}
	withheld, err := c.withheld(ctx)
	if err != nil {
		return 0, err
	}
	total, err := x.Count(ctx, filter)
	for _, ref := range withheld {
		if own := filter; err == nil && cmp.Or(own.ID, ref.ID) == ref.ID && cmp.Or(own.Playbook, ref.Playbook) == ref.Playbook {
			own.ID, own.Playbook = ref.ID, ref.Playbook
			var matches int
			matches, err = x.Count(ctx, own)
			total -= matches
		}
	}
	return total, err
}

// Pairs reads the values of a field that are each NAME=VALUE.
func Pairs(field string, pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		key, value, found := strings.Cut(pair, "=")
		if _, twice := values[key]; !found || key == "" || twice {
			return nil, Invalid(field, "write each as KEY=VALUE, and name a key once")
		}
		values[key] = value
	}
	return values, nil
}

// Export is results that are yet to be read, and sent as CSV.
type Export struct {
	service *Service
	name    string
	books   []*playbook.Playbook
	rows    iter.Seq2[index.Row, error]
	release func()
}

// Export has every case that matches, whatever the filter's limit.
func (c *Service) Export(ctx context.Context, filter index.Filter) (*Export, error) {
	x, filter, err := c.searching(ctx, filter)
	if err != nil {
		return nil, err
	}
	filter.Limit = 0
	return c.export(ctx, "cases", strings.Fields(filter.Playbook), x.List(ctx, filter))
}

// export gives a column to each output of the named playbooks or, with no names, of all.
func (c *Service) export(ctx context.Context, name string, playbooks []string, rows iter.Seq2[index.Row, error]) (*Export, error) {
	books, err := c.Playbooks(ctx)
	if err != nil {
		return nil, err
	}
	books = slices.DeleteFunc(books, func(book *playbook.Playbook) bool {
		return len(playbooks) > 0 && !slices.Contains(playbooks, book.Name)
	})
	// A file that lacked one case would give a wrong sum.
	if withheld, err := c.withheld(ctx); err != nil {
		return nil, err
	} else if slices.ContainsFunc(withheld, func(ref ledger.Ref) bool { return len(playbooks) == 0 || slices.Contains(playbooks, ref.Playbook) }) {
		return nil, errUnblinds("a download could")
	}
	release, err := c.exports.take()
	return &Export{c, name, books, rows, release}, err
}

// Send must be called once. A fault part-way breaks the connection, so that half a file is never taken for the whole.
func (e *Export) Send(ctx context.Context, w http.ResponseWriter) {
	defer e.release()
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", "attachment; filename="+e.name+".csv")
	if err := e.write(ctx, render.NewCSV(w, e.books)); err != nil {
		if ctx.Err() == nil {
			e.service.opts.Log.Warn().Err(err).Msg("an export was cut short")
		}
		panic(http.ErrAbortHandler)
	}
}

func (e *Export) write(ctx context.Context, table *render.CSV) error {
	for row, err := range e.rows {
		if err != nil {
			return err
		}
		ref := Listed{Row: row}.Ref()
		result, err := e.service.client.In(ref.Namespace).Get(ctx, ref.Playbook, ref.ID)
		if errors.Is(err, client.ErrNotFound) || result.Status == ledger.Erased {
			continue // It has gone since it was listed.
		}
		if err == nil {
			err = table.Write(result)
		}
		if err != nil {
			return err
		}
	}
	return table.Begin()
}
