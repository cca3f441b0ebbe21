package exhibit

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"io/fs"
	"path"
	"regexp"
	"slices"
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

var dataPicture = regexp.MustCompile(`(?i)<img\b[^<>]*?\bsrc\s*=\s*["']?data:image/[\w.+-]+;base64,([\w+/=\s]+)`)

// picturesInHTML returns those that are in the page. One that it only links to is not fetched.
func picturesInHTML(page []byte) (files []file) {
	for _, found := range dataPicture.FindAllSubmatch(page, maxEnclosed+1) {
		// What is damaged is refused when it is read.
		data, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(string(found[1])), ""), "="))
		if len(data) > 0 && !isSpeck(data) {
			files = append(files, file{"picture" + mimetype.Detect(data).Extension(), data})
		}
	}
	return files
}

// picturesInWord returns the pictures and the embedded files of the body. A header's are its letterhead.
func picturesInWord(data []byte) (files []file, _ error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	left := int64(ledger.MaxFileBytes)
	unpack := func(name string) ([]byte, error) {
		// The zip reader refuses a part that is longer than it says.
		if info, err := fs.Stat(archive, name); err == nil {
			if left -= info.Size(); left < 0 || info.Size() < 0 {
				return nil, fmt.Errorf("it is too large: its pictures unpack to over %d MB", ledger.MaxFileBytes>>20)
			}
		}
		return fs.ReadFile(archive, name)
	}
	var links struct {
		Relationship []struct {
			Type       string `xml:",attr"`
			Target     string `xml:",attr"`
			TargetMode string `xml:",attr"`
		}
	}
	// Word on the web calls the body document2.xml.
	lists, err := fs.Glob(archive, "word/_rels/document*.xml.rels")
	if len(lists) == 0 {
		return nil, err
	}
	listed, err := unpack(lists[0])
	if err == nil {
		err = xml.Unmarshal(listed, &links)
	}
	for _, link := range links.Relationship {
		if err != nil || link.TargetMode == "External" || !slices.Contains([]string{"image", "package", "oleObject", "aFChunk"}, path.Base(link.Type)) {
			continue
		}
		name, absolute := strings.CutPrefix(link.Target, "/")
		if !absolute {
			name = path.Join("word", name)
		}
		if data, err = unpack(name); err == nil && !isSpeck(data) {
			files = append(files, file{name, data})
		}
	}
	return files, err
}
