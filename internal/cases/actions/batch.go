package actions

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/gavel/gavel/internal/cases/batch"
	"github.com/gavel/gavel/internal/cases/files"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// Limits on one batch.
const (
	MaxBatchBytes = 16 << 20
	MaxBatchCases = 10_000
	// maxUnpackedBytes bounds the cases of a workbook, which is compressed.
	maxUnpackedBytes = 2 * MaxBatchBytes
)

// Upload is a file of cases in any format that the commands read.
type Upload struct {
	Name, Encoding string
	// Playbook is for rows that name none.
	Playbook string
	Content  io.Reader
	// DryRun stores nothing. Preview, if set, is that of an earlier dry run, which must still hold.
	DryRun  bool
	Preview string
}

// Batch is what became of an upload.
type Batch struct {
	ID       string             `json:"id,omitempty" doc:"Names the batch, if it has a stored case. The same cases make the same batch."`
	Queued   int                `json:"queued"`
	Amended  int                `json:"amended,omitempty" doc:"Those of the queued that correct a blocked case."`
	Blocked  int                `json:"blocked,omitempty" doc:"In a dry run: those of the queued that the gate would block."`
	Existing int                `json:"existing" doc:"Rows that had been submitted before."`
	Rejected int                `json:"rejected"`
	Notices  []string           `json:"notices,omitempty" doc:"What was read in a way that you may not expect."`
	Rows     []BatchRow         `json:"rows" doc:"In the order of the input."`
	Columns  []batch.ReadColumn `json:"columns,omitempty" doc:"In a dry run: how the file was read."`
	Preview  string             `json:"preview,omitempty" doc:"In a dry run: send it with the same file, to store just what this shows."`
	// Refused counts the rows that a preview accepted, and the store then did not.
	Refused int `json:"-"`
}

// BatchRow is what became of one row.
type BatchRow struct {
	Line     int              `json:"line"`
	ID       string           `json:"id"`
	Playbook string           `json:"playbook,omitempty"`
	Status   ledger.Status    `json:"status"`
	Existing bool             `json:"existing"`
	Amended  bool             `json:"amended,omitempty" doc:"The row corrects a blocked case."`
	Forecast *client.Forecast `json:"forecast,omitempty" doc:"In a dry run: why the gate would block the case, and the facts that a model would first look for."`
	Reasons  []string         `json:"reasons,omitempty" doc:"Why the row was rejected."`
	Result   *ledger.Result   `json:"result,omitempty" doc:"Set when the request waited."`
}

// SubmitBatch stores each good row, and reports the others. A file that is past a limit, or cannot be read to its end, stores nothing.
func (c *Service) SubmitBatch(ctx context.Context, upload Upload) (Batch, error) {
	release, err := c.uploads.take()
	if err != nil {
		return Batch{}, err
	}
	defer release()
	a, err := c.admit(ctx, upload)
	if err != nil {
		return Batch{}, err
	}
	var shown Batch
	if upload.DryRun || upload.Preview != "" {
		switch shown, err = c.preview(ctx, a); {
		case err != nil || upload.DryRun:
			return shown, err
		case !shown.bearsOut(upload.Preview):
			return shown, ErrPreviewStale
		}
		// Someone who confirms and leaves must not be left with half of it.
		ctx = context.WithoutCancel(ctx)
	}
	report, err := c.run(ctx, a, a.opts)
	if err != nil {
		return Batch{}, err
	}
	report.Refused = report.Rejected - shown.Rejected
	report.ID, err = c.keep(ctx, report)
	return report, err
}

func (c *Service) admit(ctx context.Context, upload Upload) (a *admission, err error) {
	a = &admission{opts: batch.Options{Playbook: cmp.Or(upload.Playbook, c.opts.Playbook), Fallback: upload.Playbook == ""}}
	if a.books, err = c.Playbooks(ctx); err != nil {
		return nil, err
	}
	if a.rows, err = c.read(ctx, upload, a); err != nil || permitOf(ctx).unlimited() {
		return a, err
	}
	a.opts = batch.Options{}
	return a, c.placeRows(ctx, a.rows, upload.Playbook)
}

