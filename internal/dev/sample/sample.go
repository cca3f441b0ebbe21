// Package sample writes small files for tests of evidence.
package sample

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"maps"
	"slices"
	"strings"
)

// Scan, at the start of a page's text, makes the page an image. Photo and Slip put smaller ones below the text, and Logo one beside its first line.
const (
	Scan  = "<scan>"
	Photo = "<photo>"
	Slip  = "<slip>"
	Logo  = "<logo>"
)

// PDF has a page for each text, with a line for each of its lines.
func PDF(pages ...string) []byte {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
		"<</Subtype/Image/Width 2/Height 2/ColorSpace/DeviceGray/BitsPerComponent 8/Length 4>>\nstream\n0zz0\nendstream"}
	var kids string
	for _, text := range pages {
		var drawing string
		for mark, box := range map[string]string{Scan: "595 0 0 842 0 0", Photo: "300 0 0 300 70 70", Slip: "120 0 0 40 70 700", Logo: "120 0 0 80 400 730"} {
			if rest, marked := strings.CutPrefix(text, mark); marked {
				text, drawing = rest, "q "+box+" cm /I Do Q\n"
			}
		}
		if text != "" {
			drawing += "BT /F 10 Tf 14 TL 70 790 Td (" + strings.ReplaceAll(text, "\n", ") ' (") + ") ' ET"
		}
		objects = append(objects, fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(drawing), drawing), fmt.Sprintf(
			"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>/XObject<</I 4 0 R>>>>/Contents %d 0 R>>", len(objects)+1))
		kids += fmt.Sprintf("%d 0 R ", len(objects))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", kids, len(pages))
	out, table := []byte("%PDF-1.4\n"), fmt.Appendf(nil, "xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table = fmt.Appendf(table, "%010d 00000 n \n", len(out))
		out = fmt.Appendf(out, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(out, "%strailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", table, len(objects)+1, len(out))
}

// PNG is a black picture.
func PNG(width, height int) []byte {
	var out bytes.Buffer
	_ = png.Encode(&out, image.NewGray(image.Rect(0, 0, width, height))) // It writes to memory.
	return out.Bytes()
}

// Mail is a message with attachments, by name.
func Mail(body string, attachments map[string][]byte) []byte {
	out := []byte("From: Buyer <buyer@example.com>\r\nSubject: My kettle\r\nMIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary=edge\r\n\r\n" +
		"--edge\r\nContent-Type: text/plain; charset=utf-8\r\n\r\n" + body + "\r\n")
	for _, name := range slices.Sorted(maps.Keys(attachments)) {
		out = fmt.Appendf(out, "--edge\r\nContent-Type: application/octet-stream\r\nContent-Disposition: attachment; filename=%q\r\n"+
			"Content-Transfer-Encoding: base64\r\n\r\n%s\r\n", name, base64.StdEncoding.EncodeToString(attachments[name]))
	}
	return append(out, "--edge--\r\n"...)
}

// Zip is an archive of files, by name.
func Zip(files map[string][]byte) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, _ := archive.Create(name) // These write to memory.
		_, _ = file.Write(files[name])
	}
	_ = archive.Close()
	return out.Bytes()
}

// Word is a document of one paragraph, and then a picture unless that is nil.
func Word(text string, picture []byte) []byte {
	const spaces = "http://schemas.openxmlformats.org/"
	body, files := "<w:p><w:r><w:t>"+text+"</w:t></w:r></w:p>", map[string][]byte{"[Content_Types].xml": []byte("<Types/>")}
	files["_rels/.rels"] = []byte(`<Relationships><Relationship Id="r1" Type="` + spaces + `officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>`)
	if picture != nil {
		body += `<w:p><w:r><w:drawing><a:blip xmlns:a="` + spaces + `drawingml/2006/main" embed="r1"/></w:drawing></w:r></w:p>`
		files["word/media/image1.png"] = picture
		files["word/_rels/document.xml.rels"] = []byte(`<Relationships><Relationship Id="r1" Type="` + spaces +
			`officeDocument/2006/relationships/image" Target="media/image1.png"/></Relationships>`)
	}
	files["word/document.xml"] = []byte(`<w:document xmlns:w="` + spaces + `wordprocessingml/2006/main"><w:body>` + body + "</w:body></w:document>")
	return Zip(files)
}
