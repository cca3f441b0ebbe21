package roles

import (
	"context"

	"github.com/gavel/gavel/pkg/ledger"
)

// step says how a role takes one step. Its prompt is the templates "STEP material" and
// "STEP instructions" or, where two roles have their own parts in it, "ROLE STEP …".
type step struct {
	// take gives the reply's schema, checks the reply and fills in the turn.
	take func(*sitting, context.Context) error
	// sources has the models found and the case's sources gathered first. Other steps do so if they need to.
	sources bool
	wording wording
	// temperature, unless zero, replaces the role's default. room is added to the role's tokens for a reply.
	temperature float64
	room        int
}

// wording says what a playbook's own words for a role do to a step's instructions.
type wording int

const (
	// mainWork takes the playbook's prompt file in place of Gavel's, and then its instructions.
	mainWork wording = iota
	// partOfIt takes only the instructions, since a prompt file is written for deciding a whole case.
	partOfIt
	// sideJob takes neither, as they would mislead it.
	sideJob
)

// Room in a reply: for an extracted fact with its quote, for questions, a crossfire turn's lists, and an artefact.
const (
	tokensPerField = 100
	questionTokens = 400
	speechTokens   = 500
	artefactTokens = 2000
)

// steps is every step that each role takes.
var steps = map[ledger.Role]map[ledger.Step]step{
	ledger.Gate: {
		ledger.StepGate: {take: (*sitting).admit},
	},
	ledger.Prefilter: {
		ledger.StepLook:    {take: (*sitting).look, wording: sideJob},
		ledger.StepExtract: {take: (*sitting).extract, wording: sideJob},
		ledger.StepRisk:    {take: (*sitting).rateRisk},
		ledger.StepRestate: {take: (*sitting).restate, sources: true, wording: sideJob, room: questionTokens},
		ledger.StepSplit:   {take: (*sitting).split, sources: true, wording: sideJob, room: questionTokens},
	},
	ledger.Blue: {
		ledger.StepDirect:    {take: (*sitting).answer, sources: true},
		ledger.StepVote:      {take: (*sitting).answer, sources: true, temperature: 0.7},
		ledger.StepSelfcheck: {take: (*sitting).answer, sources: true},
		ledger.StepTask:      {take: (*sitting).answer, sources: true},
		ledger.StepDraft:     {take: (*sitting).propose, sources: true},
		ledger.StepRevise:    {take: (*sitting).propose, sources: true},
		ledger.StepOpen:      {take: (*sitting).propose, sources: true, temperature: 0.7, room: speechTokens},
		ledger.StepExchange:  {take: (*sitting).propose, sources: true, temperature: 0.7, room: speechTokens},
		ledger.StepProduce:   {take: (*sitting).produce, sources: true, room: artefactTokens},
		ledger.StepArgue:     {take: (*sitting).argue, sources: true},
		ledger.StepRebut:     {take: (*sitting).argue, sources: true},
		ledger.StepChoose:    {take: (*sitting).choose, wording: sideJob},
		ledger.StepState:     {take: (*sitting).state, sources: true},
		ledger.StepSweep:     {take: (*sitting).sweep, sources: true, wording: partOfIt},
		ledger.StepConfirm:   {take: (*sitting).confirm, sources: true},
	},
	ledger.Red: {
		ledger.StepAttack:   {take: (*sitting).attack, sources: true},
		ledger.StepCritique: {take: (*sitting).attack, sources: true},
		ledger.StepSearch:   {take: (*sitting).attack, sources: true},
		ledger.StepOpen:     {take: (*sitting).attack, sources: true, temperature: 0.7, room: speechTokens},
		ledger.StepExchange: {take: (*sitting).attack, sources: true, temperature: 0.7, room: speechTokens},
		ledger.StepArgue:    {take: (*sitting).argue, sources: true},
		ledger.StepRebut:    {take: (*sitting).argue, sources: true},
		ledger.StepOpine:    {take: (*sitting).opine, sources: true},
	},
	ledger.Converge: {
		// The stop signals are worked out when the turn is applied.
		ledger.StepConverge: {take: func(*sitting, context.Context) error { return nil }},
		ledger.StepApply:    {take: (*sitting).apply},
		ledger.StepJoin:     {take: (*sitting).join},
	},
	ledger.Facts: {
		ledger.StepConsult: {take: (*sitting).consult, wording: sideJob},
		ledger.StepCall:    {take: (*sitting).callChosen},
		ledger.StepFetch:   {take: (*sitting).fetch},
		ledger.StepCheck:   {take: (*sitting).checkClaims, sources: true},
		ledger.StepLookup:  {take: (*sitting).checkClaims, sources: true},
		ledger.StepScan:    {take: (*sitting).scan},
		ledger.StepRead:    {take: (*sitting).readFindings},
	},
	ledger.Judge: {
		ledger.StepScore:     {take: (*sitting).scoreRound, sources: true, wording: sideJob},
		ledger.StepAppraise:  {take: (*sitting).scoreRound, sources: true, wording: sideJob, temperature: 0.3},
		ledger.StepRule:      {take: (*sitting).rule, sources: true},
		ledger.StepArbitrate: {take: (*sitting).arbitrate, sources: true},
		ledger.StepChair:     {take: (*sitting).chair, sources: true},
		ledger.StepSummarize: {take: (*sitting).answer, sources: true},
		ledger.StepFind:      {take: (*sitting).find, sources: true},
		ledger.StepWeigh:     {take: (*sitting).weighGaps, sources: true},
		ledger.StepSweep:     {take: (*sitting).sweep, sources: true, wording: partOfIt},
		ledger.StepConfirm:   {take: (*sitting).confirm, sources: true},
		ledger.StepAudit:     {take: (*sitting).audit, wording: sideJob},
	},
}

func (s *sitting) admit(context.Context) error {
	report, err := s.view.Admit()
	if err == nil {
		s.turn.Gate = &report
	}
	return err
}

func (s *sitting) apply(context.Context) error {
	s.turn = s.view.Apply()
	s.turn.Task = s.Task
	return nil
}

func (s *sitting) join(context.Context) error {
	s.turn.Cues = s.view.Cues()
	return nil
}

func (s *sitting) choose(ctx context.Context) (err error) {
	s.turn.Calls, err = s.chooseTools(ctx)
	return err
}
