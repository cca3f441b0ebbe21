package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/ledger"
)

// The fixture holds format 1 of the backup, the store, the archive, the records and the playbook.
func TestFormat1StoreOpensWholeAndCarriesOn(t *testing.T) {
	d := newDesk(t)
	d.gavel("restore", filepath.Join("testdata", "format1.tar")).exits(0)
	d.gavel("list", "--json").exits(0).lists("archived:decided", "decided:decided", "held:needs_review", "blocked:needs_info", "midway:running")
	d.gavel("show", "erased").exits(0).prints("erased")

	d.gavel("review", "held", "override", "replace", "--by", "Ana", "--reason", "No fall.").exits(0)
	d.gavel("amend", "blocked", "--fact", "order_id=A-7").exits(0)
	ids := []string{"archived", "decided", "held", "blocked", "midway"}
	d.decide(d.cases(ids...), "--json").exits(0).gives("archived:decided", "decided:decided", "held:decided", "blocked:decided", "midway:decided")
	const rulingsAndCheck = 3
	d.wantCalls(debateCalls + rulingsAndCheck)

	for _, event := range lines[ledger.Result](d.gavel("watch", "--type", "verdict", "--from", "1", "--count", "5", "--json").exits(0)) {
		file := d.write("export.json", d.gavel("export", event.ID).exits(0).stdout)
		d.gavel("verify", file, "--hash", event.RecordHash).exits(0)
	}
}

// The fixture holds format 1 of the sealed record.
func TestSealedRecordsOpenAndCarryOn(t *testing.T) {
	d := newDesk(t)
	d.gavel("restore", filepath.Join("testdata", "sealed1.tar")).exits(0)
	d.gavel("list", "--json").exits(0).lists("decided:decided", "blocked:needs_info")
	d.gavel("amend", "blocked", "--fact", "order_id=A-7").exits(0)
	d.decide(d.cases("decided", "blocked"), "--json").exits(0).gives("decided:decided", "blocked:decided")
	d.wantCalls(debateCalls)
	for _, id := range []string{"decided", "blocked"} {
		d.gavel("verify", d.write("export.json", d.gavel("export", id).exits(0).stdout)).exits(0)
	}
}

// The fixture holds format 3 of the backup, format 2 of the store, and a message that carries several records.
func TestAStoreWithADatabaseOpensWholeAndCarriesOn(t *testing.T) {
	d := newDesk(t)
	d.gavel("restore", filepath.Join("testdata", "database1.tar")).exits(0)
	d.gavel("list", "--json").exits(0).lists("archived:decided", "decided:decided", "blocked:needs_info")
	d.decide(d.cases("erased")).exits(1).prints("was erased")
	d.gavel("amend", "blocked", "--fact", "order_id=A-7").exits(0)
	d.decide(d.cases("archived", "decided", "blocked"), "--json").exits(0).gives("archived:decided", "decided:decided", "blocked:decided")
	d.wantCalls(debateCalls)

	var ids []string
	for _, event := range lines[ledger.Result](d.gavel("watch", "--type", "verdict", "--from", "1", "--count", "3", "--json").exits(0)) {
		ids = append(ids, event.ID)
		d.gavel("verify", d.write("export.json", d.gavel("export", event.ID).exits(0).stdout), "--hash", event.RecordHash).exits(0)
	}
	same(t, "the verdicts", ids, "[archived decided blocked]")
}

func TestUnsealedRecordsAreErasedFromDisk(t *testing.T) {
	d := newDesk(t)
	d.gavel("restore", filepath.Join("testdata", "format1.tar")).exits(0)
	holds := func(text string) (found bool) {
		for _, block := range must(filepath.Glob(filepath.Join(d.data, "*", "*", "streams", "GAVEL_LOG_*", "msgs", "*.blk"))) {
			found = found || strings.Contains(string(must(os.ReadFile(block))), text)
		}
		return found
	}
	same(t, "on disk before", holds(`"id":"decided"`), true)
	d.gavel("erase", "decided").exits(0)
	same(t, "on disk after", holds(`"id":"decided"`), false)
}

func TestIndexIsRebuiltWhenDamagedOrDeleted(t *testing.T) {
	d := newDesk(t)
	d.decide(d.cases("a", "blocked")).exits(0)
	want := d.gavel("list", "--json").exits(0).lists("a:decided", "blocked:needs_info").stdout
	for _, harm := range []func(path string) error{
		os.Remove,
		func(path string) error { return os.Truncate(path, 5000) },
		func(path string) error { return os.WriteFile(path, []byte(strings.Repeat("not SQLite", 1000)), 0o600) },
	} {
		files := must(filepath.Glob(filepath.Join(d.data, "index-*.db")))
		same(t, "index files", len(files), 1)
		same(t, "the harm's error", harm(files[0]), nil)
		same(t, "the list", d.gavel("list", "--json").exits(0).stdout, want)
	}
}
