package console

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// notText names what a form sends besides a person's words. A token's secret is never shown again.
var notText = []string{"do", "seen", "as", "by", "token", "action", "against"}

// Typed returns the words in the form that was sent, for a page that no longer has that form.
func (v *visit) Typed() (typed []field) {
	for _, name := range slices.Sorted(maps.Keys(v.PostForm)) {
		if text := tidy(strings.Join(v.PostForm[name], "\n")); text != "" && !slices.Contains(notText, name) {
			_, short, _ := strings.Cut(name, ".")
			typed = append(typed, field{Name: name, Label: label(cmp.Or(short, name)), Kind: "long", Value: text})
		}
	}
	return typed
}

// Sent returns what a form sent in one field.
func (v *visit) Sent(name string) string { return v.PostForm.Get(name) }

// unsent is what was typed in a form that the case's page cannot fill in again.
func (d *dossier) unsent(v *visit) []field {
	switch {
	case v.Method != http.MethodPost,
		v.PostForm.Has("reason") && d.Review != nil && !d.Review.losesAnswer(v),
		v.PostForm.Has("why") && !d.Result.Status.Final(),
		v.seen() == d.Seen() && d.Aside == "":
		return nil
	}
	return v.Typed()
}
