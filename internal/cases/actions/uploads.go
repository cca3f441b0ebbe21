package actions

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/gavel/gavel/internal/cases/files"
	"github.com/gavel/gavel/pkg/exhibit"
	"github.com/gavel/gavel/pkg/ledger"
)

// MaxFormBytes bounds a request that brings files.
const MaxFormBytes = ledger.MaxCaseFileBytes + 4<<20

// arriving bounds the bytes of the forms that a process holds. One that does not fit waits its turn.
var arriving = semaphore.NewWeighted(2 * MaxFormBytes)

// FilePrefix and an exhibit's id name the part of a form that holds its file, as they do a table's column.
const FilePrefix = "file."

// Form is a multipart request, read whole. Nothing of it is written to disk.
type Form struct {
	Values url.Values
	// Files are attached exhibits, each with its part's name as its id.
	Files []ledger.Evidence
	// End lets go of the files. It must be called, and may be again.
	End func()
}

// IsForm reports whether a request's body is multipart.
func IsForm(r *http.Request) bool {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return mediaType == "multipart/form-data"
}

var errFormTooLarge = refuse(http.StatusRequestEntityTooLarge, "", "a request takes up to %d MB of files, and %d KiB of text", ledger.MaxCaseFileBytes>>20, ledger.MaxCaseBytes>>10)

// ReadForm takes the parts that isFile picks as files, and up to textBytes of others.
// With an error, the form still holds the values that were read.
func ReadForm(w http.ResponseWriter, r *http.Request, textBytes int, isFile func(name string) bool) (*Form, error) {
	form, size := &Form{Values: url.Values{}, End: func() {}}, r.ContentLength
	if size > MaxFormBytes {
		return form, errFormTooLarge
	} else if size < 0 {
		size = MaxFormBytes
	}
	if err := arriving.Acquire(r.Context(), size); err != nil {
		return form, err
	}
	form.End = sync.OnceFunc(func() { form.Files = nil; arriving.Release(size) })
	r.Body = http.MaxBytesReader(w, r.Body, size)
	err := form.read(r, textBytes, isFile)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return form, errFormTooLarge
	}
	if _, refused := errors.AsType[*Refusal](err); err != nil && !refused {
		return form, refuse(http.StatusBadRequest, "", "the form is unreadable, or was cut short")
	}
	return form, err
}

func (f *Form) read(r *http.Request, textBytes int, isFile func(name string) bool) error {
	parts, err := r.MultipartReader()
	if err != nil {
		return err
	}
	for range 3 * ledger.MaxEvidence {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // A form that is cut short gives a wrapped one.
			return nil
		} else if err != nil {
			return err
		}
		name := part.FormName()
		if !isFile(name) {
			value, err := io.ReadAll(io.LimitReader(part, int64(textBytes)+1))
			if textBytes -= len(name) + len(value); err != nil {
				return err
			} else if textBytes < 0 {
				return errFormTooLarge
			}
			f.Values.Add(name, string(value))
			continue
		}
		data, err := files.Load(part)
		if errors.Is(err, ledger.ErrFileTooLarge) {
			return refuse(http.StatusRequestEntityTooLarge, name, "the file %.300q: %s", part.FileName(), err)
		} else if err != nil {
			return err
		}
		f.Files = append(f.Files, ledger.Attach(name, part.FileName(), data))
	}
	return Invalid("", "the form has too many parts")
}

// Download is a file with the headers that keep a browser from running it.
type Download struct {
	Header http.Header
	Data   []byte
}

// File returns the original of one of a case's exhibits. There is no other way to a file than through a case that holds it.
func (c *Service) File(ctx context.Context, ref ledger.Ref, exhibitID string) (Download, error) {
	return original(c.client.In(ref.Namespace).File(ctx, ref.Playbook, ref.ID, exhibitID))
}

func original(item ledger.Evidence, data []byte, err error) (Download, error) {
	mediaType := "application/octet-stream"
	if item.Original.Viewable() {
		mediaType = item.Original.Type
	}
	return download(mediaType, mime.FormatMediaType("attachment", map[string]string{"filename": item.File}), data), err
}

// Picture draws one page of an exhibit. It is made afresh, and so holds nothing of the file but pixels.
func (c *Service) Picture(ctx context.Context, ref ledger.Ref, exhibitID string, page int) (Download, error) {
	item, data, err := c.client.In(ref.Namespace).File(ctx, ref.Playbook, ref.ID, exhibitID)
	if err != nil {
		return Download{}, err
	}
	if data, err = exhibit.Picture(ctx, item.Original, data, page); err != nil && ctx.Err() == nil {
		err = refuse(http.StatusNotFound, "", "that page cannot be drawn: download the original")
	}
	return download("image/jpeg", "inline", data), err
}

func download(mediaType, disposition string, data []byte) Download {
	return Download{Data: data, Header: http.Header{
		"Content-Type": {mediaType}, "Content-Disposition": {disposition},
		"Content-Security-Policy": {"sandbox; default-src 'none'"}, "X-Content-Type-Options": {"nosniff"},
	}}
}
