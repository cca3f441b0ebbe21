package document_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/evidence"
)

const wordLists = `
<abstractNum abstractNumId="1">
	<lvl ilvl="0"><start val="4"/><numFmt val="upperRoman"/><lvlText val="Article %1"/><pStyle val="Head"/></lvl>
	<lvl ilvl="1"><start val="1"/><numFmt val="decimal"/><isLgl/><lvlText val="%1.%2"/></lvl>
	<lvl ilvl="2"><start val="1"/><numFmt val="lowerLetter"/><lvlText val="(%3)"/></lvl>
</abstractNum>
<abstractNum abstractNumId="2"><lvl ilvl="0"><start val="109"/><numFmt val="chineseCountingThousand"/><lvlText val="第%1条"/></lvl></abstractNum>
<num numId="1"><abstractNumId val="1"/></num>
<num numId="2"><abstractNumId val="2"/></num>
<num numId="3"><abstractNumId val="2"/><lvlOverride ilvl="0"><startOverride val="10"/></lvlOverride></num>`

const wordStyles = `
<style styleId="Head"><name val="heading 1"/><pPr><numPr><numId val="1"/></numPr></pPr></style>
<style styleId="Mine"><name val="mine"/><basedOn val="Head"/><pPr><outlineLvl val="0"/></pPr></style>
<style styleId="Verz1"><name val="toc 1"/></style>
<style styleId="Old"><name val="old"/><rPr><strike/></rPr></style>`

func listed(list, depth int, text string) string {
	return para(fmt.Sprintf(`<numPr><ilvl val="%d"/><numId val="%d"/></numPr>`, depth, list), text)
}

var wordBodies = map[string]string{
	para(`<pStyle val="Head"/>`, "Fees") + listed(1, 1, "Pay:") + listed(1, 2, "tax") + listed(1, 2, "duty") + listed(1, 1, "Send:") + listed(1, 2, "it") +
		para(`<pStyle val="Mine"/>`, "End") + listed(1, 1, "Go."): "#Article IV Fees¶4.1 Pay:¶(a) tax¶(b) duty¶4.2 Send:¶(a) it¶#Article V End¶5.1 Go.",
	listed(2, 0, "甲") + listed(2, 0, "乙") + listed(3, 0, "丙") + listed(3, 0, "丁"): "第一百零九条 甲¶第一百一十条 乙¶第十条 丙¶第十一条 丁",
	// A paragraph that was deleted takes no number.
	listed(1, 1, "One.") + `<p><pPr><numPr><ilvl val="1"/><numId val="1"/></numPr><rPr><del/></rPr></pPr><del><r><delText>Old.</delText></r></del></p>` +
		listed(1, 1, "Two."): "4.1 One.¶4.2 Two.",
	`<p>` + run("In ") + `<del><r><delText>60</delText></r></del><ins>` + run("30") + `</ins><r><rPr><vanish/></rPr><t>0</t></r>` +
		`<r><rPr><rStyle val="Old"/></rPr><t> working</t></r><r><commentReference id="1"/></r>` + run(" days") + `</p>`: "In 30 days",
	para(`<pStyle val="Verz1"/>`, "Fees 2") + `<p><r><fldChar fldCharType="begin"/><instrText>TOC \o</instrText></r>` + run("Tax 3") +
		`<r><fldChar fldCharType="end"/></r></p>` + para("", "Pay."): "Pay.",
	`<tbl><tr><tc><tcPr><vMerge val="restart"/></tcPr>` + para("", "Bag") + `</tc><tc>` + para("", "$5") + `</tc></tr>` +
		`<tr><tc><tcPr><vMerge/></tcPr><p/></tc><tc>` + para("", "$9") + `</tc></tr></tbl>`: "| Bag | $5 |¶| Bag | $9 |",
}

func TestWord(t *testing.T) {
	for text, want := range wordBodies {
		if got := body(mustRead(t, "a.docx", docx(text, "numbering", wordLists, "styles", wordStyles))); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWordPagesAreThoseThatWordMarked(t *testing.T) {
	doc := mustRead(t, "a.docx", docx(para("", "One.")+`<p><r><lastRenderedPageBreak/><t>Two.</t></r></p>`, "header", para("", "Invoice 7")))
	if len(doc.Pages) != 2 || !strings.Contains(doc.Pages[0].Text, "Invoice 7") || doc.Pages[1].Text != "Two." || body(doc) != "One.¶Two." {
		t.Errorf("got %+v", doc)
	}
	if doc := mustRead(t, "a.docx", docx(`<p><r><drawing><blip/></drawing></r></p>`)); len(doc.Unread()) != 1 {
		t.Errorf("a picture alone is read as %+v", doc)
	}
}

func FuzzWord(f *testing.F) {
	for text := range wordBodies {
		f.Add(text, wordLists, wordStyles)
	}
	f.Fuzz(func(t *testing.T, text, lists, styles string) {
		splits(t, "a.docx", docx(text, "numbering", lists, "styles", styles))
	})
}

func TestAWordPictureIsALogoOnlyByItsSizeAndPlace(t *testing.T) {
	drawing := func(inches int, content string) string {
		return fmt.Sprintf(`<p><r><drawing><inline><extent cx="%d" cy="%[1]d"/>%s</inline></drawing></r></p>`, inches*914400, content)
	}
	const image = `<blip embed="r1"/>`
	text := para("", "1.1 Pay.")
	for name, c := range map[string]struct {
		file []byte
		logo bool
	}{
		"small and first":   {docx(drawing(1, image) + text), true},
		"small and named":   {docx(text + drawing(1, `<docPr descr="Logo"/>`+image)), true},
		"small in a header": {docx(text, "header", drawing(1, image)), true},
		"small and later":   {docx(text + drawing(1, image)), false},
		"large and first":   {docx(drawing(4, image) + text), false},
		"large in a header": {docx(text, "header", drawing(4, image)), false},
		"a chart":           {docx(text + drawing(4, "<chart/>")), false},
		"in a cell":         {docx(text + "<tbl><tr><tc>" + para("", "Fee") + "</tc><tc>" + drawing(1, image) + "</tc></tr></tbl>"), false},
	} {
		doc := mustRead(t, "a.docx", c.file)
		clauses, err := evidence.Split(doc, nil)
		if err != nil || len(doc.Pictures) != 1 || doc.Pictures[0].Logo != c.logo || strings.HasSuffix(clauses[0].Text, evidence.PictureNote) == c.logo {
			t.Errorf("%s: got %+v in %+v, %v", name, doc.Pictures, clauses, err)
		}
	}
}
