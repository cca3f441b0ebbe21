package actions

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/cases/batch"
	"github.com/gavel/gavel/internal/cases/files"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// ErrPreviewStale comes with the Batch of a new dry run.
var ErrPreviewStale = refuse(http.StatusConflict, "",
	"nothing was stored, since the file, its playbook or the stored cases are not as they were in the preview: check the new one")

// admission is an upload that has been read, with the versions of the playbooks that all its rows get.
type admission struct {
	rows    []files.Row
	books   []*playbook.Playbook
	opts    batch.Options
	notices []string
	reading batch.Reading
}

// preview is run with nothing stored. It gives each row the playbook or the refusal that it has shown.
func (c *Service) preview(ctx context.Context, a *admission) (Batch, error) {
	opts := a.opts
	opts.DryRun = true
	report, err := c.run(ctx, a, opts)
	if err != nil {
		return Batch{}, err
	}
	report.Columns, report.Preview = a.reading.Columns(), a.token(report)
	for i, row := range report.Rows {
		if a.rows[i].Case.Playbook = row.Playbook; row.Status == ledger.Rejected {
			a.rows[i].Err = errors.New(strings.Join(row.Reasons, "; "))
		}
	}
	return report, nil
}

// token sums up a preview, so that any process can tell whether it still holds. Its first part covers what each row
// is and whether it is accepted, and its second which rows change a stored case.
func (a *admission) token(report Batch) string {
	rows, amending := sha256.New(), sha256.New()
	for i, row := range report.Rows {
		version := ""
		if at := slices.IndexFunc(a.books, func(book *playbook.Playbook) bool { return book.Name == row.Playbook }); at >= 0 {
			version = a.books[at].Version()
		}
		fingerprint, _ := a.rows[i].Case.Fingerprint() // It was read from text.
		_, _ = fmt.Fprintf(rows, "%q %s %s %t\n", row.ID, fingerprint, version, row.Status == ledger.Rejected)
		_, _ = fmt.Fprintln(amending, row.Amended)
	}
	return fmt.Sprintf("%.16x.%.8x", rows.Sum(nil), amending.Sum(nil))
}

// bearsOut reports whether a dry run would store nothing but what an earlier one showed.
// A confirmation that is sent again finds its amendments made.
func (b Batch) bearsOut(token string) bool {
	rows, _, _ := strings.Cut(token, ".")
	return b.Preview == token || b.Amended == 0 && strings.HasPrefix(b.Preview, rows+".")
}
