package render

import (
	"cmp"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

// File describes an exhibit's file. It is empty for a text.
func File(item ledger.Evidence) string {
	if !item.IsFile() {
		return ""
	}
	pages := either(item.Original.Pages > 0, Count(item.Original.Pages, "page"), "")
	return joinSet(", ", item.File, pages, humanize.Bytes(uint64(max(0, item.Original.Bytes))))
}

func onPage(number int) string { return either(number > 0, fmt.Sprint(" page ", number), "") }

func (p *page) sights(sights []ledger.Sight) {
	for _, sight := range sights {
		p.line(1, "File %.12s%s: %s", sight.Hash, onPage(sight.Page), cmp.Or(words.Clip(oneLine(sight.Text), shownQuote), "not made out"))
	}
	if len(sights) == 0 {
		p.line(1, "No model was shown them.")
	}
}
