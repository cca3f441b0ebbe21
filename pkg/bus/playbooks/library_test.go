package playbooks_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/bus/playbooks"
)

func TestOnlyAReplacementMovesTheActiveVersion(t *testing.T) {
	bed := testbed.New(t, testbed.Options{Workers: -1})
	books, edited := playbooks.New(bed.Bus), testbed.LoadPlaybook(t, testbed.Playbook+"goal: Be fair.", nil)
	for i, want := range []string{bed.Book.Version(), edited.Version()} {
		if active, err := books.Add(bed.Ctx, edited, i == 1); err != nil || active != want {
			t.Fatalf("replace %v: got %s, %v", i == 1, active, err)
		}
		if book, err := books.Active(bed.Ctx, ""); err != nil || book.Version() != want {
			t.Fatalf("replace %v: a new case gets another version: %v", i == 1, err)
		}
	}
	if old, err := books.Version(bed.Ctx, bed.Book.Version()); err != nil || old.Goal != "" {
		t.Errorf("the replaced version does not open as it was: %v", err)
	}
}

func TestUnknownPlaybookListsTheLoadedOnes(t *testing.T) {
	bed := testbed.New(t, testbed.Options{Workers: -1})
	bed.Load("name: general", nil)
	for _, name := range []string{"", "refunds", "a b.*"} {
		_, err := playbooks.New(bed.Bus).Active(bed.Ctx, name)
		if _, unknown := errors.AsType[playbooks.Unknown](err); !unknown || !strings.Contains(err.Error(), "general, kettle") {
			t.Errorf("%q: got %v", name, err)
		}
	}
}
