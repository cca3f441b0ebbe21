package exhibit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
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
	files  []file
	parts  int
	inline inlineParts
}

// inlineParts holds, by Content-ID, the files that an HTML body can show.
type inlineParts map[string]*inlinePart

type inlinePart struct {
	file
	// place is its index among the letter's files.
	place       int
	shown, logo bool
}

func (p inlineParts) at(address string) *inlinePart {
	if id, err := url.PathUnescape(address); err == nil && strings.HasPrefix(id, "cid:") {
		return p[id[len("cid:"):]]
	}
	return nil
}

// body is a part that a mail program shows as the message's text.
type body struct {
	text string
	// page is HTML, which is read once the parts that it shows are known.
	page []byte
	// otherwise are its plain alternatives.
	otherwise []body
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
	l := letter{inline: inlineParts{}}
	bodies, err := l.read(ctx, entity, 1)
	if err != nil {
		return contents{}, err
	}
	shown, pictured, err := l.show(ctx, bodies)
	if err != nil {
		return contents{}, err
	}
	for _, part := range l.inline {
		if part.logo || isSpeck(part.data) {
			l.files[part.place].data = nil
		}
	}
	l.files = slices.DeleteFunc(l.files, func(f file) bool { return f.data == nil })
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
	page := strings.TrimSpace(unmarked(text.String() + shown))
	if pictured {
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
		return l.readLeaf(part, mediaType, params["charset"] != "")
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
	isPage := func(b body) bool { return b.page != nil }
	if i := slices.IndexFunc(bodies, isPage); i >= 0 && mediaType == "multipart/alternative" {
		bodies[i].otherwise = slices.DeleteFunc(slices.Clone(bodies), isPage)
		bodies = slices.DeleteFunc(bodies, func(b body) bool { return !isPage(b) })
	}
	return bodies, nil
}

func (l *letter) readLeaf(part *message.Entity, mediaType string, hasCharset bool) ([]body, error) {
	data, err := io.ReadAll(io.LimitReader(part.Body, ledger.MaxFileBytes+1))
	if err != nil {
		return nil, damagedMail(err)
	}
	id := strings.Trim(part.Header.Get("Content-Id"), "<> ")
	// A signature says nothing to a reader.
	if len(bytes.TrimSpace(data)) == 0 || strings.HasSuffix(mediaType, "-signature") || id == "" && isSpeck(data) {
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
		return []body{{page: data}}, nil
	case mediaType == mailType && !strings.HasSuffix(strings.ToLower(name), ".eml"):
		name = cmp.Or(name, "message") + ".eml"
	}
	attached := file{cmp.Or(name, "attachment"+mimetype.Detect(data).Extension()), data}
	if id != "" {
		l.inline[id] = &inlinePart{file: attached, place: len(l.files)}
	}
	l.files = append(l.files, attached)
	return nil, nil
}

// show returns the text of the bodies, and whether one has a picture that the message does not hold.
func (l *letter) show(ctx context.Context, bodies []body) (text string, pictured bool, _ error) {
	for _, b := range bodies {
		if b.page != nil {
			page, err := readDocument(ctx, "it.html", htmlType, b.page, l.inline)
			if err != nil && !isEmpty(err) {
				return "", false, err
			}
			shown, marked := strings.CutSuffix(strings.Join(page.pages, ""), ledger.PictureMark)
			if b.text, l.files, pictured = shown, append(l.files, page.files...), pictured || marked; strings.TrimSpace(shown) == "" {
				b.text, _, _ = l.show(ctx, b.otherwise) // They are plain text.
			}
		}
		if shown := strings.TrimSpace(b.text); shown != "" {
			text += "\n" + shown + "\n"
		}
	}
	return text, pictured, nil
}
