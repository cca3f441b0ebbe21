package exhibit

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"io/fs"
	"strings"
	"sync"

	"github.com/disintegration/imaging"
	"github.com/gabriel-vasile/mimetype"
	_ "golang.org/x/image/webp" // image.Decode finds it.

	"github.com/gavel/gavel/pkg/document"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	maxPixels = 64_000_000
	// shownPixels is the longer side of a picture as a model gets it. Providers shrink a larger one.
	shownPixels = 1568
)

var errDamagedPicture = errors.New("it is damaged: it is not a whole picture")

// decoding keeps to one picture at a time, since a large one takes 256 MB.
var decoding sync.Mutex

// withPicture decodes a picture, turned as its camera says.
func withPicture(data []byte, use func(image.Image) error) error {
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return errors.Join(errDamagedPicture, err)
	}
	if int64(size.Width)*int64(size.Height) > maxPixels {
		return fmt.Errorf("it is too large: it has %d by %d pixels, and the limit is %d million", size.Width, size.Height, maxPixels/1_000_000)
	}
	decoding.Lock()
	defer decoding.Unlock()
	picture, err := imaging.Decode(bytes.NewReader(data), imaging.AutoOrientation(true))
	if err != nil {
		return errors.Join(errDamagedPicture, err)
	}
	return use(picture)
}

// checkPicture passes one that only a person can open.
func checkPicture(mediaType string, data []byte) error {
	if !(ledger.Original{Type: mediaType}).Viewable() {
		return nil
	}
	err := withPicture(data, func(image.Image) error { return nil })
	if _, rare := errors.AsType[jpeg.UnsupportedError](err); rare {
		return nil
	}
	if errors.Is(err, errDamagedPicture) {
		return errDamagedPicture
	}
	return err
}

// Picture draws a page of a file that is Viewable, as a JPEG. Nothing else of the file is in it, such as where a photo was taken.
func Picture(ctx context.Context, original ledger.Original, data []byte, page int) ([]byte, error) {
	switch {
	case original.Type == pdfType:
		drawn, err := document.Render(ctx, "it", data, page)
		if err != nil {
			return nil, err
		}
		data = drawn[0]
	case !original.Viewable():
		return nil, ErrFormat
	}
	var out bytes.Buffer
	err := withPicture(data, func(picture image.Image) error {
		small := imaging.Fit(picture, shownPixels, shownPixels, imaging.CatmullRom)
		// JPEG would make what is transparent black, and so hide black writing.
		paper := imaging.New(small.Rect.Dx(), small.Rect.Dy(), color.White)
		return jpeg.Encode(&out, imaging.Overlay(paper, small, image.Point{}, 1), &jpeg.Options{Quality: 85})
	})
	return out.Bytes(), err
}

// isSpeck reports a picture too small to show anything: a tracking pixel, a spacer or a bullet.
func isSpeck(data []byte) bool {
	const line, icon = 3, 16
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	return err == nil && (min(size.Width, size.Height) <= line || max(size.Width, size.Height) <= icon)
}

// isLogo has the last word on one whose size only its pixels give.
func isLogo(p document.Picture, data []byte) bool {
	const tallest = 200
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	return isSpeck(data) || p.Logo && (p.Sized || err != nil || size.Height <= tallest)
}

// enclose keeps a document's pictures as files, less its logos. It returns the pages with one that cannot be taken out.
func (c *contents) enclose(doc *document.Document, data []byte, parts inlineParts) (marked map[int]bool, err error) {
	unpack := inAddress
	if doc.Format == document.Word {
		if unpack, err = inArchive(data); err != nil {
			return nil, err
		}
	}
	marked = map[int]bool{}
	// A picture that is shown twice is judged at each place, and unpacked and kept once.
	unpacked, kept := map[string]file{}, map[string]bool{}
	for _, p := range doc.Pictures {
		if part := parts.at(p.Source); part != nil {
			part.logo = isLogo(p, part.data) && (part.logo || !part.shown)
			part.shown = true
			continue
		}
		f, known := unpacked[p.Source]
		if !known && p.Source != "" {
			if f, err = unpack(p.Source); err != nil {
				return nil, err
			}
			unpacked[p.Source] = f
		}
		switch {
		case kept[p.Source], isLogo(p, f.data):
		case len(f.data) == 0:
			marked[p.Page] = true
		default:
			c.files, kept[p.Source] = append(c.files, f), true
		}
	}
	return marked, nil
}

// inAddress gives no data for a picture that a page only links to, which is not fetched.
func inAddress(address string) (file, error) {
	head, encoded, _ := strings.Cut(address, ",")
	if head = strings.ToLower(head); !strings.HasPrefix(head, "data:") || !strings.HasSuffix(head, ";base64") {
		return file{}, nil
	}
	// What is damaged is refused when it is read.
	data, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(encoded), ""), "="))
	return file{"picture" + mimetype.Detect(data).Extension(), data}, nil
}

func inArchive(data []byte) (func(name string) (file, error), error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	left := int64(ledger.MaxFileBytes)
	return func(name string) (file, error) {
		info, err := fs.Stat(archive, name)
		if err != nil {
			return file{}, nil //nolint:nilerr // The page is then marked as unread.
		}
		// The zip reader refuses a part that is longer than it says.
		if left -= info.Size(); left < 0 || info.Size() < 0 {
			return file{}, fmt.Errorf("it is too large: its pictures unpack to over %d MB", ledger.MaxFileBytes>>20)
		}
		content, err := fs.ReadFile(archive, name)
		return file{name, content}, err
	}, err
}
