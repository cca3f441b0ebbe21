package draft

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gavel/gavel/internal/cases/batch"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
)

//go:embed prompts
var prompts embed.FS

// step is a kind of question, and the name of its prompt.
type step string

const (
	stepOutline step = "outline"
	stepSort    step = "sort"
	stepTerms   step = "terms"
	stepRules   step = "rules"
	stepTests   step = "tests"
	stepBlame   step = "blame"
)

const replyTokens = 1500

var errCapped = errors.New("the cap on calls or tokens was reached")

// unusableError is a question that the model did not answer. The draft goes on without it.
type unusableError string

func (e unusableError) Error() string { return string(e) }

type question struct {
	step   step
	blocks []string
	shape  shape
	// attempt is 0 for a first answer. Any other is given some randomness, so that it can come out differently.
	attempt int
}

// asker puts questions to the model, one at a time and each only once.
type asker struct {
	Options
	client   *model.Client
	folder   *folder
	patience *batch.Patience
	// spent is this run's, and reused is what earlier runs paid for the replies that it took from the journal.
	spent, reused ledger.Usage
	// calls and written count toward the caps, request by request.
	calls, written int
	capped         bool
	notBefore      time.Time
}

func ask[T any](ctx context.Context, a *asker, q question) (reply T, err error) {
	common, _ := prompts.ReadFile("prompts/common.txt") // They are embedded.
	own, _ := prompts.ReadFile("prompts/" + string(q.step) + ".txt")
	request := model.Request{
		Role: "draft", Models: []model.Config{a.Model}, Meter: a, MaxTokens: replyTokens, Temperature: 0.4 * float64(min(q.attempt, 1)),
		System: string(common) + "\n" + string(own), Schema: schemaOf[T](q.shape),
		Blocks: slices.DeleteFunc(q.blocks, func(block string) bool { return block == "" }),
	}
	request.Step = fmt.Sprintf("%s-%.32s", q.step, ledger.Hash([]byte(compact([]any{a.Model.Model, request.System, request.Blocks, request.Schema, q.attempt}))))
	answered, known := a.folder.replies[request.Step]
	if known {
		a.reused = a.reused.Plus(answered.Usage)
	} else if answered, err = a.call(ctx, request); err != nil {
		return reply, err
	}
	if answered.Unusable != "" {
		return reply, unusableError(answered.Unusable)
	}
	return reply, json.Unmarshal(answered.Reply, &reply)
}

// call waits out an outage, and journals whatever was paid for.
func (a *asker) call(ctx context.Context, request model.Request) (entry, error) {
	for {
		reply, err := a.client.Ask(ctx, request)
		a.spent = a.spent.Plus(reply.Usage)
		answered := entry{Asked: request.Step, Reply: reply.Value, Usage: reply.Usage}
		failure, _ := errors.AsType[*model.Error](err)
		switch {
		case err == nil:
		case failure == nil || failure.Kind == model.Rejected:
			return entry{}, err
		case failure.Kind != model.Unavailable:
			answered.Unusable = failure.Cause
		default:
			if err := a.patience.Note(reply.Usage, failure, time.Now()); err != nil {
				return entry{}, err
			}
			a.notBefore = time.Now().Add(failure.Wait)
			if err := a.wait(ctx); err != nil {
				return entry{}, err
			}
			continue
		}
		return answered, errors.Join(a.patience.Note(reply.Usage, nil, time.Now()), a.folder.note(answered))
	}
}

// Admit holds the run to its caps and to the model's rates.
func (a *asker) Admit(ctx context.Context, config model.Config, _ ledger.Usage) (func(ledger.Usage), error) {
	if a.capped = a.capped || a.calls >= a.MaxCalls || a.MaxOutputTokens > 0 && a.written >= a.MaxOutputTokens; a.capped {
		return nil, errCapped
	}
	if err := a.wait(ctx); err != nil {
		return nil, err
	}
	began := time.Now()
	return func(used ledger.Usage) {
		a.calls, a.written = a.calls+used.Answered(), a.written+used.OutputTokens
		var pause time.Duration
		if config.RequestsPerMinute > 0 {
			pause = time.Minute / time.Duration(config.RequestsPerMinute)
		}
		if config.TokensPerMinute > 0 {
			pause = max(pause, time.Minute*time.Duration(used.InputTokens+used.OutputTokens)/time.Duration(config.TokensPerMinute))
		}
		a.notBefore = began.Add(pause)
	}, nil
}

func (a *asker) wait(ctx context.Context) error {
	select {
	case <-time.After(time.Until(a.notBefore)):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