func (c *Service) run(ctx context.Context, a *admission, opts batch.Options) (Batch, error) {
	report := Batch{Notices: a.notices}
	each := func(yield func(files.Row, error) bool) {
		for _, row := range a.rows {
			if !yield(row, nil) {
				return
			}
		}
	}
	err := batch.Run(ctx, c.client.As(CallerOf(ctx).Name).Under(a.books...), each, opts, func(outcome batch.Outcome) error {
		a.reading.Note(outcome)
		report.add(a.rows[len(report.Rows)].Line, outcome)
		return nil
	})
	return report, err
}

// placeRows gives each row of a limited right its playbook, or its refusal.
func (c *Service) placeRows(ctx context.Context, rows []files.Row, fallback string) error {
	placed := map[string]string{}
	for i := range rows {
		row := &rows[i]
		named := cmp.Or(row.Case.Playbook, fallback)
		if placed[named] == "" {
			name, err := c.opening(ctx, named)
			if _, refused := errors.AsType[*Refusal](err); err != nil && !refused {
				return err
			}
			placed[named], row.Err = name, cmp.Or(row.Err, err)
		}
		row.Case.Playbook = cmp.Or(placed[named], named)
	}
	return nil
}

func (b *Batch) add(line int, outcome batch.Outcome) {
	receipt := outcome.Receipt
	row := BatchRow{Line: line, ID: receipt.ID, Playbook: receipt.Playbook, Status: receipt.Status, Existing: receipt.Existing, Amended: receipt.Amended, Forecast: receipt.Forecast}
	switch result := outcome.Result; {
	case result.Status == ledger.Rejected:
		row = BatchRow{Line: line, ID: result.ID, Playbook: result.Playbook, Status: result.Status, Reasons: result.Reasons}
		b.Rejected++
	case receipt.Existing:
		b.Existing++
	default:
		b.Queued++
	}
	if row.Amended {
		b.Amended++
	}
	if row.Forecast != nil && row.Forecast.Blocks != nil {
		b.Blocked++
	}
	b.Rows = append(b.Rows, row)
}

func (c *Service) read(ctx context.Context, upload Upload, a *admission) ([]files.Row, error) {
	if _, err := files.Encoding(cmp.Or(upload.Encoding, "utf-8")); err != nil {
		return nil, Invalid("encoding", "this encoding is unknown: use a name such as windows-1252, gbk, shift_jis or utf-16le")
	}
	if upload.Playbook != "" {
		if _, err := c.Playbook(ctx, upload.Playbook); err != nil {
			return nil, err
		}
	}
	content, err := io.ReadAll(io.LimitReader(upload.Content, MaxBatchBytes+1))
	if len(content) > MaxBatchBytes {
		return nil, ErrBatchTooLarge
	}
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "", "the upload was cut short")
	}
	notice := func(text string) { a.notices = append(a.notices, text) }
	opts := files.Options{Encoding: upload.Encoding, Notice: notice, Placed: a.reading.Place, Names: func(name string) (names files.Names) {
		// Submitting the row reports an unknown playbook.
		if book, err := c.Playbook(ctx, cmp.Or(name, upload.Playbook)); err == nil {
			names.Declared, names.Mentioned = book.Names()
		}
		return names
	}}
	var rows []files.Row
	unpacked := 0
	for row, err := range files.ReadUpload(cmp.Or(upload.Name, "the upload"), bytes.NewReader(content), opts) {
		if err != nil {
			return nil, Invalid("", err.Error())
		}
		encoded, _ := json.Marshal(row.Case) // It was read from text.
		if unpacked += len(encoded); len(rows) == MaxBatchCases || unpacked > maxUnpackedBytes {
			return nil, ErrBatchTooLarge
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		return nil, Invalid("", "there are no cases in the upload")
	}
	return rows, nil
}

// ErrBatchTooLarge states the limits on a batch.
var ErrBatchTooLarge = refuse(http.StatusRequestEntityTooLarge, "",
	"a batch takes up to %d cases and %d MiB (%d MiB once read as JSON): split it, or use `gavel submit`", MaxBatchCases, MaxBatchBytes>>20, maxUnpackedBytes>>20)

// Ref names the row's case.
func (r BatchRow) Ref() ledger.Ref {
	return ledger.Ref{Namespace: ledger.Live, Playbook: r.Playbook, ID: r.ID}
}
