package roles

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/exhibit"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
)

// Every record repeats what has been seen, so a case has room for this many pictures and bytes. The rest stay unread.
const (
	mostSights     = 50
	mostSightBytes = 160 << 10
	// sightTokens is room for a page of small print.
	sightTokens = 3000
)

type lookReply struct {
	Shows   string `json:"shows"`
	Writing string `json:"writing"`
	Legible bool   `json:"legible"`
}

// Sighted returns the models that may be shown a playbook's pictures: those among the prefilter's
// that can see, or else among the first of the playbook's that can, or else the default.
func (r Runner) Sighted(book *playbook.Playbook) []model.Config {
	chains := [][]model.Config{r.Models(book, ledger.Task{Role: ledger.Prefilter})}
	for _, name := range sortedKeys(book.Models) {
		chains = append(chains, book.ModelsFor(name))
	}
	for _, chain := range append(chains, []model.Config{r.Default}) {
		if chain = slices.DeleteFunc(chain, func(config model.Config) bool { return !config.Vision || config.Model == "" }); len(chain) > 0 {
			return chain
		}
	}
	return nil
}

// look has a model write down what each picture shows. It is told nothing of the case, so that it cannot see what it expects.
func (s *sitting) look(ctx context.Context) error {
	pictures := s.view.Pictures()
	// The case would be held all the same, so none of them is paid for.
	if s.models = s.runner.Sighted(s.Book); s.models == nil || len(s.Ledger.Sights)+len(pictures) > mostSights {
		return nil
	}
	room := mostSightBytes
	for _, earlier := range s.Ledger.Sights {
		room -= len(earlier.Text)
	}
	var loaded ledger.Evidence
	var data []byte
	for _, picture := range pictures {
		if picture.Exhibit != loaded {
			var err error
			if data, err = s.File(ctx, picture.Exhibit); err != nil {
				return err
			}
			loaded = picture.Exhibit
		}
		sight := ledger.Sight{Hash: picture.Exhibit.Original.Hash, Page: picture.Page}
		if room > 0 {
			seen, err := s.lookAt(ctx, picture, data)
			if err != nil {
				return err
			}
			if room -= len(seen); room >= 0 {
				sight.Text = seen
			}
		}
		s.turn.Sights = append(s.turn.Sights, sight)
	}
	return nil
}

// lookAt returns "" for a picture that cannot be drawn, or that the model cannot make out. A person then reads it.
func (s *sitting) lookAt(ctx context.Context, picture caseview.Picture, data []byte) (seen string, _ error) {
	drawn, err := exhibit.Picture(ctx, picture.Exhibit.Original, data, picture.Page)
	if err != nil {
		return "", ctx.Err()
	}
	schema := object(
		field{"shows", text("what the picture shows, in detail", longText)},
		field{"writing", text("all of its writing, copied exactly; empty if it has none", 4*sightTokens)},
		field{"legible", flag("if you were shown a picture and could make out all of it")},
	)
	var instructions strings.Builder
	if err := prompts.ExecuteTemplate(&instructions, "look instructions", shapeOf(schema)); err != nil {
		return "", err
	}
	s.readings++
	_, err = put(ctx, s, model.Request{
		Step: fmt.Sprintf("%s.%d", s.StepID, s.readings), Blocks: []string{strings.TrimSpace(instructions.String())},
		Picture: drawn, Schema: schema, MaxTokens: sightTokens,
	}, func(reply lookReply, _ *reading) {
		if seen = ""; reply.Legible {
			seen = strings.TrimSpace(strings.NewReplacer(ledger.PageBreak, "\n", ledger.PictureMark, " ").Replace(reply.Shows + "\n" + reply.Writing))
		}
	})
	if fault, ok := errors.AsType[*model.Error](err); ok && fault.Kind != model.Unavailable {
		return "", nil
	}
	return seen, err
}
