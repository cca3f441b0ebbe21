package exhibit_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/jpeg"
	"image/png"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/gavel/gavel/internal/dev/sample"
	"github.com/gavel/gavel/pkg/exhibit"
	"github.com/gavel/gavel/pkg/ledger"
)

func read(t *testing.T, name string, data []byte) ([]ledger.Evidence, error) {
	return exhibit.Read(t.Context(), []ledger.Evidence{ledger.Attach("x", name, data)})
}

// outline writes each exhibit as ID=TEXT, with | between pages and @ for a picture.
func outline(items []ledger.Evidence) (all []string) {
	for _, item := range items {
		all = append(all, item.ID+"="+strings.NewReplacer(ledger.PageBreak, "|", ledger.PictureMark, "@").Replace(strings.Join(strings.FieldsFunc(item.Text, func(r rune) bool { return r == ' ' || r == '\n' }), " ")))
	}
	return all
}

const mailHead = "From: Buyer <buyer@example.com> Subject: My kettle "

func TestEachKindOfFile(t *testing.T) {
	t.Parallel()
	photo, report := sample.PNG(40, 40), strings.TrimSpace(strings.Repeat("The base is cracked.\n", 15))
	for name, c := range map[string]struct {
		data []byte
		want []string
	}{
		"mixed.pdf":  {sample.PDF("Paid 34.00", sample.Scan, "", "Thanks"), []string{"x=Paid 34.00|@||Thanks"}},
		"report.pdf": {sample.PDF(sample.Photo + report), []string{"x=" + strings.ReplaceAll(report, "\n", " ") + "@"}},
		"no name":    {sample.PDF("Paid"), []string{"x=Paid"}},
		"wrong.txt":  {photo, []string{"x=@"}},
		"drawn.svg":  {[]byte(`<svg xmlns="http://www.w3.org/2000/svg"><text>Paid</text></svg>`), []string{"x=@"}},
		"note.docx":  {sample.Word("See the photo.", photo), []string{"x=See the photo.", "x/image1.png=@"}},
		"page.html": {[]byte(`<p>Paid &amp; sent<script>alert(1)</script><img src="data:image/png;base64,` + base64.StdEncoding.EncodeToString(photo) + `">`),
			[]string{"x=Paid & sent", "x/picture.png=@"}},
		"memo.txt": {[]byte("From: Ana\nTo: Ben\nSubject: Refund\nAmount: 50\n\nPaid."), []string{"x=From: Ana To: Ben Subject: Refund Amount: 50 Paid."}},
		"parts.eml": {sample.Mail("Hi", map[string][]byte{"ATT00001.htm": []byte("<html><body></body></html>"), "short.txt": []byte("\xcd\xcb\xbf\xee")}),
			[]string{"x=" + mailHead + "Attached: ATT00001.htm Attached: short.txt Hi", "x/short.txt=@"}},
		"padded.txt": {[]byte("Paid in full\x00\nThanks\x00\x00\x00\x00"), []string{"x=Paid in full Thanks"}},
		"marks.txt":  {[]byte("one\ftwo\uFFFCthree"), []string{"x=one two three"}},
		"nested.eml": {sample.Mail("It leaks.", map[string][]byte{
			"a#1.txt": []byte("Receipt"), "blank.txt": []byte("\r\n"), "pixel.png": sample.PNG(1, 1), "sheet.zip": sample.Zip(map[string][]byte{"a": {1}}),
			"old.eml": sample.Mail("It fell.", map[string][]byte{"../dent.png": photo}),
		}), []string{
			"x=" + mailHead + "Attached: a#1.txt Attached: old.eml Attached: sheet.zip It leaks.", "x/a_1.txt=Receipt",
			"x/old.eml=" + mailHead + "Attached: ../dent.png It fell.", "x/old.eml/dent.png=@", "x/sheet.zip=@",
		}},
		"rich.eml": {[]byte("Subject: =?gb2312?B?zcu/7g==?=\nContent-Type: multipart/alternative; boundary=b\n\n--b\n\nUse an HTML client.\n--b\n" +
			"Content-Type: text/html; charset=iso-8859-1\nContent-Transfer-Encoding: quoted-printable\n\n<meta charset=3Diso-8859-1><p>Caf=E9 pa=\nid</p>\n--b--\n"),
			[]string{"x=Subject: 退款 Café paid"}},
		"twice.eml": {[]byte("Subject: s\nContent-Type: multipart/mixed; boundary=b\n\n" + strings.Repeat("--b\nContent-Type: message/rfc822\n\nSubject: inner\n\nHello\n", 2) + "--b--\n"),
			[]string{"x=Subject: s Attached: message.eml Attached: message.eml", "x/message.eml=Subject: inner Hello", "x/2-message.eml=Subject: inner Hello"}},
	} {
		items, err := read(t, name, c.data)
		if got := outline(items); err != nil || fmt.Sprintf("%q", got) != fmt.Sprintf("%q", c.want) {
			t.Errorf("%s: got %q, %v\nwant %q", name, got, err, c.want)
		}
		for _, enclosed := range items[min(1, len(items)):] {
			if enclosed.Original.Within != "x" {
				t.Errorf("%s is within %q", enclosed.ID, enclosed.Original.Within)
			}
		}
	}
}

