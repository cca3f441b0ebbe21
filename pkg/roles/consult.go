package roles

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/tools"
)

// mostToolCalls bounds the calls that a model may choose in one step.
const mostToolCalls = 3

// consult calls the tools whose arguments are all facts of the case, and those others that the model picks.
func (s *sitting) consult(ctx context.Context) (err error) {
	var chosen []ledger.ToolCall
	if s.Book.ChoosesTools() {
		if chosen, err = s.chooseTools(ctx); err != nil {
			return err
		}
	}
	return s.lookUp(ctx, append(s.boundCalls(), chosen...))
}

// callChosen makes the calls that blue has chosen or, before it has had a turn, those that need no choosing.
func (s *sitting) callChosen(ctx context.Context) error {
	if len(s.Ledger.Calls) == 0 {
		return s.lookUp(ctx, s.boundCalls())
	}
	return s.lookUp(ctx, s.Ledger.Calls)
}

// fetch is a pipeline's tool stage. Later stages rest on its result, so a call that fails is a fault.
func (s *sitting) fetch(ctx context.Context) error {
	tool := s.Book.Stages[s.Task.Stage].Tool
	args := map[string]any{}
	for _, name := range s.Book.Tools[tool].Free() {
		args[name] = s.Book.Tools[tool].Args[name].Default
	}
	if err := s.lookUp(ctx, []ledger.ToolCall{{Tool: tool, Args: args}}); err != nil {
		return err
	}
	if made := s.turn.Lookups[0]; made.Error != "" {
		s.turn.Lookups = nil
		return fmt.Errorf("the tool %s gave no answer: %s", tool, made.Error)
	}
	return nil
}

func (s *sitting) boundCalls() (calls []ledger.ToolCall) {
	for _, name := range sortedKeys(s.Book.Tools) {
		if len(s.Book.Tools[name].Free()) == 0 {
			calls = append(calls, ledger.ToolCall{Tool: name})
		}
	}
	return calls
}

func (s *sitting) lookUp(ctx context.Context, calls []ledger.ToolCall) error {
	if s.turn.Lookups = s.callTools(ctx, calls); ctx.Err() != nil {
		// A call that shutdown cut short says nothing about its tool.
		s.turn.Lookups = nil
	}
	return ctx.Err()
}

// chooseTools gives each tool a list of its own, so that the schema alone keeps a model to declared tools and types.
func (s *sitting) chooseTools(ctx context.Context) (calls []ledger.ToolCall, err error) {
	offered := slices.DeleteFunc(sortedKeys(s.Book.Tools), func(name string) bool { return len(s.Book.Tools[name].Free()) == 0 })
	if err := s.open(ctx); err != nil {
		return nil, err
	}
	var lists []field
	descriptions := map[string]string{}
	for _, name := range offered {
		spec := s.Book.Tools[name]
		var args []field
		for _, arg := range spec.Free() {
			args = append(args, field{arg, valueSchema(spec.Args[arg].Field)})
		}
		lists, descriptions[name] = append(lists, field{name, list(object(args...), mostToolCalls)}), spec.Description
	}
	material := map[string]any{"Statements": statementsOf(s.Ledger, false), "Tools": descriptions, "Disputed": s.Ledger.Disputed, "Most": mostToolCalls}
	type reply struct {
		Calls map[string][]map[string]any `json:"calls"`
	}
	var need field
	if s.Task.Step == ledger.StepChoose {
		need = field{"need", text("what you still need to know", shortText)}
	}
	err = ask(ctx, s, material, object(need, field{"calls", object(lists...)}), func(chosen reply, r *reading) {
		calls = nil
		for _, name := range offered {
			for _, args := range chosen.Calls[name] {
				calls = append(calls, ledger.ToolCall{Tool: name, Args: freeArgs(s.Book.Tools[name], args)})
			}
		}
		if len(calls) > mostToolCalls {
			r.slip("make at most %d calls in all", mostToolCalls)
			calls = calls[:mostToolCalls]
		}
	})
	return calls, err
}

func freeArgs(spec tools.Spec, written map[string]any) map[string]any {
	args := map[string]any{}
	for _, name := range spec.Free() {
		args[name] = written[name]
	}
	return args
}

// callTools makes the calls at once, leaving out any that has been answered already.
func (s *sitting) callTools(ctx context.Context, calls []ledger.ToolCall) []ledger.Lookup {
	var lookups []ledger.Lookup
	var due []ledger.ToolCall
	for _, call := range calls {
		// The ledger's own must not gain the facts' values, which may be masked.
		call.Args = freeArgs(s.Book.Tools[call.Tool], call.Args)
		lookup := s.bind(call)
		same := func(other ledger.Lookup) bool { return other.Call() == lookup.Call() }
		answered := slices.ContainsFunc(s.Ledger.Lookups, func(l ledger.Lookup) bool { return l.Error == "" && same(l) })
		if !answered && !slices.ContainsFunc(lookups, same) {
			lookups, due = append(lookups, lookup), append(due, call)
		}
	}
	var running sync.WaitGroup
	for i, call := range due {
		if s.runner.Tools == nil {
			lookups[i].Error = "this process runs no tools"
		}
		if lookups[i].Error != "" {
			continue
		}
		running.Go(func() {
			// The worker's own guard does not reach this goroutine.
			defer func() {
				if recover() != nil {
					lookups[i].Error = "the call ended in a panic"
				}
			}()
			result, err := s.runner.Tools.Call(ctx, s.Book.Tools[call.Tool], call.Args)
			if lookups[i].Result = s.view.Mask(result); err != nil {
				lookups[i].Error = clean(s.view.Mask(err.Error()), shortText)
			}
		})
	}
	running.Wait()
	return lookups
}

// bind adds the arguments that facts supply, and describes the call as models may see it.
func (s *sitting) bind(call ledger.ToolCall) ledger.Lookup {
	lookup := ledger.Lookup{Tool: call.Tool, Args: map[string]string{}}
	spec := s.Book.Tools[call.Tool]
	for _, name := range sortedKeys(spec.Args) {
		from := spec.Args[name].From
		if from != "" {
			call.Args[name] = s.view.Fact(from)
		}
		switch {
		case from != "" && call.Args[name] == nil && spec.Args[name].Default == nil:
			lookup.Error = "the case has no " + from
		case from != "" && s.Book.Masks(from):
			lookup.Args[name] = "(masked)"
		default:
			lookup.Args[name] = clean(s.view.Mask(shownArg(spec.Args[name].Field, call.Args[name])), shortText)
		}
	}
	return lookup
}

func shownArg(declared gate.Field, value any) string {
	if parsed, err := declared.Parse(value); err == nil {
		value = parsed
	}
	return fmt.Sprint(value)
}
