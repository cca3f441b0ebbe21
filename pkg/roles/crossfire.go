package roles

import (
	"context"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

// askedPoints is how many facts, and how many inferences, a crossfire turn is asked for.
const askedPoints = 3

type pointReply struct {
	Point     string          `json:"point"`
	Citations []citationReply `json:"citations"`
}

// speechReply is what a crossfire turn adds to a proposal or an attack.
type speechReply struct {
	Facts      []pointReply `json:"facts"`
	Inferences []string     `json:"inferences"`
}

func (s *sitting) inCrossfire() bool {
	return s.Task.Step == ledger.StepOpen || s.Task.Step == ledger.StepExchange
}

func (s *sitting) speechFields() []field {
	if !s.inCrossfire() {
		return nil
	}
	return []field{
		{"facts", nonEmptyList(object(
			field{"point", text("something that a source states", shortText)},
			field{"citations", s.citationsSchema(1, 2)},
		), askedPoints)},
		{"inferences", list(text("something that you conclude or assume", shortText), askedPoints)},
	}
}

// readSpeech files a fact that no verified citation backs among the inferences.
func (s *sitting) readSpeech(reply speechReply, r *reading) {
	if !s.inCrossfire() {
		return
	}
	speech := &ledger.Speech{Inferences: r.cleanList(reply.Inferences, shortText)}
	for _, point := range s.readPoints(reply.Facts, 2*askedPoints, r) {
		if slices.ContainsFunc(point.Citations, isEvidence) {
			speech.Points = append(speech.Points, point)
		} else {
			speech.Inferences = append(speech.Inferences, point.Text)
		}
	}
	s.turn.Speech = speech
}

func (s *sitting) readPoints(written []pointReply, most int, r *reading) (points []ledger.Point) {
	r.atMost(most, len(written), "points")
	for _, point := range written {
		if said := r.clean(point.Point, shortText); said != "" {
			points = append(points, ledger.Point{Text: said, Citations: s.resolve(point.Citations, r)})
		}
	}
	return points
}

// restate words the question neutrally. Roles see it beside the original, which stays authoritative.
func (s *sitting) restate(ctx context.Context) error {
	type reply struct {
		Restatement string `json:"restatement"`
	}
	schema := object(field{"restatement", text("the question, in neutral words", longText)})
	return ask(ctx, s, nil, schema, func(worded reply, r *reading) {
		if s.turn.Restatement = r.clean(worded.Restatement, longText); s.turn.Restatement == "" {
			r.fault("the restatement is empty")
		}
	})
}

// latestSpeeches are those of the last round in which anyone spoke, which keeps a prompt flat.
func latestSpeeches(speeches []ledger.Speech) []ledger.Speech {
	return slices.DeleteFunc(slices.Clone(speeches), func(speech ledger.Speech) bool { return speech.Round < speeches[len(speeches)-1].Round })
}

// turnsField has a judge name, by id, the turns that it relies on. It is not told whose they are.
func (s *sitting) turnsField() field {
	if len(s.Ledger.Speeches) == 0 {
		return field{}
	}
	ids := make([]string, len(s.Ledger.Speeches))
	for i, speech := range s.Ledger.Speeches {
		ids[i] = speech.ID
	}
	return field{"turns", nonEmptyList(idOf("the id of a turn that you rely on", ids), askedPoints)}
}

func (s *sitting) readTurns(written []string, r *reading) (turns []ledger.TurnRef) {
	for _, id := range written {
		source, _ := s.sources.Find("turn:" + strings.TrimPrefix(strings.ToLower(strings.Trim(id, "[] ")), "turn:"))
		i := slices.IndexFunc(s.Ledger.Speeches, func(speech ledger.Speech) bool { return speech.ID == source.ID })
		if i < 0 {
			r.slip("there is no turn %q", clean(id, shortText))
		} else if turn := (ledger.TurnRef{Round: s.Ledger.Speeches[i].Round, Side: s.Ledger.Speeches[i].Side}); !slices.Contains(turns, turn) {
			turns = append(turns, turn)
		}
	}
	if len(turns) == 0 && len(s.Ledger.Speeches) > 0 {
		r.fault("name at least one turn that you rely on, such as turn:1")
	}
	return turns
}
