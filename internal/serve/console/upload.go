package console

import (
	"bytes"
	"cmp"
	"compress/flate"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	// shownRows bounds the report of an upload.
	shownRows = 200
	// packedField holds the file in a preview's form. The browser keeps it meanwhile, so that the
	// store holds nothing of it, and any process can take the confirmation.
	packedField = "packed"
	// maxUploadBytes allows for a file that does not compress, in base 64.
	maxUploadBytes = actions.MaxBatchBytes/3*4 + 128<<10
)

// preview is the page between choosing a file and storing it.
type preview struct {
	actions.Upload
	// Batch is nil if the file could not be read.
	Batch  *actions.Batch
	Packed string
}

// packer keeps a copy of what is read through it.
type packer struct {
	io.Reader
	copy  bytes.Buffer
	whole bool
}

func (p *packer) Read(into []byte) (int, error) {
	n, err := p.Reader.Read(into)
	p.copy.Write(into[:n])
	p.whole = errors.Is(err, io.EOF)
	return n, err
}

func (p *packer) packed() string {
	var out bytes.Buffer
	w, _ := flate.NewWriter(&out, flate.BestSpeed) // The level is valid.
	_, _ = w.Write(p.copy.Bytes())                 // A buffer takes all.
	_ = w.Close()
	return base64.RawURLEncoding.EncodeToString(out.Bytes())
}

func (s *Console) upload(v *visit) error {
	upload, err := v.file()
	content := &packer{Reader: upload.Content}
	var report actions.Batch
	if upload.Content = content; err == nil {
		report, err = s.actions.SubmitBatch(v.Context(), upload)
	}
	if !content.whole {
		page, failure := s.submission(v)
		if failure != nil {
			return failure
		}
		return s.showSubmission(v, page, err)
	}
	if report.ID != "" && report.Refused == 0 {
		return v.goTo(batchAddress(report.ID))
	}
	page := preview{Upload: upload, Packed: content.packed()}
	if err == nil || errors.Is(err, actions.ErrPreviewStale) {
		page.Batch = &report
	}
	if err != nil {
		v.Refusal = s.actions.Explain(err)
	}
	return s.show(v, "preview.html", page)
}

// file reads the form as far as its file, which the page puts last. Nothing is written to disk.
// It is a dry run unless the form confirms a preview.
func (v *visit) file() (actions.Upload, error) {
	upload := actions.Upload{Playbook: v.Query("playbook"), DryRun: true}
	if v.ContentLength > maxUploadBytes {
		return upload, actions.ErrBatchTooLarge
	}
	v.Body = http.MaxBytesReader(v.w, v.Body, maxUploadBytes)
	parts, err := v.MultipartReader()
	for err == nil {
		part, failure := parts.NextPart()
		switch {
		case failure != nil:
			return upload, errNoFile
		case part.FileName() != "":
			upload.Name, upload.Content = words.Clip(part.FileName(), 300), part
			return upload, nil
		case part.FormName() == packedField:
			upload.Content = flate.NewReader(base64.NewDecoder(base64.RawURLEncoding, part))
			return upload, nil
		}
		var value []byte
		switch value, err = io.ReadAll(io.LimitReader(part, 2<<10)); part.FormName() {
		case "encoding":
			upload.Encoding = string(value)
		case "name":
			upload.Name = string(value)
		case "preview":
			upload.Preview, upload.DryRun = string(value), len(value) == 0
		}
	}
	return upload, errNoFile
}

var errNoFile = actions.Invalid("", "choose a file to upload")

// Notable returns the first of the rows that will not simply be heard, the rejected ones before the blocked.
func (p preview) Notable() []actions.BatchRow {
	rows := slices.DeleteFunc(slices.Clone(p.Batch.Rows), func(row actions.BatchRow) bool { return concern(row) == 0 })
	slices.SortStableFunc(rows, func(a, b actions.BatchRow) int { return cmp.Compare(concern(b), concern(a)) })
	return rows[:min(len(rows), shownRows)]
}

// Unlisted counts the notable rows past those.
func (p preview) Unlisted() (count int) {
	for _, row := range p.Batch.Rows {
		count += min(1, concern(row))
	}
	return max(0, count-shownRows)
}

func concern(row actions.BatchRow) int {
	switch {
	case row.Status == ledger.Rejected:
		return 3
	case row.Forecast != nil && row.Forecast.Blocks != nil:
		return 2
	case row.Amended || row.Forecast != nil && row.Forecast.Sought != nil:
		return 1
	}
	return 0
}

// Passing counts the rows that would be stored and not blocked.
func (p preview) Passing() int { return p.Batch.Queued - p.Batch.Blocked }

// First returns the rows whose values stand beside the columns.
func (p preview) First() []actions.BatchRow {
	if len(p.Batch.Columns) == 0 {
		return nil
	}
	return p.Batch.Rows[:len(p.Batch.Columns[0].First)]
}

// Notices leaves out the file's name, which heads the page.
func (p preview) Notices() (notices []string) {
	for _, notice := range p.Batch.Notices {
		notices = append(notices, capital(strings.TrimPrefix(notice, p.Name+": "))+".")
	}
	return notices
}

// ReadAs says in words where a column goes.
func (preview) ReadAs(field string) string {
	section, name, _ := strings.Cut(field, ".")
	kind := map[string]string{"facts": "Fact", "metadata": "Metadata", "expected": "Label"}[section]
	return strings.TrimSpace(cmp.Or(kind, capital(section)) + " " + name)
}
