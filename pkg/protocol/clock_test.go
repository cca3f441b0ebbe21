package protocol

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

func TestWaitingIsNotChargedToATimeBudget(t *testing.T) {
	const day = 24 * time.Hour
	file := filepath.Join(t.TempDir(), "playbook.yaml")
	written := os.WriteFile(file, []byte("name: timed\nbudget: {case: {time: 1m}}\n"), 0o600)
	book, err := playbook.Load(file)
	if err != nil {
		t.Fatal(written, err)
	}
	head := ledger.Record{At: time.Unix(1e9, 0)}
	hasWorked(&head, time.Second)
	for _, step := range []struct {
		what              string
		after, took, want time.Duration
	}{
		{"a step after an outage", day, 2 * time.Second, 3 * time.Second},
		{"a parallel seat", time.Second, 3 * time.Second, 4 * time.Second},
		{"a review", day, 0, 4 * time.Second},
	} {
		if head = *follow(book, head, ledger.Turn{TookMS: step.took.Milliseconds()}, head.At.Add(step.after)).record; head.Worked() != step.want {
			t.Errorf("%s: worked %s, want %s", step.what, head.Worked(), step.want)
		}
	}

	head.Ledger.Children = []ledger.Child{{Name: "a", Namespace: "live/a"}, {Name: "b", Namespace: "live/b", Status: ledger.Running}}
	child := OpenChild(book, head, ledger.Case{}, "live/a", head.At.Add(day))
	child = *follow(book, child, ledger.Turn{TookMS: 1000}, child.At.Add(day)).record
	parent, _ := Report(book, head, ReportOf(child), child.At.Add(day))
	if want := 5 * time.Second; child.Worked() != want || parent.Worked() != want {
		t.Errorf("the child worked %s and its parent %s, want %s", child.Worked(), parent.Worked(), want)
	}
}
