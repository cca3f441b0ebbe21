package roles

import (
	"fmt"
	"testing"
)

func TestEveryStepThatShowsSourcesHasItsPrompt(t *testing.T) {
	for role, own := range steps {
		for name, step := range own {
			for _, part := range []string{"material", "instructions"} {
				has := func(prefix any) bool { return prompts.Lookup(fmt.Sprintf("%s %s %s", prefix, name, part)) != nil }
				if step.sources && !has(role) && !has("finding") && prompts.Lookup(string(name)+" "+part) == nil {
					t.Errorf("%s's step %s has no template for its %s", role, name, part)
				}
			}
		}
	}
}