func TestAPictureIsUnreadUnlessItIsALogo(t *testing.T) {
	t.Parallel()
	mail := func(page string) []byte {
		return []byte("Subject: s\nContent-Type: multipart/related; boundary=b\n\n--b\nContent-Type: text/html\n\n" + page +
			"\n--b\nContent-Type: image/png; name=a.png\nContent-ID: <a>\nContent-Transfer-Encoding: base64\n\n" +
			base64.StdEncoding.EncodeToString(sample.PNG(300, 300)) + "\n--b--\n")
	}
	const small, attached = ` width=120 height=40>`, "x=Subject: s Attached: a.png Paid;x/a.png=@"
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"slip.pdf":      {sample.PDF(sample.Slip + "Receipt"), "x=Receipt@"},
		"logo.pdf":      {sample.PDF(sample.Logo+"Invoice", sample.Logo+"Paid"), "x=Invoice|Paid"},
		"only.pdf":      {sample.PDF(sample.Logo), "x=@"},
		"head.html":     {[]byte(`<img src=a.png` + small + `<p>Paid<img src=b.png width=16 height=16><img src=/logo.svg>`), "x=Paid"},
		"saved.html":    {[]byte(`<p>Paid<img src=files/a.png` + small), "x=Paid@"},
		"hosted.html":   {[]byte(`<p>Paid<img src=https://example.com/a.jpg>`), "x=Paid@"},
		"large.html":    {[]byte(`<img src=logo.png style="width:6in;height:4in"><p>Paid`), "x=Paid@"},
		"framed.html":   {[]byte(`<p>Paid<iframe src=a.pdf></iframe>`), "x=Paid@"},
		"signature.eml": {mail(`<p>Paid<a href=x><img src=cid:a` + small + `</a>`), "x=Subject: s Paid"},
		"pasted.eml":    {mail(`<p>Paid<img src=cid:a` + small), attached},
		"twice.eml":     {mail(`<img src=cid:a width=600 height=400><p>Paid<img alt=Logo src=cid:a` + small), attached},
		"misprint.eml":  {mail(`<p>Paid<img alt="The logo is smudged" src=cid:a>`), attached},
		"lost.eml":      {mail(`<p>Paid<img src=cid:b>`), "x=Subject: s Attached: a.png Paid@;x/a.png=@"},
	} {
		if items, err := read(t, name, c.data); err != nil || strings.Join(outline(items), ";") != c.want {
			t.Errorf("%s: got %q, %v, want %q", name, outline(items), err, c.want)
		}
	}
}

