package tools

import (
	"maps"
	"slices"
)

// Free lists, in order, the arguments that no fact supplies.
func (s Spec) Free() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Args)), func(name string) bool { return s.Args[name].From != "" })
}
