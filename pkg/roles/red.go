package roles

import (
	"context"
	"strings"

	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
)

// mostObjections bounds what one turn can put in the record, dropped or not.
const mostObjections = 30

type objectionReply struct {
	Target    string          `json:"target"`
	Claim     string          `json:"claim"`
	Example   string          `json:"example"`
	Citations []citationReply `json:"citations"`
	Type      string          `json:"type"`
	Severity  ledger.Level    `json:"severity"`
	Basis     string          `json:"basis"`
}

type attackReply struct {
	speechReply
	Reviews    []ledger.Review  `json:"reviews"`
	Checked    []string         `json:"checked"`
	Issues     []objectionReply `json:"issues"`
	NothingNew bool             `json:"nothing_new"`
}

func (s *sitting) attack(ctx context.Context) error {
	answered := issuesWhere(s.Ledger, func(issue ledger.Issue) bool {
		return issue.Persona == s.Task.As && (issue.Status == ledger.IssueAdopted || issue.Status == ledger.IssueRejected)
	})
	var targets []string
	if proposal := s.Ledger.Proposal; proposal != nil {
		for i := range proposal.Plan {
			targets = append(targets, caseview.PlanID(i))
		}
	}
	targets = append(targets, idsOf(s.shown)...)
	var finding *posed
	if s.Ledger.Debating != "" {
		targets, finding = []string{s.findingID()}, new(pose(s.debated(), false))
	}
	quota := s.Book.Bounds(s.Ledger.Route).Quota
	schema := object(append(s.speechFields(),
		field{"reviews", perIssue(answered,
			field{"reason", text("whether the plan as it now stands removes the flaw", shortText)},
			field{"resolved", flag("")},
		)},
		field{"checked", nonEmptyList(text("a point that you tested against the sources", shortText/2), 3)},
		field{"issues", list(object(
			field{"target", idOf("id of the plan sentence or source at fault", targets)},
			field{"claim", text("the flaw, in one sentence", shortText)},
			field{"example", text("the counter-example, missed scenario or conflict of evidence", shortText)},
			field{"citations", s.citationsSchema(0, 2)},
			field{"type", choice("fact", "logic", "boundary", "goal", "engineering")},
			field{"severity", choice(string(ledger.Low), string(ledger.Medium), string(ledger.High))},
			field{"basis", choice("verifiable", "inferred")},
		), quota)},
		field{"nothing_new", flag("if issues is empty")},
	)...)
	material := struct {
		ledger.Ledger
		Quota    int
		Answered []string
		Finding  *posed
		Asked    []string
	}{s.Ledger, quota, answered, finding, s.questionsAsked()}

	return ask(ctx, s, material, schema, func(reply attackReply, r *reading) {
		attack := &ledger.Attack{Persona: s.Task.As}
		oneEach(answered, reply.Reviews, func(v ledger.Review) string { return v.Issue }, r, func(id string, v ledger.Review) {
			attack.Reviews = append(attack.Reviews, ledger.Review{Issue: id, Resolved: v.Resolved, Reason: clean(v.Reason, shortText)})
		})
		attack.Checked = cleanList(reply.Checked, maxCitations, shortText)
		r.atMost(mostObjections, len(reply.Issues), "issues")
		for _, raised := range reply.Issues {
			if strings.TrimSpace(raised.Claim) != "" {
				attack.Objections = append(attack.Objections, s.readObjection(raised, r))
			}
		}
		// Silence is not agreement: red must say that it found nothing, and what it looked at.
		if len(attack.Objections) == 0 && (!reply.NothingNew || len(attack.Checked) == 0) {
			r.fault("either state an issue, or set nothing_new to true and list what you checked")
		}
		s.turn.Attack = attack
		s.readSpeech(reply.speechReply, r)
	})
}

func (s *sitting) readObjection(raised objectionReply, r *reading) ledger.Objection {
	objection := ledger.Objection{
		Type: raised.Type, Severity: raised.Severity,
		Claim: r.clean(raised.Claim, shortText), Example: r.clean(raised.Example, shortText),
		Citations: s.resolve(raised.Citations, r),
	}
	target, found := s.sources.Find(raised.Target)
	switch {
	case s.Ledger.Debating != "":
		objection.Target = s.findingID()
	// An artefact is too long to keep with each issue, and has no sentences to renumber.
	case found && strings.HasPrefix(target.ID, "plan:") && s.Task.Step != ledger.StepCritique:
		objection.Target, objection.TargetText = target.ID, target.Text
	case found && (evidence.IsEvidence(target.ID) || target.ID == caseview.PlanID(0)):
		objection.Target = target.ID
	default:
		r.slip("the target %q is not the id of a plan sentence or a source", clean(raised.Target, shortText))
	}
	objection.Verifiable = raised.Basis == "verifiable"
	return objection
}
