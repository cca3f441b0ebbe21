package document

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/text/unicode/norm"

	"github.com/gavel/gavel/internal/text/words"
)

// box is a rectangle in points, with y upwards.
type box struct{ left, bottom, right, top float64 }

func (b box) width() float64  { return b.right - b.left }
func (b box) height() float64 { return b.top - b.bottom }

func (b box) with(o box) box {
	return box{min(b.left, o.left), min(b.bottom, o.bottom), max(b.right, o.right), max(b.top, o.top)}
}

// turned returns the box as it lies when text that runs at so many quarter turns is upright.
func (b box) turned(quarters int) box {
	for range quarters {
		b = box{b.bottom, -b.right, b.top, -b.left}
	}
	return b
}

// slanted is the turn of text that runs along no edge of its page.
const slanted = -1

// face is how a character is set.
type face struct {
	size float64
	// turn counts quarter turns to the left.
	turn int
}

// word is a run of characters in one size, with no space in it.
type word struct {
	box
	face
	text string
	// index is that of its first character in the page.
	index int
	slot  *slot
	// spaced is set when a space comes before it, and typed when that is the file's own but kerning has closed it.
	spaced, typed, struck bool
}

// pdfText is the text of one page. A call into the sandbox costs microseconds, so
// it measures only the ends of a word, and asks for a face once for each height of character.
type pdfText struct {
	file  *pdfFile
	page  references.FPDF_TEXTPAGE
	chars []rune
	faces map[int]face
	// strikes are the lines that may cross words.
	strikes []box
	words   []word
	err     error
}

// PDFium puts these in place of a hyphen that ends a line.
const endHyphens = "\x02\ufffe"

func (t *pdfText) readChars() error {
	count, err := t.file.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: t.page})
	if err != nil || count.Count <= 0 {
		return err
	}
	all, err := t.file.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: t.page, Count: count.Count})
	if err != nil {
		return err
	}
	if t.chars = []rune(all.Text); len(t.chars) == count.Count {
		return nil
	}
	// The text leaves out characters that have no meaning, so it no longer lines up with their positions.
	t.chars = make([]rune, count.Count)
	for i := range t.chars {
		char, err := t.file.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: t.page, Index: i})
		if err != nil {
			return err
		}
		t.chars[i] = rune(char.Unicode & 0x1fffff)
		if i > 0 && utf16.IsSurrogate(t.chars[i-1]) {
			t.chars[i-1], t.chars[i] = utf16.DecodeRune(t.chars[i-1], t.chars[i]), '\u200b'
		}
	}
	return nil
}

func (t *pdfText) readWords() error {
	if err := t.readChars(); err != nil {
		return err
	}
	for start := 0; start < len(t.chars) && t.err == nil; start++ {
		if unicode.IsSpace(t.chars[start]) {
			continue
		}
		end := start
		for end+1 < len(t.chars) && !unicode.IsSpace(t.chars[end+1]) && !strings.ContainsRune(endHyphens, t.chars[end]) {
			end++
		}
		t.addWords(start, end, t.measure(start), t.measure(end))
		start = end
	}
	return t.err
}

// addWords adds the characters from first to last as one word if they are set alike, and else each half of them.
func (t *pdfText) addWords(first, last int, from, to word) {
	whole := from
	whole.box = from.with(to.box)
	a, b := from.turned(max(from.turn, 0)), to.turned(max(from.turn, 0))
	alike := from.face == to.face && math.Abs(a.bottom-b.bottom) < from.size/4 && from.struck == to.struck && b.left >= a.left-from.size
	if n := last - first; alike && n > 1 {
		// A line of Chinese has no spaces, and may hide a note's mark or a gap between cells.
		wide := words.Unspaced(t.chars[first]) || words.Unspaced(t.chars[last])
		alike = (whole.struck || !t.touched(whole.box)) && (!wide || math.Abs(b.left-a.left-float64(n)*from.size) < from.size/3)
	}
	if first == last || alike || from.turn == slanted || t.err != nil {
		whole.text, whole.spaced = shownChars(t.chars[first:last+1]), t.spaceBefore(first)
		if n := len(t.words); whole.spaced && n > 0 && t.chars[first-1] == ' ' && math.Abs(whole.left-t.words[n-1].right+0.2*whole.size) < 0.3*whole.size {
			whole.typed = !t.inferred(first - 1)
		}
		if whole.text != "" {
			t.words = append(t.words, whole)
		}
		return
	}
	middle := (first + last) / 2
	t.addWords(first, middle, from, t.measure(middle))
	t.addWords(middle+1, last, t.measure(middle+1), to)
}

var ligatures = strings.NewReplacer("ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl")

func shownChars(chars []rune) string {
	return ligatures.Replace(strings.Map(func(r rune) rune {
		switch {
		case strings.ContainsRune(endHyphens, r), r == '\u2011':
			return '-'
		case r == '\u200b', r == '\ufeff', r == '\ufe0e':
			return -1
		case unicode.IsControl(r):
			return unicode.ReplacementChar
		}
		return unifiedIdeograph(r)
	}, string(chars)))
}

