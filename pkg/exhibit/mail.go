package exhibit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/emersion/go-message"
	_ "github.com/emersion/go-message/charset" // It gives the parser every charset.
	"github.com/emersion/go-message/mail"
	"github.com/gabriel-vasile/mimetype"

	"github.com/gavel/gavel/pkg/ledger"
)

// maxMailDepth bounds the parts within parts of one message.
const maxMailDepth = 20

var errEncryptedMail = errors.New("it is encrypted: save a copy that is not")

// letter is an e-mail as its parts are read.
type letter struct {
	files []file
	parts int
	// pictured is set by a body that shows only a picture.
	pictured bool
}

// body is a part that a mail program shows as the message's text.
type body struct {
	text string
	rich bool
}

func readMail(ctx context.Context, data []byte) (contents, error) {
	data = bytes.TrimLeft(bytes.TrimPrefix(data, []byte("\ufeff")), "\r\n")
	if bytes.HasPrefix(data, []byte("From ")) {
		_, data, _ = bytes.Cut(data, []byte("\n")) // A mailbox's separator.
	}
	entity, err := message.Read(bytes.NewReader(data))
	if err != nil && !message.IsUnknownCharset(err) {
		return contents{}, damagedMail(err)
	}
	var l letter
	bodies, err := l.read(ctx, entity, 1)
	if err != nil {
		return contents{}, err
	}
	var text strings.Builder
	for _, key := range []string{"From", "To", "Cc", "Date", "Subject"} {
		// A header in an unknown charset comes back as it was written.
		if value, _ := entity.Header.Text(key); value != "" {
			fmt.Fprintf(&text, "%s: %s\n", key, value)
		}
	}
	for _, attached := range l.files {
		fmt.Fprintf(&text, "Attached: %s\n", attached.name)
	}
	for _, shown := range bodies {
		fmt.Fprintf(&text, "\n%s\n", strings.TrimSpace(shown.text))
	}
	page := strings.TrimSpace(unmarked(text.String()))
	if l.pictured && l.files == nil {
		page += ledger.PictureMark
	} else if page == "" {
		return contents{}, errEmpty
	}
	return contents{mediaType: mailType, pages: []string{page}, files: l.files}, nil
}

func damagedMail(cause error) error {
	return fmt.Errorf("it is damaged: it is not a whole e-mail (%.100s)", cause.Error())
}

// read keeps a part's files, and returns its bodies.
func (l *letter) read(ctx context.Context, part *message.Entity, depth int) (bodies []body, _ error) {
	mediaType, params, _ := part.Header.ContentType() // A malformed one is read as a file, by its content.
	switch l.parts++; {
	case depth > maxMailDepth:
		return nil, errTooDeep
	case l.parts > maxEnclosed:
		return nil, errTooMany
	case mediaType == "multipart/encrypted", strings.HasSuffix(mediaType, "pkcs7-mime") && params["smime-type"] != "signed-data":
		return nil, errEncryptedMail
	}
	parts := part.MultipartReader()
	if parts == nil {
		return l.readLeaf(ctx, part, mediaType, params["charset"] != "")
	}
	for {
		inner, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // A message that is cut short gives a wrapped one.
			break
		}
		if err != nil && !message.IsUnknownCharset(err) {
			return nil, damagedMail(err)
		}
		more, err := l.read(ctx, inner, depth+1)
		if err != nil {
			return nil, err
		}
		bodies = append(bodies, more...)
	}
	// Its reader saw the HTML, and the plain alternative may only say so.
	if mediaType == "multipart/alternative" && slices.ContainsFunc(bodies, func(b body) bool { return b.rich }) {
		bodies = slices.DeleteFunc(bodies, func(b body) bool { return !b.rich })
	}
	return bodies, nil
}

func (l *letter) readLeaf(ctx context.Context, part *message.Entity, mediaType string, hasCharset bool) ([]body, error) {
	data, err := io.ReadAll(io.LimitReader(part.Body, ledger.MaxFileBytes+1))
	if err != nil {
		return nil, damagedMail(err)
	}
	// A signature says nothing to a reader.
	if len(bytes.TrimSpace(data)) == 0 || strings.HasSuffix(mediaType, "-signature") || isSpeck(data) {
		return nil, nil
	}
	if mediaType == htmlType && hasCharset && utf8.Valid(data) {
		data = append([]byte("\ufeff"), data...) // It has been decoded, whatever it says of itself.
	}
	name, _ := (&mail.AttachmentHeader{Header: part.Header}).Filename() // One that cannot be decoded is used as it stands.
	disposition, _, _ := part.Header.ContentDisposition()
	switch shown := name == "" && disposition != "attachment"; {
	case shown && mediaType == "text/plain":
		text, err := decode(data)
		return []body{{text: text}}, err
	case shown && mediaType == htmlType:
		return l.readHTML(ctx, data)
	case mediaType == mailType && !strings.HasSuffix(strings.ToLower(name), ".eml"):
		name = cmp.Or(name, "message") + ".eml"
	}
	l.files = append(l.files, file{cmp.Or(name, "attachment"+mimetype.Detect(data).Extension()), data})
	return nil, nil
}

func (l *letter) readHTML(ctx context.Context, data []byte) ([]body, error) {
	page, err := readDocument(ctx, "it.html", htmlType, data)
	if isEmpty(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	text, pictured := strings.CutSuffix(page.pages[0], ledger.PictureMark)
	if l.files, l.pictured = append(l.files, page.files...), l.pictured || pictured; strings.TrimSpace(text) == "" {
		return nil, nil
	}
	return []body{{text: text, rich: true}}, nil
}
