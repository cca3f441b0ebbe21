package document_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/document"
	"github.com/gavel/gavel/pkg/evidence"
)

func ExampleRead() {
	doc, err := document.Read(context.Background(), "terms.html", []byte(`<h1>Fees</h1><ol type="a"><li>Pay <s>$9</s> $5.</ol>`))
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(doc.Blocks[1].Text)
	fmt.Println(doc.Pages[0].Text)
	// Output:
	// a. Pay $5.
	// Fees
	//
	// a. Pay ~~$9~~ $5.
}

var anyWord = regexp.MustCompile(`[\w$|^]+`)

// Each fixture is returns.md as the program in its name saved it.
func TestEveryFormatGivesTheSameClauses(t *testing.T) {
	t.Parallel()
	clauses := func(name string) (all []string, pages map[string]int) {
		split, err := evidence.Split(mustRead(t, name, fixture(t, name)), nil)
		if err != nil {
			t.Fatal(err)
		}
		pages = map[string]int{}
		for _, c := range split {
			if !c.Alias {
				all, pages[c.ID] = append(all, c.ID+" "+strings.Join(anyWord.FindAllString(c.Text, -1), " ")), c.Page
			}
		}
		return all, pages
	}
	want, _ := clauses("returns.md")
	if len(want) != 18 {
		t.Fatalf("got %q", want)
	}
	for _, name := range []string{"pandoc.docx", "writer.docx", "pandoc.html", "writer.html", "writer.pdf", "chromium.pdf"} {
		got, pages := clauses("returns-" + name)
		if i := slices.IndexFunc(got, func(c string) bool { return !slices.Contains(want, c) }); i >= 0 || len(got) != len(want) {
			t.Errorf("%s has %d clauses, with %q", name, len(got), got[max(i, 0)])
		}
		if name == "writer.pdf" && (pages["policy:1.2(a)"] != 1 || pages["policy:gifts/2"] != 2) {
			t.Errorf("got the pages %v", pages)
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	word, printed := fixture(t, "returns-pandoc.docx"), fixture(t, "returns-writer.pdf")
	holed := slices.Clone(printed)
	clear(holed[bytes.Index(holed, []byte("stream"))+200:][:20])
	const compound, key = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "(0123456789abcdef0123456789abcdef)"
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"empty.pdf":     {nil, document.ErrEmpty},
		"blank.pdf":     {pdf("", ""), document.ErrEmpty},
		"blank.docx":    {docx("<p/>"), document.ErrEmpty},
		"blank.html":    {[]byte("<script>write('Hello')</script>"), document.ErrEmpty},
		"half.pdf":      {printed[:len(printed)/2], document.ErrDamaged},
		"holed.pdf":     {holed, document.ErrDamaged},
		"half.docx":     {word[:len(word)/2], document.ErrDamaged},
		"unclosed.docx": {docx("<p>"), document.ErrDamaged},
		"deep.html":     {[]byte(strings.Repeat("<div>", 1000)), document.ErrDamaged},
		"locked.pdf":    {pdf("/Encrypt<</Filter/Standard/V 1/R 2/P -1/O"+key+"/U"+key+">>/ID[(a)(a)]", at(50, 700, "Secret")), document.ErrEncrypted},
		"locked.docx":   {[]byte(compound + strings.Join(strings.Split("EncryptedPackage", ""), "\x00")), document.ErrEncrypted},
		"old.doc":       {[]byte(compound), document.ErrUnsupported},
		"photo.txt":     {[]byte("\x89PNG\x00"), document.ErrUnsupported},
		"huge.txt":      {make([]byte, document.MaxBytes+1), document.ErrTooLarge},
		"pages.pdf":     {pdf("", make([]string, document.MaxPages+1)...), document.ErrTooLarge},
		"endless.docx":  {docx(strings.Repeat(" ", 5<<20)), document.ErrTooLarge},
		"deep.docx":     {docx(strings.Repeat("<p>", 1000)), document.ErrTooLarge},
		"nested.md":     {[]byte(strings.Repeat(">", 100_000) + " a"), document.ErrTooSlow},
		"brackets.md":   {[]byte(strings.Repeat("[a](", 100_000)), document.ErrTooSlow},
	} {
		if _, err := document.Read(t.Context(), name, c.data); !errors.Is(err, c.want) || !strings.HasPrefix(err.Error(), name+" ") {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestReadStopsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, name := range []string{"returns-writer.pdf", "returns-writer.docx", "returns-writer.html"} {
		if _, err := document.Read(ctx, name, fixture(t, name)); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

var webPages = map[string]string{
	`<ol start=3><li>A<ol type=i><li>B<li value=9>C</ol><li>D</ol>`:                                     "3. A¶i. B¶ix. C¶4. D",
	`<style>ol ol{list-style:lower-alpha}.old{display:none}</style><ol><li class=old>A<li>B<ol><li>C`:   "1. B¶a. C",
	`<nav>Home</nav><p>Pay <del>9</del> 5<sup>2</sup><!-- 7 --><span hidden>0</span><footer>©</footer>`: "Pay 5^2",
	`<table><tr><th colspan=2>Bag<tr><td rowspan=2>Small<td>1<tr><td>2</table>`:                         "| Bag | Bag |¶| Small | 1 |¶| Small | 2 |",
	`<table><tr><td>1.1<td>Pay.<tr><td>1.2<td>Wait.</table>`:                                            "1.1 Pay.¶1.2 Wait.",
	"<meta charset=gbk><p>\xcd\xcb\n\xbb\xf5":                                                           "退货",
}

func TestHTML(t *testing.T) {
	for page, want := range webPages {
		if got := body(mustRead(t, "a.html", []byte(page))); got != want {
			t.Errorf("%s: got %q, want %q", page, got, want)
		}
	}
}

func TestAListInsideAClauseTakesNoClausesNumber(t *testing.T) {
	for page, want := range map[string]string{
		`<ol start=0><li>Terms.<li>Do one of these:</ol><ol start=0><li>Pay.<li>Wait.</ol><ol start=2><li>Sign.</ol>`:   "0 1 2",
		`<p>2.1 No refund is due for a fall, or<ol start=3><li>for a flood.</ol><ol start=3><li>Delivery is free.</ol>`: "2.1 3",
	} {
		clauses, err := evidence.Split(mustRead(t, "a.html", []byte(page)), nil)
		var ids []string
		for _, c := range clauses {
			if c.Within == "" {
				ids = append(ids, strings.TrimPrefix(c.ID, "policy:"))
			}
		}
		if err != nil || strings.Join(ids, " ") != want {
			t.Errorf("got %q, %v, want %s", ids, err, want)
		}
	}
}

// splits checks that whatever is read can be split and cited.
func splits(t *testing.T, name string, data []byte) {
	doc, err := document.Read(t.Context(), name, data)
	if err != nil {
		if _, typed := errors.AsType[*document.Error](err); !typed {
			t.Fatal(err)
		}
		return
	}
	clauses, _ := evidence.Split(doc, nil) // It may have no text, or a number twice.
	set := evidence.NewSet(evidence.NewCorpus(clauses), nil)
	for _, clause := range clauses {
		if found, _ := set.Find(clause.ID); found != clause || set.Resolve(clause.ID, "").Source != clause.ID {
			t.Errorf("%+v is found as %+v", clause, found)
		}
	}
}

func FuzzHTML(f *testing.F) {
	for page := range webPages {
		f.Add([]byte(page))
	}
	f.Add(fixture(f, "returns-pandoc.html"))
	f.Fuzz(func(t *testing.T, page []byte) { splits(t, "a.html", page) })
}