func TestTextInTheUsualEncodings(t *testing.T) {
	const western, chinese = "The café charged £34.00 for the kettle.", "我在三月四日购买了这个电热水壶，使用不到两周就无法加热。我没有摔过它，请为我更换一个新的。"
	for _, c := range [][2]string{
		{"utf-8", "\ufeff" + chinese}, {"utf-16le", "\ufeff" + chinese}, {"utf-16be", "\ufeff" + western}, {"utf-16le", western}, {"utf-16be", western},
		{"windows-1252", western}, {"windows-1252", "€5"}, {"windows-1252", "Die Größe des Geräts ist falsch, und ich möchte für den Schaden eine Rückzahlung."},
		{"gbk", chinese},
		{"big5", "我在三月四日購買了這個電熱水壺，使用不到兩週就無法加熱。我沒有摔過它，請為我更換一個新的。"},
		{"shift_jis", "三月四日にこの電気ケトルを購入しましたが、二週間で加熱しなくなりました。落としたことはありません。"},
		{"euc-kr", "3월 4일에 이 전기 주전자를 구입했는데 2주 만에 가열이 되지 않습니다. 떨어뜨린 적이 없습니다."},
		{"windows-1251", "Я купил этот чайник четвертого марта, и через две недели он перестал нагревать воду. Я его не ронял."},
		{"windows-1250", "Kupiłem ten czajnik w marcu i już po dwóch tygodniach przestał grzać wodę. Nigdy nie upadł, więc proszę o wymianę na nowy."},
	} {
		encoding, _ := htmlindex.Get(c[0])
		data, err := encoding.NewEncoder().Bytes([]byte(c[1]))
		if err != nil {
			t.Fatal(err)
		}
		if items, err := read(t, "note.txt", data); err != nil || items[0].Text != strings.TrimPrefix(c[1], "\ufeff") {
			t.Errorf("%s %.20s: got %q, %v", c[0], c[1], outline(items), err)
		}
	}
}

// claiming is a small picture that says it is of any size.
func claiming(side uint32) []byte {
	data := sample.PNG(40, 40)
	binary.BigEndian.PutUint32(data[16:], side)
	binary.BigEndian.PutUint32(data[20:], side)
	binary.BigEndian.PutUint32(data[29:], crc32.ChecksumIEEE(data[12:29]))
	return data
}

func TestABadFileIsRefusedByName(t *testing.T) {
	t.Parallel()
	deep, many := []byte("Subject: s\n\nText"), map[string][]byte{}
	for range 9 {
		deep = sample.Mail("See within.", map[string][]byte{"inner.eml": deep})
	}
	for i := range 600 {
		many[fmt.Sprint(i, ".txt")] = []byte("text")
	}
	const key = "(0123456789abcdef0123456789abcdef)"
	whole := sample.Mail("It leaks.", map[string][]byte{"photo.png": sample.PNG(400, 400)})
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"empty.txt": {nil, "it is empty"},
		"blank.txt": {[]byte("\ufeff \r\n"), "it is empty"},
		"short.txt": {[]byte("\xcd\xcb\xbf\xee"), "its encoding cannot be told"},
		"blank.pdf": {sample.PDF(""), "it has no text"},
		"cut.pdf":   {sample.PDF("Paid")[:200], "it is damaged"},
		"text.pdf":  {[]byte("Not found"), "it is damaged"},
		"cut.docx":  {sample.Word("Paid", nil)[:150], "it is damaged"},
		"locked.pdf": {[]byte("%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Count 0/Kids[]>>endobj\n" +
			"trailer<</Root 1 0 R/Encrypt<</Filter/Standard/V 1/R 2/P -1/O" + key + "/U" + key + ">>/ID[(a)(a)]>>"), "it is encrypted"},
		"locked.docx": {[]byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + strings.Join(strings.Split("EncryptedPackage", ""), "\x00")), "it is encrypted"},
		"cut.png":     {sample.PNG(400, 400)[:100], "it is damaged"},
		"text.jpg":    {[]byte("Not found"), "it is damaged"},
		"huge.png":    {claiming(60000), "60000 by 60000 pixels"},
		"huge.txt":    {make([]byte, ledger.MaxFileBytes+1), "limit of 50 MB"},
		"long.txt":    {bytes.Repeat([]byte("word "), ledger.MaxFileTextBytes/5+1), "limit of 16 MB"},
		"bomb.docx":   {sample.Word("Paid", make([]byte, ledger.MaxFileBytes+1)), "it is too large"},
		"files.zip":   {sample.Zip(many), "save it as one of them"},
		"data.bin":    {[]byte{1, 0, 2, 0, 0xfe, 0, 0, 3}, "save it as one of them"},
		"cut.eml":     {whole[:len(whole)-40], "it is damaged"},
		"words.eml":   {[]byte("no header here\n"), "it is damaged"},
		"sealed.eml":  {[]byte("Subject: s\nContent-Type: application/pkcs7-mime; smime-type=enveloped-data\n\nMIAG"), "it is encrypted"},
		"inner.eml":   {deep, "more than 8 deep"},
		"many.eml":    {sample.Mail("All of them.", many), "more than 500 files"},
		"bad.eml":     {sample.Mail("See it.", map[string][]byte{"bad.eml.pdf": []byte("%PDF-1.4 cut")}), `exhibit "x/bad.eml.pdf": it is damaged`},
	} {
		_, err := read(t, name, c.data)
		if refusal, ok := errors.AsType[ledger.FileError](err); !ok || !strings.HasPrefix(refusal.File, name) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
	}
	if _, err := exhibit.Read(t.Context(), []ledger.Evidence{{ID: "x", File: "exhibit.go"}}); !errors.Is(err, exhibit.ErrNotAttached) {
		t.Errorf("a path gave %v", err)
	}
}

