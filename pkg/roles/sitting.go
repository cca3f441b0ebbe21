package roles

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	fastjson "github.com/segmentio/encoding/json"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
)

// sitting is one fresh context in which a role takes one step.
type sitting struct {
	Job
	step   step
	runner Runner
	view   caseview.View
	turn   ledger.Turn

	models   []model.Config
	question string
	sources  *evidence.Set
	shown    []evidence.Source
	// figures are the numbers in the question and in what is shown, once a claim has needed them.
	figures []string
	// readings counts the questions of a step that asks several.
	readings int
}

// roleDefaults apply where a playbook sets nothing.
var roleDefaults = map[ledger.Role]struct {
	temperature float64
	maxTokens   int
}{
	ledger.Prefilter: {0, 400},
	ledger.Blue:      {0.4, 1500},
	ledger.Red:       {0.7, 1500},
	ledger.Facts:     {0, 1500},
	ledger.Judge:     {0.1, 2000},
}

func (s *sitting) maxTokens() int {
	return cmp.Or(s.Book.Roles[s.Task.Role].MaxTokens, roleDefaults[s.Task.Role].maxTokens+s.step.room)
}

func (s *sitting) temperature() float64 {
	if set := s.Book.Roles[s.Task.Role].Temperature; set != nil {
		return *set
	}
	return cmp.Or(s.step.temperature, roleDefaults[s.Task.Role].temperature)
}

// ErrUnserved marks a step that a playbook with rules does without, since this process has nothing to take it with.
var ErrUnserved = errors.New("skipped")

// seat finds the step's models.
func (s *sitting) seat() error {
	s.models = s.runner.Models(s.Book, s.Task)
	switch {
	case len(s.models) == 0 && s.Book.Ruled():
		return fmt.Errorf("%w, as no model is set for %s", ErrUnserved, s.Task.Role)
	case len(s.models) == 0:
		// Another process may have one, so the case waits.
		return &model.Error{
			Kind: model.Unavailable, Permanent: true, Wait: 10 * time.Second,
			Cause: fmt.Sprintf("no model is set for %s in playbook %s: pass --model-url and --model", s.Task.Role, s.Book.Name),
		}
	case s.models[0].Small && s.Ledger.Route == playbook.ByRules && s.Task.Step != ledger.StepRead:
		return fmt.Errorf("%w, as %s is a small model, which may not overrule a doubt", ErrUnserved, s.models[0].Model)
	}
	return nil
}

// reading collects what is wrong with a reply. A fault is asked about again
// until the tries run out. A slip is asked about once, and then recorded as it is.
type reading struct {
	faults, slips []string
}

func (r *reading) fault(format string, args ...any) {
	r.faults = append(r.faults, fmt.Sprintf(format, args...))
}

func (r *reading) slip(format string, args ...any) {
	r.slips = append(r.slips, fmt.Sprintf(format, args...))
}

// clean keeps a wordy text whole, since its point may come last, and asks again for a runaway one.
func (r *reading) clean(text string, asked int) string {
	cleaned := clean(text, max(asked, decisionText))
	if cleaned != strings.TrimSpace(text) {
		r.fault("a text is too long: keep it under %d characters", asked)
	}
	return cleaned
}

// cleanList keeps every item that has any text.
func (r *reading) cleanList(items []string, asked int) (kept []string) {
	for _, item := range items {
		if item = r.clean(item, asked); item != "" {
			kept = append(kept, item)
		}
	}
	return kept
}

// atMost asks again for a list that the ledger has no room for.
func (r *reading) atMost(most, count int, what string) {
	if count > most {
		r.fault("give at most %d %s", most, what)
	}
}

// ask puts one question to the role's model. read turns a reply into the turn's
// body, and may run several times: its last run is the one that stands.
func ask[Reply any](ctx context.Context, s *sitting, material any, schema *jsonschema.Schema, read func(Reply, *reading)) error {
	if s.models[0].Small {
		schema = forSmallModel(schema)
	}
	blocks, err := s.blocks(material, schema)
	if err != nil {
		return err
	}
	step := s.StepID
	if s.readings > 1 {
		step = fmt.Sprintf("%s.%d", step, s.readings)
	}
	_, err = put(ctx, s, model.Request{
		Step: step, System: systemPrompt, Blocks: blocks, Schema: schema, Reminder: s.languageRule(), MaxTokens: s.maxTokens(),
	}, read)
	return err
}

// put is ask for a prompt that is already laid out.
func put[Reply any](ctx context.Context, s *sitting, request model.Request, read func(Reply, *reading)) (model.Reply, error) {
	before, forgiving := s.turn, false
	request.Role, request.Models, request.Meter, request.Temperature = string(s.Task.Role), s.models, s.Meter, s.temperature()
	request.Check = func(value json.RawMessage, lastTry bool) error {
		var decoded Reply
		// The value has been checked against the schema, and written anew.
		if _, err := fastjson.Parse(value, &decoded, fastjson.UseNumber); err != nil {
			return err
		}
		var r reading
		read(decoded, &r)
		if echoed := echoIn(value, request.Schema); echoed != "" {
			r.fault("%s is an instruction: write your own words in its place", echoed)
		}
		if len(r.faults) == 0 && (len(r.slips) == 0 || forgiving || lastTry) {
			return nil
		}
		forgiving = forgiving || len(r.slips) > 0
		// The note quotes the model, which may have been quoting the case.
		return errors.New(inert(words.Clip(oneLine(strings.Join(append(r.faults, r.slips...), "; ")), longText)))
	}
	reply, err := s.runner.Client.Ask(ctx, request)
	if err != nil {
		s.turn = before
	}
	s.turn.Model, s.turn.Usage = cmp.Or(reply.Model, s.turn.Model), s.turn.Usage.Plus(reply.Usage)
	return reply, err
}
