package document

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/sync/errgroup"
)

const (
	// outlinedShapes is how many shapes show that a page without text has its letters drawn as curves.
	outlinedShapes = 3
	// maxWords bounds the memory of a file's words, at about 150 bytes each.
	maxWords = 2_500_000
	// sharedPages is the fewest pages that are worth a second sandbox.
	sharedPages = 20
)

// sheet is a page of a PDF as lines of words, in the order that the file draws them.
// That is the order of reading, through columns and cells, in what word processors and browsers write.
type sheet struct {
	box
	lines         []*line
	rules, images []box
	annotated     bool
}

// line is a run of words at one height.
type line struct {
	box
	words []word
	page  int
	// size is that of most of its characters.
	size float64
	// style is what both its ends share.
	style
	// pictured is set on the line above a picture.
	opensBold, pictured bool
	// coloured is set when it is in a colour and a font of its own, and wrapped when the mark that it begins with starts no item.
	coloured, wrapped bool
	// edge is where its column ends, and indent how far it is from where that begins.
	edge, indent float64
	// kind is Paragraph until the line is found to be something else.
	kind Kind
}

func (d *Document) readPDF(ctx context.Context, data []byte) error {
	if err := checkStreams(ctx, data); err != nil {
		return err
	}
	var sheets []*sheet
	var last, size atomic.Int64
	readPages := func(f *pdfFile) error {
		for number := int(last.Add(1)); number <= len(sheets); number = int(last.Add(1)) {
			var err error
			if sheets[number-1], d.Pages[number-1], err = f.readPage(number); err != nil {
				return err
			}
			if size.Add(int64(sheets[number-1].wordCount())) > maxWords {
				return fail(ErrTooLarge, "it has over %d words", maxWords)
			}
			if f.handles > maxObjects {
				return errWorn
			}
		}
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return withPDF(ctx, data, func(f *pdfFile) error {
			if sheets != nil {
				return readPages(f)
			}
			if sheets, d.Pages = make([]*sheet, f.pages), make([]Page, f.pages); f.pages >= sharedPages {
				// A sandbox has one thread, so a long file is opened twice if no other is being read.
				select {
				case turns <- struct{}{}:
					group.Go(func() error { return useTurn(ctx, data, readPages) })
				default:
				}
			}
			return readPages(f)
		})
	})
	if err := group.Wait(); err != nil {
		return err
	}
	d.Blocks, d.Pictures = outlineOf(sheets)
	return nil
}

func (s *sheet) wordCount() (count int) {
	for _, l := range s.lines {
		count += len(l.words)
	}
	return count
}

func (f *pdfFile) readPage(number int) (*sheet, Page, error) {
	page := f.page(number)
	bounds, err := f.FPDF_GetPageBoundingBox(&requests.FPDF_GetPageBoundingBox{Page: page})
	if err != nil {
		return nil, Page{}, err
	}
	drawn, err := f.readArt(page)
	if err != nil {
		return nil, Page{}, err
	}
	loaded, err := f.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return nil, Page{}, err
	}
	text := &pdfText{file: f, page: loaded.TextPage, faces: map[int]face{}, strikes: drawn.rules}
	if err := text.readWords(); err != nil {
		return nil, Page{}, err
	}
	r := bounds.Rect
	s := &sheet{box: box{float64(r.Left), float64(r.Bottom), float64(r.Right), float64(r.Top)}, rules: drawn.rules, images: drawn.images, annotated: drawn.annotated}
	s.setLines(text, number)
	s.setSlots(text, page)
	s.addBullets(drawn.dots)
	_, err = f.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage})
	return s, s.page(number, drawn), err
}

// setLines turns the page so that most of its text is upright, and gathers its words into lines.
func (s *sheet) setLines(text *pdfText, number int) {
	var turns [4]int
	for _, w := range text.words {
		if w.turn != slanted {
			turns[w.turn] += len(w.text)
		}
	}
	upright, paper := slices.Index(turns[:], slices.Max(turns[:])), s.box
	s.box = s.turned(upright)
	for i, image := range s.images {
		s.images[i] = image.turned(upright)
	}
	var last *line
	for _, w := range text.words {
		if w.right < paper.left || w.left > paper.right || w.top < paper.bottom || w.bottom > paper.top {
			continue
		}
		if w.box = w.turned(max(w.turn, 0)); last == nil || !last.takes(w) {
			last = &line{box: w.box, page: number}
			if s.lines = append(s.lines, last); w.turn == slanted {
				last.kind = Margin
			}
		}
		last.box, last.words = last.with(w.box), append(last.words, w)
	}
	fonts, widths, usual := make([]string, len(s.lines)), map[string]float64{}, ""
	for i, l := range s.lines {
		fonts[i] = text.font(l.words[0].index)
		if widths[fonts[i]] += l.width(); widths[fonts[i]] > widths[usual] {
			usual = fonts[i]
		}
	}
	for i, l := range s.lines {
		l.coloured = fonts[i] != usual && text.coloured(l.words[0].index) && text.coloured(l.words[len(l.words)-1].index)
		l.words = slices.Clone(l.words) // This frees the room that was left to grow into.
		sizes := map[float64]int{}
		for _, w := range l.words {
			sizes[w.size] += len(w.text)
		}
		l.size = commonest(sizes)
		if s.fromEdge(l) < marginShare && text.decorates(l.words[0].index) {
			l.kind = Margin
		}
		if first := styleOf(fonts[i]); first != (style{}) {
			last := styleOf(text.font(l.words[len(l.words)-1].index))
			l.style, l.opensBold = style{first.bold && last.bold, first.italic && last.italic, first.fixed && last.fixed}, first.bold
		}
	}
}

