package ledger

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/gavel/gavel/internal/text/words"
)

// Limits on a case's files. An e-mail's attachments count beside the e-mail itself.
const (
	MaxFileBytes     = 50 << 20
	MaxCaseFileBytes = 150 << 20
	// MaxFileTextBytes bounds the text that is read from all of them.
	MaxFileTextBytes = 16 << 20
)

// Marks in the text of a file.
const (
	PageBreak = "\f"
	// PictureMark ends a page that holds more than its text: a scan, a photo, or a format that Gavel cannot read.
	PictureMark = "\uFFFC"
)

// Original is the file that an exhibit was read from.
type Original struct {
	Hash  string `json:"sha256"`
	Bytes int    `json:"bytes"`
	// Type is the media type, as its content shows it. It is empty until the file has been read.
	Type string `json:"type,omitempty"`
	// Pages is 0 for a format that has none.
	Pages int `json:"pages,omitempty"`
	// Within is the id of the submitted exhibit, such as an e-mail, that this file was found in.
	Within string `json:"within,omitempty"`
	// Place is where the store keeps the file, and the secret that it is sealed with.
	Place string `json:"place,omitempty"`
	// TextHash is set when the text is too long for a record, and is kept beside the file.
	TextHash string `json:"text_sha256,omitempty"`
}

// Viewable reports whether the file's pages can be made into pictures.
func (o Original) Viewable() bool {
	return slices.Contains([]string{"application/pdf", "image/jpeg", "image/png", "image/webp"}, o.Type)
}

// content gives the bytes of a file that is on its way to the store.
type content func() ([]byte, error)

// Attach returns an exhibit that is a file. Its name is only shown to people.
func Attach(id, name string, data []byte) Evidence {
	item, _ := AttachFrom(id, name, func() ([]byte, error) { return data, nil }) // The function does not fail.
	return item
}

// AttachFrom is Attach for a file that is loaded each time that it is needed, so that many cases can wait in little memory.
func AttachFrom(id, name string, load func() ([]byte, error)) (Evidence, error) {
	data, err := load()
	name = strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return -1
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	const longestName = 120
	return Evidence{ID: id, File: words.Clip(name, longestName), Original: Original{Hash: Hash(data), Bytes: len(data)}, content: new(content(load))}, err
}

// IsFile reports whether the exhibit is a file, or names one.
func (e Evidence) IsFile() bool { return e.File != "" || e.Original != Original{} }

// Attached reports whether the exhibit brings the bytes of its file along, as it does until it is stored.
func (e Evidence) Attached() bool { return e.content != nil }

// Content returns the bytes of an attached file.
func (e Evidence) Content() ([]byte, error) {
	data, err := (*e.content)()
	if err == nil && Hash(data) != e.Original.Hash {
		return nil, errors.New("the file changed while it was being read")
	}
	return data, err
}

// Stored returns the exhibit as it is once the store has its file.
func (e Evidence) Stored(place, textHash string) Evidence {
	e.Original.Place, e.Original.TextHash, e.content = place, textHash, nil
	return e
}

// Under reports whether an exhibit's id is that of a file found in another, or is the other's own.
func Under(id, other string) bool {
	return words.SameName(id, other) || strings.HasPrefix(words.NameKey(id), words.NameKey(other)+"/")
}

// Page is one page of a file, or the whole of one that has none.
type Page struct {
	// Number is from 1, and 0 in a format without pages.
	Number int
	Text   string
	// Picture is true when the page holds more than Text. Seen is what a model made of that, if any did.
	Picture bool
	Seen    string
}

// Unread reports whether something on the page is known to nobody.
func (p Page) Unread() bool { return p.Picture && p.Seen == "" }

// Pages cuts the text of a file into its pages.
func (e Evidence) Pages() (pages []Page) {
	if e.Original.Type == "" {
		return nil
	}
	for text := range strings.SplitSeq(e.Text, PageBreak) {
		var page Page
		if page.Text, page.Seen, page.Picture = strings.Cut(text, PictureMark); e.Original.Pages > 0 {
			page.Number = len(pages) + 1
		}
		pages = append(pages, page)
	}
	return pages
}

// Sight is what a model saw on one page of a file. It has no text if the model could not make the page out.
type Sight struct {
	Hash string `json:"sha256"`
	Page int    `json:"page,omitempty"`
	Text string `json:"text"`
}

// SeenProblem is why a citation of a Sight is not verified.
const SeenProblem = "a model saw this in a picture, so code cannot check it"

// Seeing returns the case with each sight in the text of its page, after the PictureMark.
func (c Case) Seeing(sights []Sight) Case {
	if len(sights) == 0 {
		return c
	}
	c.Evidence = slices.Clone(c.Evidence)
	for i, item := range c.Evidence {
		pages := strings.Split(item.Text, PageBreak)
		for _, sight := range sights {
			if n := max(sight.Page, 1) - 1; sight.Hash == item.Original.Hash && n < len(pages) && strings.HasSuffix(pages[n], PictureMark) {
				pages[n] += sight.Text
			}
		}
		c.Evidence[i].Text = strings.Join(pages, PageBreak)
	}
	return c
}

// Unread is an exhibit that nobody has read, or read in full.
type Unread struct {
	Exhibit string `json:"exhibit"`
	// Pages is a list such as "1-3, 7". It is empty for a format without pages.
	Pages string `json:"pages,omitempty"`
	// File is the path of a binary file, within a diff.
	File  string      `json:"file,omitempty"`
	Cause UnreadCause `json:"cause"`
}

// UnreadCause is why no model has read an exhibit.
type UnreadCause string

