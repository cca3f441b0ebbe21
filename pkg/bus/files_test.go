package bus_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

func withFile(id string, data []byte) ledger.Case {
	c := testbed.Kettle(id)
	c.Evidence = append(c.Evidence, ledger.Attach("note", "note.txt", data))
	return c
}

func (s *site) chunks(id string) int {
	return len(s.messages("GAVEL_FILES", "gavel.file."+key(id)+".>"))
}

func (s *site) hasFile(id string, want []byte) {
	s.t.Helper()
	_, data, err := s.client.File(s.ctx, book, id, "note")
	equal(s.t, "the file of "+id, fmt.Sprint(bytes.Equal(data, want), err), "true <nil>")
}

func TestErasingACaseTakesItsFilesAndSparesAnothersCopy(t *testing.T) {
	t.Parallel()
	s, marker := embedded(t), rand.Text()
	// It fills its last chunk exactly, and its text is too long for a record.
	note := []byte(marker + strings.Repeat(" ", 512<<10-len(marker)-1) + ".")
	for _, id := range []string{"a", "b"} {
		must(s.client.Submit(s.ctx, withFile(id, note)))(t)
	}
	equal(t, "files on disk that show the text", fmt.Sprint(s.filesWith(marker)), "[]")
	check(t, s.client.Erase(s.ctx, book, "a"))
	equal(t, "chunks of the erased case", s.chunks("a"), 0)
	_, _, err := s.client.File(s.ctx, book, "a", "note")
	is(t, err, client.ErrNotFound)
	s.hasFile("b", note)
	must(s.client.Cancel(s.ctx, book, "b", ledger.Act{}))(t)
	check(t, s.bus.Archive(s.ctx, s.head("b")))
	s.hasFile("b", note)
	equal(t, "the text of the archived case", s.history("b")[0].Case.Evidence[1].Text, string(note))
}

func TestARejectedCaseLeavesNoFile(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	must(s.client.Submit(s.ctx, withFile("a", []byte("First"))))(t)
	_, err := s.client.Submit(s.ctx, withFile("a", []byte("Second")))
	is(t, err, client.ErrConflict)
	_, err = s.client.Amend(s.ctx, book, "a", ledger.Amendment{Evidence: withFile("a", []byte("Third")).Evidence}, ledger.Act{})
	is(t, err, client.ErrWrongStatus)
	half := withFile("b", []byte("Sound"))
	half.Evidence = append(half.Evidence, ledger.Attach("other", "empty.txt", nil))
	_, err = s.client.Submit(s.ctx, half)
	is(t, err, client.ErrRejected)
	equal(t, "chunks", len(s.messages("GAVEL_FILES", ">")), 1)
	s.hasFile("a", []byte("First"))
}

func TestAHashGrantsNoFile(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	s.work()
	must(s.client.Submit(s.ctx, withFile("a", []byte("Private"))))(t)
	s.await("a", ledger.Decided)
	copied := *s.history("a")[0].Case
	copied.ID = "thief"
	_, err := s.client.Submit(s.ctx, copied)
	is(t, err, ledger.ErrNotSent)

	// Over NATS, even a successor cannot carry one, and nothing opens a path.
	copied.ID, copied.Supersedes = "published", "a"
	check(t, s.produce(copied))
	check(t, s.produce(ledger.Case{ID: "path", Evidence: []ledger.Evidence{{ID: "x", File: "files_test.go"}}}))
	for id, want := range map[string]string{"published": "send the file itself", "path": "upload the file"} {
		s.until(id+" is rejected", func() bool { return len(s.events(ledger.EventRejected, key(id))) == 1 })
		equal(t, id, strings.Contains(resultOf(t, s.events(ledger.EventRejected, key(id))[0]).Reasons[0], want), true)
	}

	copied.ID, copied.Evidence[1].Text = "recalled", "Forged"
	_, err = s.client.Submit(s.ctx, copied)
	is(t, err, ledger.ErrNotSent)
	copied.Evidence[1].Text = "Private"
	must(s.client.Submit(s.ctx, copied))(t)
	check(t, s.client.Erase(s.ctx, book, "a"))
	s.hasFile("recalled", []byte("Private"))
}

func TestFilesThatNoCaseClaimsAreRemoved(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	must(s.client.Submit(s.ctx, withFile("a", []byte("Kept"))))(t)
	for _, id := range []string{"a", "never stored"} {
		check(t, s.bus.PutFileAndCrash(s.ctx, key(id), ledger.Attach("x", "x.txt", []byte("Left"))))
	}
	for _, chunk := range s.messages("GAVEL_FILES", ">") {
		check(t, s.bus.DropUnclaimed(s.ctx, strings.TrimSuffix(chunk.Subject, "original.0")))
	}
	equal(t, "chunks", len(s.messages("GAVEL_FILES", ">")), 1)
	s.hasFile("a", []byte("Kept"))
}

func TestABackupHoldsTheFilesButNotThoseErasedWhileItRuns(t *testing.T) {
	t.Parallel()
	source := embedded(t)
	for _, id := range []string{"kept", "erased"} {
		must(source.client.Submit(source.ctx, withFile(id, []byte("Note on "+id))))(t)
	}
	file := &watcher{before: map[string]func(){"GAVEL_PLAYBOOKS.json": func() { check(t, source.client.Erase(source.ctx, book, "erased")) }}}
	must(source.bus.Backup(source.ctx, file))(t)
	s := emptyDir(t).restored(file.Bytes())
	s.hasFile("kept", []byte("Note on kept"))
	s.await("erased", ledger.Erased)
}

func TestAClientGivesAnEarlierStoreItsStreamOfFiles(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	check(t, s.js.DeleteStream(s.ctx, "GAVEL_FILES"))
	must(client.New(must(s.dir.Connect(s.ctx, bus.Options{}))(t)).Submit(s.ctx, withFile("a", []byte("Note"))))(t)
	s.hasFile("a", []byte("Note"))
}
