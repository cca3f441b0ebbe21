package console

import (
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
)

// otherFiles is the field for files that the playbook does not name.
const otherFiles = "files"

// readFiles reads a form that may bring files. Only someone who has signed in can make the server hold those.
func (v *visit) readFiles() (err error) {
	if !v.Allowed {
		return nil
	}
	v.upload, err = actions.ReadForm(v.w, v.Request, maxFormBytes, func(name string) bool { return name == otherFiles || strings.HasPrefix(name, actions.FilePrefix) })
	v.PostForm = v.upload.Values
	return err
}

// FileName names the field that takes an exhibit as a file. It is empty for any other field.
func (f field) FileName() string {
	if id, isExhibit := strings.CutPrefix(f.Name, evidencePrefix); isExhibit {
		return actions.FilePrefix + id
	}
	return ""
}

// withFiles adds the form's files to the exhibits that were typed. What was typed beside a file becomes a note on it.
func (v *visit) withFiles(items []ledger.Evidence) []ledger.Evidence {
	if v.upload == nil {
		return items
	}
	named := func(id string) func(ledger.Evidence) bool {
		return func(e ledger.Evidence) bool { return words.SameName(e.ID, id) }
	}
	for _, file := range v.upload.Files {
		// A browser sends a field in which no file was chosen too.
		if file.File == "" {
			continue
		}
		id, asked := strings.CutPrefix(file.ID, actions.FilePrefix)
		if i := slices.IndexFunc(items, named(id)); asked && i >= 0 {
			items[i].ID += "/note"
		} else if !asked {
			id = strings.TrimSuffix(file.File, path.Ext(file.File))
			for n, stem := 2, id; id == "" || slices.ContainsFunc(items, named(id)); n++ {
				id = fmt.Sprint(stem, "-", n)
			}
		}
		file.ID = id
		items = append(items, file)
	}
	return items
}

func (s *Console) serveFile(v *visit) error {
	ref, err := s.locate(v)
	if err != nil {
		return err
	}
	var file actions.Download
	if page, notAsked := strconv.Atoi(v.Query("page")); notAsked == nil {
		file, err = s.actions.Picture(v.Context(), ref, v.Query("exhibit"), page)
	} else {
		file, err = s.actions.File(v.Context(), ref, v.Query("exhibit"))
	}
	if err != nil {
		return err
	}
	maps.Copy(v.w.Header(), file.Header)
	_, _ = v.w.Write(file.Data) // The visitor has gone.
	return nil
}

// original is the file that a source was read from.
type original struct {
	Address, About string
	// Pictures are of the pages that were cited, or that hold more than text.
	Pictures []picture
	More     int
}

type picture struct {
	Address, Title string
	// Open is set where the text cannot stand in for it.
	Open bool
}

// mostPictures keeps a long scan from burying the page.
const mostPictures = 12

func originalOf(ref ledger.Ref, item ledger.Evidence, cited []int) *original {
	o := &original{Address: strings.Replace(caseAddress(ref), "?", "/file?", 1) + "&exhibit=" + url.QueryEscape(item.ID), About: render.File(item)}
	opened := 0
	for _, page := range item.Pages() {
		switch isCited := slices.Contains(cited, page.Number); {
		case !item.Original.Viewable() || !page.Picture && !isCited:
		case len(o.Pictures) >= mostPictures && !isCited:
			o.More++
		default:
			title := "The picture"
			if page.Number > 0 {
				title = fmt.Sprint("Page ", page.Number)
			}
			if page.Picture {
				opened++
			}
			o.Pictures = append(o.Pictures, picture{fmt.Sprint(o.Address, "&page=", page.Number), title, page.Picture && opened == 1})
		}
	}
	return o
}

// linkFiles gives each source that is a file its original. A file that models did not see under its own id gets an entry too.
func (g *gathering) linkFiles(ref ledger.Ref, body ledger.Case) {
	for _, item := range body.Evidence {
		if !item.IsFile() {
			continue
		}
		i := slices.IndexFunc(g.all, func(s *source) bool { return s.Note == "" && words.SameName(s.ID, "evidence:"+item.ID) })
		if i < 0 {
			i, g.all = len(g.all), append(g.all, &source{Source: evidence.Source{ID: "evidence:" + item.ID}, Note: "masked"})
		}
		g.all[i].Original = originalOf(ref, item, g.all[i].pages)
	}
}

// longFile is the length from which a file's text is shown only around its quotes.
const longFile = 32 << 10

func aroundQuotes(runs []run) []run {
	const kept = 800
	for i, r := range runs {
		if len(r.Within) == 0 && len(r.Text) > 3*kept {
			runs[i].Text = strings.ToValidUTF8(fmt.Sprintf("%s\n\n[%s more: see the original]\n\n%s",
				r.Text[:kept], humanize.Bytes(uint64(len(r.Text)-2*kept)), r.Text[len(r.Text)-kept:]), "") //nolint:gosec // It is positive.
		}
	}
	return runs
}

// wholeCase writes a case out, less the texts of its files, which stand among the sources.
func wholeCase(c *ledger.Case) string {
	shown := *c
	shown.Evidence = slices.Clone(c.Evidence)
	for i, item := range shown.Evidence {
		if item.IsFile() {
			shown.Evidence[i].Text, shown.Evidence[i].Original.Place = words.Clip(item.Text, 300), ""
		}
	}
	return indented(shown)
}
