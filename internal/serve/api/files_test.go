package api_test

import (
	"bytes"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/ledger"
)

// upload sends parts that are given as NAME or NAME=FILENAME, and then their content.
func (s server) upload(path string, parts ...string) answer {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for part := range slices.Chunk(parts, 2) {
		name, file, _ := strings.Cut(part[0], "=")
		must(must(form.CreateFormFile(name, file)).Write([]byte(part[1])))
	}
	must(0, form.Close())
	return s.with("Content-Type", form.FormDataContentType()).send(http.MethodPost, path, &body)
}

const namesAFile = `"evidence": [{"id": "page", "file": "scans/page.html"}]`

func TestAnUploadIsDecidedAndComesBackOnlyThroughItsCase(t *testing.T) {
	s := serve(t, newBed(t, 1), settings{})
	const page = "<p>Paid<script>alert(1)</script>"
	s.upload("/v1/decide", "case", kettle("a", namesAFile), "file.page", page, "file.note=收据.txt", "Sent back.").is(200, `"status":"decided"`)
	s.upload("/v1/cases", "file.note=other.txt", "Sent back.", "case", kettle("a", namesAFile), "file.page", page).is(200)
	s.upload("/v1/cases", "case", kettle("a", namesAFile), "file.page", page+" ").is(409)

	file := s.get("/v1/case/file?id=a&exhibit=evidence:page").is(200)
	same(t, "the file", file.body, page)
	for name, want := range map[string]string{
		"Content-Type": "application/octet-stream", "Content-Disposition": "attachment; filename=page.html", "Content-Security-Policy": "sandbox; default-src 'none'",
	} {
		same(t, name, file.header.Get(name), want)
	}
	s.post("/v1/cases", kettle("b")).is(202)
	s.get("/v1/case/file?id=b&exhibit=page").is(404, "no file")
	s.get("/v1/case/file?id=b&exhibit=" + ledger.Hash([]byte(page))).is(404)

	s.post("/v1/decide", `{"id": "c"}`).is(200, "needs_info")
	s.upload("/v1/case/amend?id=c", "amendment", `{"facts": {"order_id": "A-7"}}`, "file.page=p.html", page).is(200)
	same(t, "the amendment's file", s.get("/v1/case/file?id=c&exhibit=page").is(200).body, page)
}

func TestAnUploadThatCannotBeUsedIsRefusedByName(t *testing.T) {
	s := serve(t, newBed(t, 1), settings{})
	s.post("/v1/cases", kettle("a", namesAFile)).is(422, "scans/page.html", "multipart/form-data")
	s.post("/v1/batch", "id,order_id,file.page\na,A-7,files_test.go\n").is(200, `"rejected":1`, "multipart/form-data")
	s.upload("/v1/cases", "case", kettle("a", namesAFile), "file.other=o.txt", "Text").is(422, "scans/page.html")
	s.upload("/v1/cases", "case", kettle("a"), "file.x=cut.png", "\x89PNG\r\n\x1a\n").is(422, "cut.png", "damaged")
	s.upload("/v1/cases", "case", kettle("a"), "file.x=big.txt", strings.Repeat("a", ledger.MaxFileBytes+1)).is(413, "big.txt", "50 MB")
	s.upload("/v1/cases", "case", kettle("a"), "file.x=a.txt", "One", "file.x=b.txt", "Two").is(422, "given twice")
	s.upload("/v1/cases", "case", kettle("a"), "invoice=a.txt", "One").is(422, "file.ID")
	s.with("Content-Type", "multipart/form-data; boundary=b").post("/v1/cases", "--b\r\nContent-Disposition: form-data; name=case\r\n\r\n{").is(400, "cut short")
	s.get("/v1/case?id=a").is(404)

	s.post("/v1/decide", `{"id": "c"}`).is(200, "needs_info")
	forged := `"evidence": [{"id": "x", "text": "Paid", "original": {"sha256": "00", "bytes": 1, "type": "application/pdf"}}]`
	s.post("/v1/cases", kettle("d", forged)).is(422, "send the file itself")
	s.post("/v1/case/amend?id=c", "{"+forged+"}").is(422)
	s.post("/v1/case/amend?id=c", "{"+namesAFile+"}").is(422, "multipart/form-data")
}