// takes reports whether a word goes on from the end of the line.
func (l *line) takes(w word) bool {
	last := l.words[len(l.words)-1]
	if w.turn != last.turn || w.turn == slanted {
		return w.turn == last.turn
	}
	overlap := min(last.top, w.top) - max(last.bottom, w.bottom)
	return overlap > 0.45*min(last.height(), w.height()) && w.left > last.right-max(w.size, last.size)
}

func (s *sheet) addBullets(dots []box) {
	for _, l := range s.lines {
		for _, dot := range dots {
			if gap := l.left - dot.right; gap > 0 && gap < 1.5*l.size && dot.bottom > l.bottom && dot.top < l.top {
				l.words[0].spaced = true
				l.left, l.words = dot.left, slices.Insert(l.words, 0, word{box: box{dot.left, l.bottom, dot.right, l.top}, face: l.words[0].face, slot: l.words[0].slot, text: "•"})
				break
			}
		}
	}
}

func (s *sheet) page(number int, drawn *art) Page {
	var text strings.Builder
	for i, l := range s.lines {
		if i > 0 {
			if text.WriteByte('\n'); math.Abs(s.lines[i-1].bottom-l.top) > 0.7*l.size {
				text.WriteByte('\n')
			}
		}
		text.WriteString(showStrikes.Replace(l.text()))
	}
	for _, field := range drawn.fields {
		text.WriteString("\n" + field)
	}
	letters, unknown := 0, 0
	for _, r := range text.String() {
		if wordCharacter(r) {
			letters++
		} else if r == unicode.ReplacementChar || unicode.Is(unicode.Co, r) {
			unknown++
		}
	}
	page, pictured := Page{Number: number, Text: strings.TrimSpace(text.String())}, 0.0
	for _, image := range s.images {
		pictured += image.width() * image.height() / max(s.width()*s.height(), 1)
	}
	page.Scan = pictured > 0.5 && (letters < scanLetters || drawn.invisible)
	page.Unread = unknown > max(letters/4, 10) ||
		letters == 0 && (len(s.images) > 0 || drawn.shapes >= outlinedShapes || unknown > 0) ||
		letters < scanLetters && !drawn.invisible && (pictured > 0.25 || drawn.shapes > 2*scanLetters)
	return page
}

func (l *line) text() string { return textOfWords(l.words, l.size) }

var hyphens = strings.NewReplacer("\u00ad", "", "\u2010", "-")

// textOfWords writes words of a line whose letters are of this size.
func textOfWords(all []word, size float64) string {
	var text strings.Builder
	for i, w := range all {
		// A soft hyphen shows only at the end of a line.
		shown := hyphens.Replace(w.text)
		if i == len(all)-1 && strings.HasSuffix(w.text, "\u00ad") {
			shown += "-"
		}
		if i > 0 {
			before := all[i-1]
			if gap := w.left - before.right; w.spaced && (w.typed || gap > 0.08*size) && !strings.HasPrefix(shown, "[^") || gap > 0.6*size && !unspacedPair(before.text, shown) || gap > size {
				text.WriteByte(' ')
			}
			if w.raisedAbove(before, size) {
				shown = raised(shown)
			}
		}
		if w.struck {
			shown = struck(shown)
		}
		text.WriteString(shown)
	}
	return text.String()
}

func (w word) raisedAbove(before word, size float64) bool {
	return w.size < 0.88*size && w.size < before.size && w.bottom > before.bottom+0.15*size
}

// commonest returns the key with the highest count, and of several the largest.
func commonest(counts map[float64]int) float64 {
	best, most := 0.0, 0
	for key, n := range counts {
		if n > most || n == most && key > best {
			best, most = key, n
		}
	}
	return best
}