// measure returns one character as a word without its text.
func (t *pdfText) measure(index int) word {
	// wazero starts a goroutine for each call. Letting them end at once lets the next reuse their stacks.
	runtime.Gosched()
	found, err := t.file.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: t.page, Index: index})
	if err != nil {
		t.err = err
		return word{}
	}
	w := word{index: index, box: box{float64(found.Rect.Left), float64(found.Rect.Bottom), float64(found.Rect.Right), float64(found.Rect.Top)}}
	key := int(math.Round(w.height() * 50))
	if _, known := t.faces[key]; !known {
		t.faces[key] = t.faceOf(index)
	}
	middle := (w.left + w.right) / 2
	w.face, w.struck = t.faces[key], t.touched(box{middle, w.bottom, middle, w.top})
	return w
}

func (t *pdfText) faceOf(index int) face {
	size, err := t.file.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: t.page, Index: index})
	if err != nil {
		t.err = err
		return face{}
	}
	found, err := t.file.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: t.page, Index: index})
	if err != nil {
		t.err = err
		return face{}
	}
	m := found.Matrix
	quarters := math.Atan2(float64(m.B), float64(m.A)) / (math.Pi / 2)
	scale := math.Abs(float64(m.A*m.D-m.B*m.C)) / max(math.Hypot(float64(m.A), float64(m.B)), 1e-6)
	f := face{size: max(math.Round(math.Abs(size.FontSize)*scale*10)/10, 0.1), turn: (int(math.Round(quarters)) + 4) % 4}
	if math.Abs(quarters-math.Round(quarters)) > 0.1 {
		f.turn = slanted
	}
	return f
}

// touched reports whether a line runs through the middle of any part of a box. An underline runs lower.
func (t *pdfText) touched(b box) bool {
	for _, line := range t.strikes {
		if y := (line.top + line.bottom) / 2; line.left <= b.right && line.right >= b.left && y > b.bottom+0.3*b.height() && y < b.bottom+0.62*b.height() {
			return true
		}
	}
	return false
}

// style is what a font's name says of it. In a fixed font, all characters are equally wide.
type style struct{ bold, italic, fixed bool }

func (t *pdfText) font(index int) string {
	info, err := t.file.FPDFText_GetFontInfo(&requests.FPDFText_GetFontInfo{TextPage: t.page, Index: index})
	if err != nil {
		return "" // A font need not have a name.
	}
	return strings.ToLower(info.FontName)
}

func (t *pdfText) coloured(index int) bool {
	fill, err := t.file.FPDFText_GetFillColor(&requests.FPDFText_GetFillColor{TextPage: t.page, Index: index})
	return err == nil && max(fill.R, fill.G, fill.B)-min(fill.R, fill.G, fill.B) > 40
}

func styleOf(name string) style {
	has := func(parts ...string) bool {
		for _, part := range parts {
			if strings.Contains(name, part) {
				return true
			}
		}
		return false
	}
	return style{has("bold", "black", "heavy", "demi", "cmbx", "-medi"), has("ital", "oblique", "cmti"), has("mono", "courier", "consolas")}
}

// unifiedIdeograph undoes a font's habit of naming a character by the radical that looks the same.
func unifiedIdeograph(r rune) rune {
	if r >= '\u2f00' && r <= '\u2fd5' || r >= '\uf900' && r <= '\ufaff' {
		return []rune(norm.NFKC.String(string(r)))[0]
	}
	if r < 0x2e80 || r > 0x2eff {
		return r
	}
	if i := slices.Index([]rune("⺠⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳"), r); i >= 0 {
		return []rune("民西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟")[i]
	}
	return r
}

// spaceBefore does not believe the spaces that PDFium infers in Chinese, whose characters are spread to fill a line.
func (t *pdfText) spaceBefore(index int) bool {
	if index == 0 || !unicode.IsSpace(t.chars[index-1]) {
		return false
	} else if index < 2 || !unspaced(t.chars[index]) && !unspaced(t.chars[index-2]) {
		return true
	}
	return !t.inferred(index - 1)
}

func (t *pdfText) inferred(index int) bool {
	found, err := t.file.FPDFText_IsGenerated(&requests.FPDFText_IsGenerated{TextPage: t.page, Index: index})
	return err == nil && found.IsGenerated
}

// decorates reports whether the file marks a character as no part of its content, as it may a header.
func (t *pdfText) decorates(index int) bool {
	object, err := t.file.FPDFText_GetTextObject(&requests.FPDFText_GetTextObject{TextPage: t.page, Index: index})
	if err != nil {
		return false
	}
	mark, err := t.file.FPDFPageObj_GetMark(&requests.FPDFPageObj_GetMark{PageObject: object.TextObject})
	if err != nil {
		return false
	}
	name, err := t.file.FPDFPageObjMark_GetName(&requests.FPDFPageObjMark_GetName{PageObjectMark: mark.Mark})
	return err == nil && name.Name == "Artifact"
}
