package document

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// Picture is an image, a chart, a stamp or the like. Nothing in it is read.
type Picture struct {
	Page int
	// Source is a part of a Word file, or an address in HTML. It is empty for what only a drawing of the page would show.
	Source string
	// Logo is set when its size and its place or name show that it says nothing. Sized is set when the document gives its size.
	Logo, Sized bool
}

// Sizes as shown, in points. A line of a receipt is as small as a logo, so size alone passes only an icon or a rule.
const (
	iconSide, ruleSide    = 24, 4
	logoWidth, logoHeight = 250, 100
	// bannerHeight is for what several pages have in one place.
	bannerHeight = 130
)

var logoName = regexp.MustCompile(`(?i)logo`)

func isIcon(width, height float64) bool {
	return max(width, height) <= iconSide || min(width, height) <= ruleSide
}

func fitsLogo(width, height float64) bool { return width <= logoWidth && height <= logoHeight }

// addPicture marks the block that a picture is in, or else the text that introduces it.
func (f *flow) addPicture(p Picture, inBlock bool) {
	f.pictures = append(f.pictures, p)
	switch n := len(f.blocks); {
	case p.Logo:
	case inBlock || n == 0 || f.blocks[n-1].Kind == Heading || f.blocks[n-1].Kind == Margin:
		f.pictured = true
	default:
		f.blocks[n-1].Pictured = true
	}
}

// readDrawing adds the pictures of a Word drawing, less those in its text boxes, which are read with them.
func (r *wordReader) readDrawing(drawing *element, p *paragraph) {
	var width, height float64
	var named bool
	var found []*element
	var walk func(e *element)
	walk = func(e *element) {
		const perPoint = 12700
		switch e.name {
		case "txbxContent":
			return
		case "extent":
			width, height = points(e.attribute("cx"), 1.0/perPoint), points(e.attribute("cy"), 1.0/perPoint)
		case "docPr":
			named = logoName.MatchString(e.attribute("name") + e.attribute("descr"))
		case "blip", "imagedata", "OLEObject", "chart", "relIds", "contentPart":
			found = append(found, e)
		}
		for _, inner := range e.children {
			walk(inner)
		}
	}
	walk(drawing)
	sized := width > 0 && height > 0
	small := sized && (isIcon(width, height) || fitsLogo(width, height) && (named || !r.hasBody && !p.begun))
	for _, e := range found {
		picture := Picture{Page: r.page, Sized: sized, Logo: e.name != "OLEObject" && (small || r.inMargin && height <= bannerHeight)}
		if r.inMargin && drawing.child("anchor").attribute("behindDoc") == "1" {
			picture.Logo = true // It is a watermark, or the paper's own design.
		}
		if e.name == "blip" || e.name == "imagedata" || e.name == "OLEObject" {
			picture.Source = r.links[e.attribute("embed")+e.attribute("id")]
		}
		r.addPicture(picture, p.begun)
	}
}

// points is 0 for a length that is not a number, or is relative.
func points(length string, perUnit float64) float64 {
	length = strings.TrimSpace(length)
	for unit, size := range map[string]float64{"pt": 1, "in": 72, "cm": 72 / 2.54, "mm": 7.2 / 2.54, "px": 0.75} {
		if number, has := strings.CutSuffix(length, unit); has {
			length, perUnit = number, size
		}
	}
	if n, err := strconv.ParseFloat(length, 64); err == nil && n > 0 {
		return n * perUnit
	}
	return 0
}

func (r *webReader) readImage(n *html.Node, style map[string]string, s setting) {
	side := func(name string) float64 {
		if length := style[name]; length != "" && length != "auto" {
			return points(length, 0.75)
		}
		return points(valueOf(n, name), 0.75)
	}
	source, width, height := strings.TrimSpace(valueOf(n, "src")), side("width"), side("height")
	p := Picture{Source: source, Sized: width > 0 && height > 0}
	name := valueOf(n, "alt") + valueOf(n, "class") + valueOf(n, "id")
	remote := strings.HasPrefix(source, "http") || strings.HasPrefix(source, "//")
	if !strings.HasPrefix(source, "data:") {
		name += source
	}
	switch {
	case valueOf(n, "width") == "0", valueOf(n, "height") == "0", p.Sized && isIcon(width, height):
		p.Logo = true
	case !fitsLogo(width, height):
	case logoName.MatchString(name), s.kind == Margin, n.Data == "svg" && valueOf(n, "aria-hidden") == "true":
		p.Logo = true
	case p.Sized:
		// A signature's logo and badges are links. A linked photo is no wider than 2 to 1, and no smaller than a badge.
		p.Logo = !r.hasBody && !r.begun || remote || n.Parent.Data == "a" && (width > 2*height || height <= 2*iconSide)
	default:
		p.Logo = remote && height+width > 0 && height+width <= logoHeight
	}
	r.addPicture(p, r.begun)
}

// picturesOf judges a PDF's images, once its margins are known, and marks the line above each that is no logo.
func picturesOf(sheets []*sheet) (pictures []Picture) {
	place := func(b box) box {
		return box{math.Round(b.left), math.Round(b.bottom), math.Round(b.right), math.Round(b.top)}
	}
	pagesWith := map[box]map[int]bool{}
	for i, s := range sheets {
		for _, b := range s.images {
			if b.height() <= bannerHeight && !isIcon(b.width(), b.height()) && min(s.top-b.top, b.bottom-s.bottom) < 0.06*s.height() {
				if pagesWith[place(b)] == nil {
					pagesWith[place(b)] = map[int]bool{}
				}
				pagesWith[place(b)][i] = true
			}
		}
	}
	for i, s := range sheets {
		var icons float64
		for _, b := range s.images {
			if isIcon(b.width(), b.height()) {
				icons += b.width() * b.height()
			}
		}
		// Printer drivers cut one picture into strips or tiles.
		tiled := icons > 0.02*s.width()*s.height()
		shown := slices.DeleteFunc(s.images, func(b box) bool {
			return isIcon(b.width(), b.height()) && !tiled || len(pagesWith[place(b)]) > max(1, len(sheets)/2) || s.isLetterhead(b, i == 0)
		})
		const mostPlaced = 50
		for _, b := range shown[:min(len(shown), mostPlaced)] {
			if l := s.lineAbove(b); l != nil {
				l.pictured = true
			} else if n := slices.IndexFunc(s.lines, func(l *line) bool { return l.kind != Margin }); n >= 0 {
				s.lines[n].pictured = true
			}
		}
		if len(shown) > 0 || s.annotated {
			pictures = append(pictures, Picture{Page: i + 1})
		}
	}
	return pictures
}

// isLetterhead reports whether a picture is a small one in a page's header or footer, or before the first page's text.
func (s *sheet) isLetterhead(b box, first bool) bool {
	const margin, head = 0.1, 0.25
	switch fromTop := (s.top - b.bottom) / s.height(); {
	case !fitsLogo(b.width(), b.height()), isIcon(b.width(), b.height()):
		return false
	case fromTop < margin, b.top-s.bottom < margin*s.height():
		return true
	default:
		return first && fromTop < head && s.lineAbove(b) == nil
	}
}

// lineAbove returns the nearest line of the body that is wholly above a box, if there is one.
func (s *sheet) lineAbove(b box) (nearest *line) {
	for _, l := range s.lines {
		if l.kind != Margin && l.bottom > b.top-l.size/2 && (nearest == nil || l.bottom < nearest.bottom) {
			nearest = l
		}
	}
	return nearest
}
