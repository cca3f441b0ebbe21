package console

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/rules"
)

// playbookPage shows one version of a playbook.
type playbookPage struct {
	Playbooks []*playbook.Playbook
	// Book is nil when there is no playbook. Active is false for a version that new cases do not get.
	Book    *playbook.Playbook
	Active  bool
	Rules   []ruleRow
	Clauses []clauseRow
	// Verdicts counts those in force under this version, Otherwise those of them that no rule gave, and Elsewhere those under the others.
	Verdicts, Otherwise, Elsewhere int
	Batches                        []bus.Batch

	Facts, Findings, Others []field
	Trial                   *caseview.Trial
}

type ruleRow struct {
	rules.Rule
	Number, Cases int
	Share         float64
	// Address lists the cases that it decided.
	Address string
	Clauses []clauseLink
}

type clauseLink struct{ Name, Anchor string }

type clauseRow struct {
	evidence.Source
	Anchor string
	// Rules and Findings rest on the clause.
	Rules    []int
	Findings []string
}

func playbookAddress(book *playbook.Playbook) string {
	return "/playbook?" + url.Values{"playbook": {book.Name}, "version": {book.Version()}}.Encode()
}

// chosenPlaybook returns the caller's playbooks, and the one that the address names or else the first.
func (s *Console) chosenPlaybook(v *visit) (all []*playbook.Playbook, book *playbook.Playbook, err error) {
	if all, err = s.actions.Playbooks(v.Context()); err != nil || len(all) == 0 {
		return nil, nil, err
	}
	if name := v.Query("playbook"); name != "" {
		book, err = s.actions.Playbook(v.Context(), name)
	}
	return all, cmp.Or(book, all[0]), err
}

func (s *Console) showPlaybook(v *visit) (err error) {
	var page playbookPage
	if page.Playbooks, page.Book, err = s.chosenPlaybook(v); err != nil {
		return err
	} else if page.Book == nil {
		return s.show(v, "playbook.html", page)
	}
	version := cmp.Or(v.Query("version"), page.Book.Version())
	if page.Active = version == page.Book.Version(); !page.Active {
		if page.Book, err = s.earlierVersion(v, page.Book.Name, version); err != nil {
			return err
		}
	}
	if err = s.countRules(v, &page); err != nil {
		return err
	}
	if page.Batches, err = s.actions.LatestBatches(v.Context(), page.Book.Name); err != nil {
		return err
	}
	if page.linkClauses(); page.Book.Program() != nil {
		if page.layOutTrial(); v.Method == http.MethodPost {
			if page.Trial, err = page.try(v); err != nil {
				v.Refusal = s.actions.Explain(err)
			}
		}
		page.Facts, page.Findings, page.Others = v.fill(page.Facts), v.fill(page.Findings), v.fill(page.Others)
	}
	return s.show(v, "playbook.html", page)
}

// earlierVersion opens only a version under which the visitor has a case.
func (s *Console) earlierVersion(v *visit, name, version string) (*playbook.Playbook, error) {
	cases, err := s.actions.Count(v.Context(), index.Filter{Playbook: name, Version: version})
	if err != nil {
		return nil, err
	} else if cases == 0 {
		return nil, &actions.Refusal{Status: http.StatusNotFound, Message: "no case was heard under this version of the playbook"}
	}
	return s.actions.Version(v.Context(), version)
}

func (s *Console) countRules(v *visit, page *playbookPage) error {
	x, err := s.actions.Index(v.Context())
	if err != nil {
		return err
	}
	book := page.Book
	filter := index.Filter{Namespace: ledger.Live, Playbook: book.Name, InForce: true}
	all, err := x.Count(v.Context(), filter)
	if err != nil {
		return err
	}
	filter.Version = book.Version()
	counts, err := x.CountRules(v.Context(), filter)
	for _, cases := range counts {
		page.Verdicts += cases
	}
	page.Otherwise, page.Elsewhere = counts[0], max(0, all-page.Verdicts)
	for i, rule := range book.Rules {
		query := url.Values{"playbook": {book.Name}, "version": {book.Version()}, "rule": {strconv.Itoa(i + 1)}}
		page.Rules = append(page.Rules, ruleRow{
			Rule: rule, Number: i + 1, Cases: counts[i+1], Share: float64(counts[i+1]) / float64(max(1, page.Verdicts)), Address: "/cases?" + query.Encode(),
		})
	}
	return err
}

