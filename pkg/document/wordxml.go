package document

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/charset"
)

// Limits on the XML of one Word file, all parts together. A page takes about 20 KB and 400 elements.
const (
	maxUnpackedBytes = 128 << 20
	maxElements      = 2_000_000
	maxTokenBytes    = 4 << 20
	maxDepth         = 200
)

var (
	zipSignature = []byte("PK\x03\x04")
	// compoundSignature begins both an old .doc file and an encrypted .docx.
	compoundSignature = []byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")
	encryptedStream   = []byte("E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k\x00")
)

// element is a node of XML, without its namespace. A nil element has no children and no attributes.
type element struct {
	name, text string
	// attributes holds names and values by turns.
	attributes []string
	children   []*element
}

func (e *element) all() []*element {
	if e == nil {
		return nil
	}
	return e.children
}

func (e *element) child(path ...string) *element {
	for _, name := range path {
		i := slices.IndexFunc(e.all(), func(c *element) bool { return c.name == name })
		if i < 0 {
			return nil
		}
		e = e.children[i]
	}
	return e
}

func (e *element) attribute(name string) string {
	for i := 0; e != nil && i < len(e.attributes); i += 2 {
		if e.attributes[i] == name {
			return e.attributes[i+1]
		}
	}
	return ""
}

func (e *element) value() string { return e.attribute("val") }

func (e *element) number(otherwise int) int {
	if n, err := strconv.Atoi(e.value()); err == nil {
		return n
	}
	return otherwise
}

// on reads a switch such as <w:b/>.
func (e *element) on() bool {
	return e != nil && e.value() != "0" && e.value() != "false" && e.value() != "off"
}

// archive is the zip file that holds a Word document's parts.
type archive struct {
	files *zip.Reader
	// bytes and elements are what may still be read.
	bytes    int64
	elements int
}

func openArchive(data []byte) (*archive, error) {
	if bytes.HasPrefix(data, compoundSignature) {
		if bytes.Contains(data, encryptedStream) {
			return nil, fail(ErrEncrypted, "save a copy without the password")
		}
		return nil, fail(ErrUnsupported, "it is in an old Office format: save it as .docx or PDF")
	}
	files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	switch {
	case err != nil:
		return nil, fail(ErrDamaged, "it is not a whole Word file")
	case slices.ContainsFunc(files.File, func(f *zip.File) bool { return f.Flags&1 != 0 }):
		return nil, fail(ErrEncrypted, "save a copy without the password")
	}
	return &archive{files: files, bytes: maxUnpackedBytes, elements: maxElements}, nil
}

// related returns the parts that a part refers to, by the kind of relation and by id. The package itself is the part "".
func (a *archive) related(ctx context.Context, part string) (parts map[string][]string, links map[string]string, _ error) {
	folder, file := path.Split(part)
	relations, err := a.parse(ctx, folder+"_rels/"+file+".rels")
	parts, links = map[string][]string{}, map[string]string{}
	for _, r := range relations.all() {
		target, absolute := strings.CutPrefix(r.attribute("Target"), "/")
		if !absolute {
			target = path.Join(folder, target)
		}
		kind := path.Base(r.attribute("Type"))
		if parts[kind] = append(parts[kind], target); r.attribute("TargetMode") != "External" && r.attribute("Id") != "" {
			links[r.attribute("Id")] = target
		}
	}
	return parts, links, err
}

// parse returns the root of a part, or nil if there is no such part.
func (a *archive) parse(ctx context.Context, part string) (*element, error) {
	file, err := a.files.Open(part)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fail(ErrDamaged, "its part %q cannot be unpacked", part)
	}
	defer func() { _ = file.Close() }()
	// The zip reader gives no more than the size that is declared.
	if info, err := file.Stat(); err != nil || info.Size() < 0 || info.Size() > a.bytes {
		return nil, fail(ErrTooLarge, "it unpacks to over %d MB", maxUnpackedBytes>>20)
	} else {
		a.bytes -= info.Size()
	}
	decoder := xml.NewDecoder(&shortTokens{Reader: file})
	decoder.CharsetReader = charset.NewReaderLabel
	open := []*element{{}}
	for ctx.Err() == nil {
		token, err := decoder.Token()
		parent := open[len(open)-1]
		switch {
		case errors.Is(err, io.EOF) && len(parent.children) > 0:
			return parent.children[0], nil
		case errors.Is(err, ErrTooLarge):
			return nil, err
		case err != nil:
			return nil, fail(ErrDamaged, "its part %q cannot be read", part)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if a.elements -= 1 + len(token.Attr)/4; a.elements < 0 || len(open) > maxDepth {
				return nil, fail(ErrTooLarge, "it has over %d elements, or nests over %d deep", maxElements, maxDepth)
			}
			e := &element{name: token.Name.Local}
			for _, attribute := range token.Attr {
				if !strings.HasPrefix(attribute.Name.Local, "rsid") {
					e.attributes = append(e.attributes, attribute.Name.Local, attribute.Value)
				}
			}
			parent.children, open = append(parent.children, e), append(open, e)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			if parent.name == "t" || parent.name == "instrText" {
				if a.elements--; a.elements < 0 || len(parent.text) > 1<<16 {
					return nil, errTooMuchText()
				}
				parent.text += string(token)
			}
		}
	}
	return nil, ctx.Err()
}

// shortTokens stops a tag or a text that does not end, of which the decoder would hold all.
type shortTokens struct {
	io.Reader
	run int
}

func (s *shortTokens) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	if s.run += n; bytes.IndexByte(p[:n], '<') >= 0 {
		s.run = 0
	} else if s.run > maxTokenBytes {
		return 0, fail(ErrTooLarge, "one tag or run of text is over %d MB", maxTokenBytes>>20)
	}
	return n, err
}
