// Package exhibit reads the files that a case brings as evidence: PDF, Word, HTML, plain text, e-mail and pictures.
package exhibit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/document"
	"github.com/gavel/gavel/pkg/ledger"
)

// Bounds on what one file may hold: an e-mail within an e-mail is at depth 2.
const (
	maxDepth    = 8
	maxEnclosed = 500
)

// Why a file is refused, beside the errors of pkg/document.
var (
	ErrNotAttached = errors.New("a server opens no path that a case names: upload the file as the part file.ID of a multipart/form-data request " +
		"to /v1/cases or /v1/case/amend, send the case with `gavel submit`, or in Go use ledger.Attach")
	ErrFormat  = errors.New("it is not PDF, Word (.docx), HTML, plain text, e-mail (.eml) or a picture: save it as one of them")
	errEmpty   = errors.New("it is empty")
	errTooDeep = fmt.Errorf("it has files within files, more than %d deep", maxDepth)
	errTooMany = fmt.Errorf("it has more than %d files in it", maxEnclosed)
)

// Read returns the exhibits with the text of each attached file, followed by the files that were found in it.
// It leaves items as they were. Its error is a ledger.FileError, or the context's.
func Read(ctx context.Context, items []ledger.Evidence) ([]ledger.Evidence, error) {
	if !slices.ContainsFunc(items, ledger.Evidence.IsFile) {
		return items, nil
	}
	if err := ledger.CheckFileLimits(items); err != nil {
		return nil, err
	}
	r := &reading{taken: map[string]bool{}}
	for _, item := range items {
		r.taken[words.NameKey(item.ID)] = true
	}
	for _, item := range items {
		switch {
		case !item.IsFile() || item.Original.Type != "":
			r.items = append(r.items, item)
		case !item.Attached():
			return nil, ledger.FileError{Exhibit: item.ID, File: item.File, Err: ErrNotAttached}
		default:
			r.enclosed = 0
			if err := r.add(ctx, item, 1); ctx.Err() != nil {
				return nil, ctx.Err()
			} else if err != nil {
				return nil, err
			}
		}
	}
	return r.items, nil
}

// reading is the exhibits of one case so far.
type reading struct {
	items []ledger.Evidence
	// taken holds the keys of the ids in use, and enclosed counts the files found in the present submitted one.
	taken    map[string]bool
	enclosed int
}

// contents is what one file turned out to hold.
type contents struct {
	mediaType string
	// pages has one item for a format without pages.
	pages []string
	paged bool
	files []file
}

// file is one that was found in another.
type file struct {
	name string
	data []byte
}

