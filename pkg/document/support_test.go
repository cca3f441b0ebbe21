package document_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/document"
)

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func mustRead(t *testing.T, name string, data []byte) *document.Document {
	t.Helper()
	doc, err := document.Read(t.Context(), name, data)
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

// body writes the blocks that are part of the text, with # before a heading and ¶ between them.
func body(doc *document.Document) string {
	var blocks []string
	for _, b := range doc.Blocks {
		if b.Kind == document.Heading {
			b.Text = strings.Repeat("#", b.Level) + b.Text
		}
		if b.Kind != document.Margin && b.Kind != document.Contents {
			blocks = append(blocks, strings.TrimSpace(b.Text))
		}
	}
	return strings.Join(blocks, "¶")
}

// docx packs the body of a Word file, with other parts given as a kind and its content by turns.
func docx(text string, parts ...string) []byte {
	var out bytes.Buffer
	files := zip.NewWriter(&out)
	add := func(name, content string) {
		file, _ := files.Create(name)
		_, _ = file.Write([]byte("<root>" + content + "</root>"))
	}
	add("_rels/.rels", `<Relationship Type="x/officeDocument" Target="word/document.xml"/>`)
	add("word/document.xml", "<body>"+text+"</body>")
	relations := ""
	for part := range slices.Chunk(parts, 2) {
		add("word/"+part[0]+".xml", part[1])
		relations += fmt.Sprintf(`<Relationship Type="x/%s" Target="%[1]s.xml"/>`, part[0])
	}
	add("word/_rels/document.xml.rels", relations)
	_ = files.Close()
	return out.Bytes()
}

func run(text string) string { return "<r><t>" + text + "</t></r>" }

func para(properties, text string) string {
	return "<p><pPr>" + properties + "</pPr>" + run(text) + "</p>"
}

// pdf writes a file with one page for each content stream.
func pdf(trailer string, pages ...string) []byte {
	var objects, kids strings.Builder
	for i, content := range pages {
		fmt.Fprintf(&kids, "%d 0 R ", 3+2*i)
		fmt.Fprintf(&objects, "%d 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents %d 0 R"+
			"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n", 3+2*i, 4+2*i)
		fmt.Fprintf(&objects, "%d 0 obj<</Length %d>>stream\n%s\nendstream endobj\n", 4+2*i, len(content), content)
	}
	return fmt.Appendf(nil, "%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Count %d/Kids[%s]>>endobj\n%strailer<</Root 1 0 R%s>>\n%%%%EOF",
		len(pages), kids.String(), objects.String(), trailer)
}

// at sets lines of 10-point text, one under another.
func at(x, y int, lines ...string) (content string) {
	for i, line := range lines {
		content += fmt.Sprintf("BT /F 10 Tf %d %d Td (%s) Tj ET\n", x, y-12*i, line)
	}
	return content
}

// picture covers a page with one grey pixel.
const picture = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q\n"