// The causes. Only the first two can pass.
const (
	Unseen      UnreadCause = "unseen"
	Illegible   UnreadCause = "illegible"
	Masked      UnreadCause = "masked"
	OtherFormat UnreadCause = "format"
	// BinaryChange is a file of which a diff shows only that it changes.
	BinaryChange UnreadCause = "binary"
)

// AwaitsSight reports whether a model that can see might yet read one of the case's exhibits.
func (l Ledger) AwaitsSight() bool {
	return l.Gate != nil && l.Parent == nil && slices.ContainsFunc(l.Gate.Unread, func(u Unread) bool { return u.Cause == Unseen || u.Cause == Illegible })
}

// String names the exhibit and its pages.
func (u Unread) String() string {
	switch {
	case u.File != "":
		return u.File + " in evidence:" + u.Exhibit
	case u.Pages == "":
		return "evidence:" + u.Exhibit
	case strings.ContainsAny(u.Pages, "-,"):
		return "evidence:" + u.Exhibit + ", pages " + u.Pages
	}
	return "evidence:" + u.Exhibit + ", page " + u.Pages
}

// same reports whether two exhibits have one content. A file's is its bytes, whatever its name and whatever was read from them.
func (e Evidence) same(other Evidence) bool {
	if e.IsFile() || other.IsFile() {
		return e.Original.Hash != "" && e.Original.Hash == other.Original.Hash
	}
	return e.Text == other.Text
}

// asSent reduces the exhibits to what their submitter gave.
func asSent(items []Evidence) (sent []Evidence) {
	for _, item := range items {
		if item.Original.Hash != "" {
			item = Evidence{ID: item.ID, Original: Original{Hash: item.Original.Hash, Within: item.Original.Within}}
		}
		if item.Original.Within == "" {
			sent = append(sent, item)
		}
	}
	return sent
}

// withoutText returns a copy of the exhibits, in which some have lost their text.
func withoutText(items []Evidence, loses func(Evidence) bool) []Evidence {
	items = slices.Clone(items)
	for i, item := range items {
		if loses(item) {
			items[i].Text = ""
		}
	}
	return items
}

// asStored leaves out of a case the texts that are kept beside their files.
func (c Case) asStored() *Case {
	c.Evidence = withoutText(c.Evidence, func(e Evidence) bool { return e.Original.TextHash != "" })
	return &c
}

// WithTexts returns a stored case with the texts that are kept beside their files, which load gives.
func (c Case) WithTexts(load func(Original) ([]byte, error)) (Case, error) {
	lacks := func(e Evidence) bool { return e.Original.TextHash != "" && e.Text == "" }
	if !slices.ContainsFunc(c.Evidence, lacks) {
		return c, nil
	}
	c.Evidence = slices.Clone(c.Evidence)
	for i, item := range c.Evidence {
		if !lacks(item) {
			continue
		}
		text, err := load(item.Original)
		if err != nil {
			return c, fmt.Errorf("the text of the exhibit %s: %w", item.ID, err)
		}
		c.Evidence[i].Text = string(text)
	}
	return c, nil
}

// CheckFileLimits checks the size of a case's files, and of the text that has been read from them.
func CheckFileLimits(items []Evidence) error {
	size, text := 0, 0
	for _, item := range items {
		if !item.IsFile() {
			continue
		}
		size, text = size+item.Original.Bytes, text+len(item.Text)
		switch {
		case item.Original.Bytes > MaxFileBytes:
			return FileError{item.ID, item.File, ErrFileTooLarge}
		case size > MaxCaseFileBytes:
			return FileError{item.ID, item.File, fmt.Errorf("with it, the case's files pass the limit of %d MB", MaxCaseFileBytes>>20)}
		case text > MaxFileTextBytes:
			return FileError{item.ID, item.File, fmt.Errorf("with it, the text of the case's files passes the limit of %d MB", MaxFileTextBytes>>20)}
		}
	}
	return nil
}

// Why a file is refused before it is read.
var (
	ErrFileTooLarge = fmt.Errorf("it is over the limit of %d MB for a file", MaxFileBytes>>20)
	ErrTextAndFile  = errors.New("an exhibit has a text or a file, and not both: give each its own id")
	ErrNotSent      = errors.New("original is set by Gavel, and stands for no file in a submission: send the file itself")
)

// checkSent refuses exhibits from outside that claim to have been read already.
func checkSent(items []Evidence) error {
	for _, item := range items {
		switch {
		case item.Original != Original{}:
			return FileError{item.ID, item.File, ErrNotSent}
		case item.File != "" && item.Text != "":
			return FileError{item.ID, item.File, ErrTextAndFile}
		}
	}
	return nil
}

// FileError is what is wrong with one exhibit's file.
type FileError struct {
	Exhibit, File string
	Err           error
}

func (e FileError) Error() string {
	if e.File == "" {
		return fmt.Sprintf("the exhibit %.200q: %v", e.Exhibit, e.Err)
	}
	return fmt.Sprintf("the file %.300q of the exhibit %.200q: %v", e.File, e.Exhibit, e.Err)
}

func (e FileError) Unwrap() error { return e.Err }

// FileNamed finds an exhibit that is a file, by its id or by a citation's source.
func (c Case) FileNamed(id string) (Evidence, bool) {
	bare := words.WholeID(strings.TrimPrefix(id, "evidence:"))
	for _, matches := range []func(Evidence) bool{
		func(e Evidence) bool { return e.ID == id },
		func(e Evidence) bool { return e.ID == bare },
		func(e Evidence) bool { return words.SameName(e.ID, bare) },
	} {
		if i := slices.IndexFunc(c.Evidence, matches); i >= 0 {
			return c.Evidence[i], c.Evidence[i].IsFile()
		}
	}
	return Evidence{}, false
}