// linkClauses ties each rule and finding to the clauses that it names.
func (p *playbookPage) linkClauses() {
	places := map[string]int{}
	for i, clause := range p.Book.Corpus().Clauses() {
		p.Clauses, places[clause.ID] = append(p.Clauses, clauseRow{Source: clause, Anchor: "clause-" + strconv.Itoa(i+1)}), i
	}
	named := func(name string) (rows []*clauseRow) {
		for _, source := range p.Book.Corpus().Named(name) {
			if i, found := places[cmp.Or(source.Within, source.ID)]; found {
				rows = append(rows, &p.Clauses[i])
			}
		}
		return rows
	}
	for i := range p.Rules {
		rule := &p.Rules[i]
		for _, name := range rule.Clause {
			link := clauseLink{Name: name}
			for _, row := range named(name) {
				link.Anchor, row.Rules = cmp.Or(link.Anchor, row.Anchor), slices.Compact(append(row.Rules, rule.Number))
			}
			rule.Clauses = append(rule.Clauses, link)
		}
	}
	if p.Book.Program() == nil {
		return
	}
	for _, finding := range p.Book.Program().Findings() {
		for _, name := range p.Book.Findings[finding].Clause {
			for _, row := range named(name) {
				row.Findings = slices.Compact(append(row.Findings, finding))
			}
		}
	}
}

// layOutTrial requires nothing, since the rules say which facts they cannot do without.
func (p *playbookPage) layOutTrial() {
	book := p.Book
	p.Facts = slices.Concat(factFields("", book.Gate.Hard, false), factFields("", book.Gate.Soft, false))
	for _, name := range book.Program().Findings() {
		finding := book.Findings[name]
		f := fieldOf(findingPrefix, name, finding.Field)
		f.Help = finding.Ask
		p.Findings = append(p.Findings, f)
	}
	p.Others = []field{
		{Name: "exhibits", Label: "Exhibits", Kind: "text", Help: "Their names, separated by commas, if a rule asks whether one is there."},
		{Name: "tags", Label: "Tags", Kind: "text", Help: "Separated by commas."},
	}
}

func (p *playbookPage) try(v *visit) (*caseview.Trial, error) {
	body := ledger.Case{Tags: v.items("tags")}.Amended(ledger.Amendment{Facts: v.entered(p.Facts).Facts})
	for _, id := range v.items("exhibits") {
		body.Evidence = append(body.Evidence, ledger.Evidence{ID: id, Text: id})
	}
	answers := map[string]string{}
	for _, f := range p.Findings {
		answers[strings.TrimPrefix(f.Name, findingPrefix)] = v.text(f.Name)
	}
	trial, err := caseview.Try(p.Book, body, answers, time.Now())
	if invalid, ok := errors.AsType[*ledger.FieldError](err); ok {
		return nil, actions.Invalid(invalid.Field, invalid.Error())
	}
	return &trial, err
}

// items returns what was typed in a field, separated by commas.
func (v *visit) items(name string) (items []string) {
	for item := range strings.FieldsFuncSeq(v.text(name), func(r rune) bool { return r == ',' || r == '，' }) {
		if item = tidy(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Decider is the rule that gave the trial's verdict.
func (p playbookPage) Decider() ruleRow { return p.Rules[p.Trial.Verdict.Rule.Index-1] }

// Address is the page's own, with its version.
func (p playbookPage) Address() string { return playbookAddress(p.Book) }