func (r *reading) add(ctx context.Context, item ledger.Evidence, depth int) error {
	var found contents
	data, err := item.Content()
	if err == nil {
		found, err = read(ctx, item.File, data)
	}
	switch {
	case depth == 1:
	case isEmpty(err):
		return nil // Mail programs put blank parts between attachments.
	case errors.Is(err, ErrFormat), errors.Is(err, errEncoding):
		// The sender chose what to attach, and the submitter cannot convert it. A person can open it.
		found, err = contents{mediaType: mediaTypeOf(data), pages: []string{ledger.PictureMark}}, nil
	}
	switch r.enclosed += len(found.files); {
	case err != nil:
	case len(found.files) > 0 && depth == maxDepth:
		err = errTooDeep
	case r.enclosed > maxEnclosed:
		err = errTooMany
	}
	if err != nil {
		return ledger.FileError{Exhibit: item.ID, File: item.File, Err: err}
	}
	if item.Text, item.Original.Type = strings.Join(found.pages, ledger.PageBreak), found.mediaType; found.paged {
		item.Original.Pages = len(found.pages)
	}
	r.items = append(r.items, item)
	if err := ledger.CheckFileLimits(r.items); err != nil {
		return err
	}
	for _, inner := range found.files {
		enclosed := ledger.Attach("", inner.name, inner.data)
		if enclosed.ID, enclosed.Original.Within = r.freeID(item.ID, enclosed.File), item.Original.Within; depth == 1 {
			enclosed.Original.Within = item.ID
		}
		if err := r.add(ctx, enclosed, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func isEmpty(err error) bool { return errors.Is(err, errEmpty) || errors.Is(err, document.ErrEmpty) }

// Marks that mean something in a source's id, or in a prompt's list of them.
var idMarks = strings.NewReplacer("#", "_", "~", "_", "[", "(", "]", ")")

// freeID names a file after the exhibit that it is in, as in mail/invoice.pdf, and numbers it if that is taken.
func (r *reading) freeID(parent, name string) string {
	const longestName = 48
	name = idMarks.Replace(name)
	if len(name) > longestName {
		name = strings.ToValidUTF8(name[len(name)-longestName:], "")
	}
	if len(parent)+2*longestName > ledger.MaxIDBytes {
		parent, _, _ = strings.Cut(parent, "/")
	}
	id := parent + "/" + name
	for n := 2; r.taken[words.NameKey(id)]; n++ {
		id = fmt.Sprintf("%s/%d-%s", parent, n, name)
	}
	r.taken[words.NameKey(id)] = true
	return id
}

func mediaTypeOf(data []byte) string {
	mediaType, _, _ := strings.Cut(mimetype.Detect(data).String(), ";")
	return mediaType
}

const (
	pdfType  = "application/pdf"
	wordType = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
	htmlType = "text/html"
	mailType = "message/rfc822"
)

// read goes by a file's content. Its name tells only the kinds of text apart, and that a file is a damaged one of a kind.
func read(ctx context.Context, name string, data []byte) (contents, error) {
	mediaType, extension := mediaTypeOf(data), strings.ToLower(path.Ext(name))
	switch {
	case len(bytes.TrimSpace(data)) == 0:
		return contents{}, errEmpty
	case strings.HasPrefix(mediaType, "image/"):
		return contents{mediaType: mediaType, pages: []string{ledger.PictureMark}}, checkPicture(mediaType, data)
	case mediaType == pdfType, mediaType != wordType && extension == ".pdf":
		return readDocument(ctx, "it.pdf", pdfType, data, nil)
	case mediaType == wordType, extension == ".docx":
		return readDocument(ctx, "it.docx", wordType, data, nil)
	case slices.Contains([]string{".jpg", ".jpeg", ".png", ".webp", ".gif", ".heic", ".tif", ".tiff"}, extension):
		return contents{}, errDamagedPicture
	case slices.Contains([]string{".txt", ".md", ".log", ".csv", ".diff", ".patch"}, extension):
		// It may begin as an e-mail or a page does, and their readers would leave some of it out.
	case mediaType == mailType, extension == ".eml":
		return readMail(ctx, data)
	case mediaType == htmlType, extension == ".html", extension == ".htm":
		return readDocument(ctx, "it.html", htmlType, data, nil)
	case mediaType == "text/rtf":
		return contents{}, ErrFormat
	}
	text, err := decode(data)
	if text = unmarked(text); err == nil && strings.TrimSpace(text) == "" {
		err = errEmpty
	}
	return contents{mediaType: "text/plain", pages: []string{text}}, err
}

var marks = strings.NewReplacer(ledger.PageBreak, "\n", ledger.PictureMark, " ", "\r\n", "\n", "\r", "\n", "\ufeff", "")

// unmarked keeps a file from writing Gavel's own marks, with which it could pass its words off as another page's or a model's.
func unmarked(text string) string { return marks.Replace(strings.ToValidUTF8(text, "\uFFFD")) }

// readDocument takes the parts of the e-mail whose body it is, if it is one.
func readDocument(ctx context.Context, as, mediaType string, data []byte, parts inlineParts) (contents, error) {
	doc, err := document.Read(ctx, as, data)
	if refusal, ok := errors.AsType[*document.Error](err); ok {
		refusal.Name = "it" // A FileError names it.
	}
	if err != nil {
		return contents{}, err
	}
	found := contents{mediaType: mediaType, paged: doc.Pages[0].Number > 0}
	marked, err := found.enclose(doc, data, parts)
	for _, page := range doc.Pages {
		text := unmarked(page.Text)
		if marked[page.Number] || page.Unread && doc.Format == document.PDF {
			text += ledger.PictureMark
		}
		found.pages = append(found.pages, text)
	}
	switch blank := strings.TrimSpace(strings.Join(found.pages, "")) == ""; {
	case blank && found.files != nil:
		found.pages[0] = "Pictures only: " + path.Base(unmarked(found.files[0].name)) // With no text, the gate would take it for missing.
	case blank && err == nil:
		err = errEmpty
	}
	return found, err
}
