package roles

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/tools"
)

// mostToolCalls bounds the calls that a model may choose in one step.
const mostToolCalls = 3

type toolCall struct {
	tool string
	args map[string]any
}

// consult calls the tools whose arguments are all facts of the case, and those others that the model picks.
func (s *sitting) consult(ctx context.Context) error {
	var calls []toolCall
	var offered []string
	for _, name := range slices.Sorted(maps.Keys(s.Book.Tools)) {
		if len(s.Book.Tools[name].Free()) > 0 {
			offered = append(offered, name)
		} else {
			calls = append(calls, toolCall{name, map[string]any{}})
		}
	}
	if len(offered) > 0 {
		chosen, err := s.chooseTools(ctx, offered)
		if err != nil {
			return err
		}
		calls = append(calls, chosen...)
	}
	s.turn.Lookups = s.callTools(ctx, calls)
	if err := ctx.Err(); err != nil {
		// A call that shutdown cut short says nothing about its tool.
		s.turn.Lookups = nil
		return err
	}
	return nil
}

// chooseTools gives each tool a list of its own, so that the schema alone keeps a model to declared tools and types.
func (s *sitting) chooseTools(ctx context.Context, offered []string) (calls []toolCall, err error) {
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
	err = ask(ctx, s, material, object(field{"calls", object(lists...)}), func(chosen reply, r *reading) {
		calls = nil
		for _, name := range offered {
			for _, args := range chosen.Calls[name] {
				calls = append(calls, toolCall{name, freeArgs(s.Book.Tools[name], args)})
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
func (s *sitting) callTools(ctx context.Context, calls []toolCall) []ledger.Lookup {
	var lookups []ledger.Lookup
	var due []toolCall
	for _, call := range calls {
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
			result, err := s.runner.Tools.Call(ctx, s.Book.Tools[call.tool], call.args)
			if lookups[i].Result = s.docket.Mask(result); err != nil {
				lookups[i].Error = clean(s.docket.Mask(err.Error()), shortText)
			}
		})
	}
	running.Wait()
	return lookups
}

// bind adds the arguments that facts supply, and describes the call as models may see it.
func (s *sitting) bind(call toolCall) ledger.Lookup {
	lookup := ledger.Lookup{Tool: call.tool, Args: map[string]string{}}
	spec := s.Book.Tools[call.tool]
	for _, name := range slices.Sorted(maps.Keys(spec.Args)) {
		from := spec.Args[name].From
		if from != "" {
			call.args[name] = s.docket.Fact(from)
		}
		switch {
		case from != "" && call.args[name] == nil && spec.Args[name].Default == nil:
			lookup.Error = "the case has no " + from
		case from != "" && s.Book.Masks(from):
			lookup.Args[name] = "(masked)"
		default:
			lookup.Args[name] = clean(s.docket.Mask(shownArg(spec.Args[name].Field, call.args[name])), shortText)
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
