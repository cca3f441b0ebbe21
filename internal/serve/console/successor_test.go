package console

import (
	"html"
	"regexp"
	"testing"

	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/dev/testbed"
)

func TestAnOpenPageLearnsOfItsSuccessor(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{})
	bed.Decide(testbed.Kettle("a"))
	r := newReader(t, bed, auth.Tokens{})
	tag := regexp.MustCompile(`data-tag="([^"]+)"`).FindStringSubmatch(r.read("/case?id=a"))[1]
	r.header.Set("If-None-Match", html.UnescapeString(tag))
	r.ask("/case?id=a", "", 304)
	successor := testbed.Kettle("b")
	successor.Supersedes = "a"
	bed.Decide(successor)
	bed.Events()
	r.read("/case?id=a", `replaced by that of <a href="/case?id=b&amp;playbook=kettle">`)
}
