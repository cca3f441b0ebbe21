// Package document reads PDF, Word, HTML, Markdown and plain text as their reader
// sees them: one outline of headings, paragraphs, lists and tables, and the text of each page.
//
// It needs no outside program, and a document can make it open no file and no address.
package document

import (
	"bytes"
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"
)

// The limits of one document.
const (
	MaxBytes = 50 << 20
	MaxPages = 2000

	maxTextBytes = 32 << 20
	markupTime   = 30 * time.Second
)

// Format is a kind of file.
type Format string

// The formats that Read takes.
const (
	PDF      Format = "pdf"
	Word     Format = "docx"
	HTML     Format = "html"
	Markdown Format = "markdown"
	Text     Format = "text"
)

// Document is what a file shows.
type Document struct {
	Name   string
	Format Format
	// Blocks is the outline in reading order. A block belongs to the nearest heading or item above it of a lower Level.
	Blocks []Block
	// Pages has one page, numbered 0, if the file does not say where its pages end.
	Pages []Page
	// Pictures has one entry for all those of a PDF's page, and none for its logos.
	Pictures []Picture
	// OpenComment is the line of a comment that is never closed, in Markdown or plain text. There are then no Blocks.
	OpenComment int
}

// Page is one page of a document.
type Page struct {
	Number int
	// Text is all that the page shows, with its header, footer and filled-in fields. Words that are struck out stand between ~~.
	Text string
	// Unread is set when the page shows something that Text lacks: it is a
	// picture with few words or none, or its font does not say which letters it draws. A blank page is not unread.
	Unread bool
	// Scan is set when the page is mostly an image. If it is not also unread, Text is what some program recognised in that image.
	Scan bool
}

// Kind is the part that a block plays.
type Kind int

// The kinds of block.
const (
	Paragraph Kind = iota
	Heading
	// Item is an item of a list.
	Item
	// Row is a row of a table, written "| a | b |". A table's first row is its header.
	Row
	// Code is a line of a listing.
	Code
	// Note is a footnote, written "[^1]: text". The block that refers to it has "[^1]".
	Note
	// Contents is an entry of a table of contents.
	Contents
	// Margin is what stands around the text: a header, a footer, a watermark, a site's menu, a form's field.
	Margin
)

// Block is a heading, a paragraph, an item or a row. In Markdown and plain text, where a line may
// be either a paragraph or a part of one, each line is a block.
type Block struct {
	Kind Kind
	// Level is a heading's level or an item's depth, from 1.
	Level int
	// Text begins with the indent, and the number or bullet, that a reader sees. It has nothing hidden or struck out.
	Text string
	// Page is where the block begins, and Line is its line in Markdown or plain text. Each is 0 if there is none.
	Page, Line int
	// Bold is set when the block begins in bold, and Link when it is only a link within the document.
	Bold, Link bool
	// Apart is set when a blank line, or the like, comes before it.
	Apart bool
	// Cut is set when some of it is hidden or struck out.
	Cut bool
	// Pictured is set when a picture that is no logo stands in it or next to it.
	Pictured bool
}

// Read reads a file. Its content says whether it is PDF or Word, and its name whether text is HTML or Markdown.
// The error is an *Error, or the context's. A scan is no error: see Document.Unread.
func Read(ctx context.Context, name string, data []byte) (*Document, error) {
	doc := &Document{Name: name, Format: FormatOf(name, data)}
	// A PDF's time begins when its turn comes.
	if doc.Format != PDF {
		var cancel context.CancelFunc
		ctx, cancel = withinTime(ctx, markupTime)
		defer cancel()
	}
	if err := doc.read(ctx, data); err != nil {
		return nil, named(ctx, name, err)
	}
	return doc, nil
}

func (d *Document) read(ctx context.Context, data []byte) (err error) {
	switch {
	case len(data) == 0:
		return fail(ErrEmpty, "")
	case len(data) > MaxBytes:
		return fail(ErrTooLarge, "the limit is %d MB", MaxBytes>>20)
	}
	switch d.Format {
	case PDF:
		err = d.readPDF(ctx, data)
	case Word:
		err = d.readWord(ctx, data)
	case HTML:
		err = d.readHTML(ctx, data)
	default:
		err = d.readText(data)
	}
	if err == nil && !slices.ContainsFunc(d.Pages, func(p Page) bool { return p.Unread || strings.TrimSpace(p.Text) != "" }) {
		return fail(ErrEmpty, "")
	}
	return err
}

// FormatOf returns the format that Read takes a file for.
func FormatOf(name string, data []byte) Format {
	switch extension := strings.ToLower(path.Ext(name)); {
	case bytes.HasPrefix(data, []byte("%PDF-")):
		return PDF
	case bytes.HasPrefix(data, zipSignature), bytes.HasPrefix(data, compoundSignature), extension == ".docx":
		return Word
	case extension == ".pdf":
		return PDF
	case slices.Contains([]string{".html", ".htm", ".xhtml"}, extension):
		return HTML
	case slices.Contains([]string{".md", ".markdown", ".mdown", ".mkd", ".mdx"}, extension):
		return Markdown
	}
	return Text
}

// Unread returns the numbers of the pages that are unread.
func (d *Document) Unread() []int {
	var numbers []int
	for _, page := range d.Pages {
		if page.Unread {
			numbers = append(numbers, page.Number)
		}
	}
	return numbers
}

func withinTime(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fail(ErrTooSlow, "it was not read in %v", limit))
}

// named gives an error the name of its file. Once the context has ended, that is the cause of whatever went wrong.
func named(ctx context.Context, name string, err error) error {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if refusal, ok := errors.AsType[*Error](err); ok {
		return &Error{Name: name, Cause: refusal.Cause, Detail: refusal.Detail}
	}
	return err
}

func wordCharacter(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

func hasWords(text string) bool { return strings.ContainsFunc(text, wordCharacter) }
