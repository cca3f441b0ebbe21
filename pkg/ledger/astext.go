package ledger

import (
	"slices"
	"strings"
)

// AsText returns the case with each file's text in its place, for a line of JSON. That is not the whole case if a file has pictures.
func (c Case) AsText() (_ Case, whole bool) {
	c.Evidence, whole = slices.Clone(c.Evidence), true
	for i, item := range c.Evidence {
		whole = whole && (!item.IsFile() || !strings.Contains(item.Text, PictureMark))
		c.Evidence[i] = Evidence{ID: item.ID, Text: item.Text}
	}
	return c, whole
}
