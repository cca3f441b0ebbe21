package document_test

import (
	"bytes"
	"errors"
	"fmt"
	"image/jpeg"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gavel/gavel/pkg/document"
	"github.com/gavel/gavel/pkg/evidence"
)

func TestPDFLayout(t *testing.T) {
	t.Parallel()
	header := at(50, 400, "Route") + at(200, 400, "Fee") + at(300, 400, "Days")
	for want, pages := range map[string][]string{
		"A refund is due for any kettle that was well-made and is non-standard, and the refund is for a well-made one.": {
			at(50, 700, "A refund is due for any kettle that was well-", "made and is non-standard, and the re-", "fund is for a well-made one."),
		},
		"Pay 30 now.": {at(50, 700, "Pay 60 30 now.") + "70 703 11 0.5 re f"},
		"Pay 60 now.": {at(50, 700, "Pay 60 now.") + "70 698 11 0.5 re f BT /F 60 Tf 0.7 0.7 -0.7 0.7 200 300 Tm (DRAFT) Tj ET"},
		"1.1 One.¶1.2 Two.": {
			at(50, 750, "Shop terms") + at(50, 700, "1.1 One.") + at(50, 50, "Sheet 1"), at(50, 750, "Shop terms") + at(50, 700, "1.2 Two.") + at(50, 50, "Sheet 2"),
		},
		"Article 1¶One.¶Article 2¶Two.": {at(50, 750, "Article 1") + at(50, 720, "One."), at(50, 750, "Article 2") + at(50, 720, "Two.")},
		"| Route | Fee | Days |¶| From Rome to Oslo | $5 | 2 |¶| Lima |  | 9 |": {
			header + at(50, 380, "From", "Rome") + at(200, 380, "$5") + at(300, 380, "2"), header + at(50, 380, "to Oslo") + at(50, 360, "Lima") + at(300, 360, "9"),
		},
		"| Route | Economy | First | Crew |¶| Rome | $20 | $20 | $20 |¶Basic Economy fares vary.": {
			at(50, 400, "Route") + at(100, 400, "Econom", "y") + at(150, 400, "First") + at(185, 400, "Crew") +
				at(50, 370, "Rome") + at(115, 370, "$20") + at(150, 370, "$20") + at(185, 370, "$20") + at(50, 330, "Basic Economy fares vary."),
		},
		"Tax ........ 5¶Fees¶Pay.": {at(50, 600, "Fees ........ 2", "Tax ........ 5"), at(50, 600, "Fees") + at(50, 570, "Pay.")},
	} {
		if got := body(mustRead(t, "a.pdf", pdf("", pages...))); got != strings.ReplaceAll(want, "|  |", "| |") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// The table has no lines, no room between its cells, empty cells, and rows that break across pages under a repeated header.
func TestATaggedTableHasTheCellsOfThePageThatWasPrinted(t *testing.T) {
	t.Parallel()
	want := mustRead(t, "fees.html", fixture(t, "fees.html"))
	got := mustRead(t, "fees.pdf", fixture(t, "fees-chromium.pdf"))
	if body(got) != body(want) {
		t.Errorf("got  %s\nwant %s", body(got), body(want))
	}
}

func TestLongPDFKeepsItsPagesInOrder(t *testing.T) {
	t.Parallel()
	var pages []string
	for n := range 40 {
		pages = append(pages, at(50, 400, fmt.Sprintf("1.%d Pay.", n+1)))
	}
	clauses, err := evidence.Split(mustRead(t, "a.pdf", pdf("", pages...)), nil)
	if err != nil || len(clauses) != 40 || slices.ContainsFunc(clauses, func(c evidence.Source) bool { return c.ID != fmt.Sprint("policy:1.", c.Page) }) {
		t.Errorf("got %+v, %v", clauses, err)
	}
}

func TestAScanIsUnreadAndNoPolicy(t *testing.T) {
	t.Parallel()
	text := at(50, 700, "1.1 Pay.")
	for want, c := range map[string]struct {
		pages  []string
		unread []int
	}{
		"a.pdf is a scan":    {[]string{picture}, []int{1}},
		"a.pdf: page 3: ":    {[]string{text, "", picture + at(50, 20, "Scanned copy")}, []int{3}},
		"a.pdf: page 2: it ": {[]string{text, picture + "3 Tr " + at(50, 700, "1.2 Recognised words.")}, nil},
	} {
		doc := mustRead(t, "a.pdf", pdf("", c.pages...))
		if _, err := evidence.Split(doc, nil); err == nil || !strings.HasPrefix(err.Error(), want) || !slices.Equal(doc.Unread(), c.unread) {
			t.Errorf("got %v and the unread pages %v, want %q", err, doc.Unread(), want)
		}
	}
}

func TestAPictureIsNotedOnTheClauseAboveIt(t *testing.T) {
	t.Parallel()
	image := func(place string) string { return strings.Replace(picture, "600 0 0 800 0 0", place, 1) }
	var strips string
	for y := 560; y < 660; y += 2 {
		strips += image(fmt.Sprint("300 0 0 2 50 ", y))
	}
	text := at(50, 700, "1.1 Pay these fees:") + at(50, 500, "1.2 Wait.")
	for drawn, noted := range map[string]bool{image("100 0 0 40 50 600"): true, strips: true, image("100 0 0 40 50 720"): false, image("12 0 0 12 50 600"): false} {
		clauses, err := evidence.Split(mustRead(t, "a.pdf", pdf("", text+drawn)), nil)
		if err != nil || strings.HasSuffix(clauses[0].Text, evidence.PictureNote) != noted || clauses[1].Text != "1.2 Wait." {
			t.Errorf("%.30s: got %+v, %v", drawn, clauses, err)
		}
	}
}

func TestAPageIsStoppedAtItsTime(t *testing.T) {
	plain, slow := pdf("", at(50, 700, "Pay.")), pdf("", strings.Repeat("q Q ", 10_000_000))
	mustRead(t, "a.pdf", plain)
	t.Run("each sandbox", func(t *testing.T) {
		document.SetPageTime(t, 50*time.Millisecond)
		for range 3 {
			if _, err := document.Render(t.Context(), "a.pdf", slow, 1); !errors.Is(err, document.ErrTooSlow) {
				t.Errorf("got %v", err)
			}
		}
	})
	mustRead(t, "a.pdf", plain)
}

func TestObjectsAreBoundedByThePageAndNotByTheFile(t *testing.T) {
	t.Parallel()
	page := func(text string, objects int) string {
		return at(50, 700, text) + strings.Repeat("BT/F 9 Tf( )Tj ET ", objects)
	}
	if _, err := document.Read(t.Context(), "a.pdf", pdf("", strings.Repeat("0 0 1 1 re f ", 200_001))); !errors.Is(err, document.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
	if got := body(mustRead(t, "a.pdf", pdf("", page("One.", 100_000), page("Two.", 100_000), page("Three.", 0)))); got != "One. Two. Three." {
		t.Errorf("got %q", got)
	}
}

func TestPDFClausesKeepTheirNumbers(t *testing.T) {
	t.Parallel()
	for want, page := range map[string]string{
		"1 1(a) 2": at(70, 700, "1. Pay in one of these ways:") + at(50, 670, "a\\) by card.") + at(70, 640, "2. Wait."),
		"1":        at(50, 700, "1. The buyer, who has paid for the goods in full, agrees:", "\\(i\\) to wait and \\(ii\\) to sign."),
	} {
		clauses, err := evidence.Split(mustRead(t, "a.pdf", pdf("", page)), nil)
		var ids []string
		for _, c := range clauses {
			ids = append(ids, strings.TrimPrefix(c.ID, "policy:"))
		}
		if slices.Sort(ids); err != nil || strings.Join(ids, " ") != want {
			t.Errorf("got %q, %v, want %s", ids, err, want)
		}
	}
}

func TestRender(t *testing.T) {
	t.Parallel()
	images, err := document.Render(t.Context(), "a.pdf", pdf("", "", "0 400 600 400 re f"), 2)
	if err != nil {
		t.Fatal(err)
	}
	image, err := jpeg.Decode(bytes.NewReader(images[0]))
	if err != nil {
		t.Fatal(err)
	}
	top, _, _, _ := image.At(600, 400).RGBA()
	foot, _, _, _ := image.At(600, 1200).RGBA()
	if image.Bounds().Dy() != 1600 || top > 0x1000 || foot < 0xf000 {
		t.Errorf("got %v, with %x above %x", image.Bounds(), top, foot)
	}
}

func TestAPolicyIsReadOnce(t *testing.T) {
	data := pdf("", at(50, 700, "Pay."))
	// The engine starts first, so that it keeps its usual cache.
	mustRead(t, "a.pdf", data)
	home := t.TempDir()
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
	read := func() string {
		doc, err := document.ReadOnce(t.Context(), "a.pdf", data)
		if err != nil {
			t.Fatal(err)
		}
		return body(doc)
	}
	read()
	cache, _ := os.UserCacheDir()
	kept, _ := filepath.Glob(filepath.Join(cache, "gavel", "documents", "*"))
	if len(kept) != 1 {
		t.Fatalf("got %q", kept)
	}
	for content, want := range map[string]string{`{"Blocks": [{"Text": "Kept."}], "Pages": [{}]}`: "Kept.", `{"Blocks": [`: "Pay."} {
		if err := os.WriteFile(kept[0], []byte(content), 0o600); err != nil || read() != want {
			t.Errorf("got %q, %v; want %q", read(), err, want)
		}
	}
}

func FuzzPDFLayout(f *testing.F) {
	f.Add(at(50, 700, "1. One re-", "fund:")+at(200, 688, "$5")+at(50, 676, "(a) Two")+at(200, 676, "$9")+"BT /F 6 Tf 212 680 Td (1) Tj ET", at(50, 700, "to", "1 Note"))
	f.Fuzz(func(t *testing.T, first, second string) { splits(t, "a.pdf", pdf("", first, second)) })
}