func TestAPictureIsDrawnSmallAndOnWhite(t *testing.T) {
	var transparent bytes.Buffer
	if err := png.Encode(&transparent, image.NewNRGBA(image.Rect(0, 0, 3136, 20))); err != nil {
		t.Fatal(err)
	}
	drawn, err := exhibit.Picture(t.Context(), ledger.Original{Type: "image/png"}, transparent.Bytes(), 0)
	if err != nil {
		t.Fatal(err)
	}
	picture, err := jpeg.Decode(bytes.NewReader(drawn))
	if err != nil {
		t.Fatal(err)
	}
	if red, _, _, _ := picture.At(5, 5).RGBA(); picture.Bounds().Size() != image.Pt(1568, 10) || red < 0xf000 {
		t.Errorf("it is %v, and its red is %x", picture.Bounds(), red)
	}
}

// Whatever is accepted has a text or a picture, and can be stored.
func FuzzRead(f *testing.F) {
	photo := sample.PNG(20, 20)
	f.Add("a.eml", sample.Mail("It leaks.", map[string][]byte{"a.png": photo, "b.eml": sample.Mail("Hi", nil)}))
	f.Add("a.eml", []byte("Subject: =?utf-8?q?a?=\nContent-Type: text/html; charset=gbk\n\n<p>a<img src=cid:a>"))
	f.Add("a.html", []byte(`<img src="data:image/png;base64,`+base64.StdEncoding.EncodeToString(photo)+`">`))
	f.Add("a.docx", sample.Word("Paid", photo))
	f.Add("a.txt", []byte("caf\xe9"))
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		if bytes.Contains(data, []byte("%PDF")) || strings.HasSuffix(name, ".pdf") {
			t.Skip("PDFium reads these, in its sandbox")
		}
		items, err := read(t, name, data)
		if _, refused := errors.AsType[ledger.FileError](err); err != nil && !refused {
			t.Fatal(err)
		}
		if err := (ledger.Case{ID: "c", Evidence: items}).Validate(); err != nil {
			t.Fatal(err)
		}
		for _, item := range items {
			if blank := strings.TrimSpace(item.Text) == ""; blank || !utf8.ValidString(item.Text) || len(item.Pages()) != max(1, item.Original.Pages) {
				t.Fatalf("%s has %q", item.ID, item.Text)
			}
		}
	})
}
