package cli

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
)

var update = flag.Bool("update", false, "rewrite the transcript in testdata")

func TestShowTellsTheDebateWithItsDiff(t *testing.T) {
	d := newDesk(t)
	d.setScript(func(call *sim.Call) {
		switch {
		case call.Asks("answers"):
			call.Answer["outcome"], call.Answer["plan"] = "replace", []any{"Ship a new kettle within 3 days.", "Tell the customer by email."}
		case call.Asks("plan"):
			call.Answer["plan"] = []any{"Ship no kettle.", "Tell the customer by email."}
		case call.Asks("decision"):
			call.Answer["outcome"], call.Answer["decision"] = "replace", "Ship a new kettle."
		}
	})
	d.decide(d.cases("blocked")).exits(0)
	d.gavel("amend", "blocked", "--fact", "order_id=A-7", "--by", "Ana", "--reason", "Found in the till roll.").exits(0)
	d.decide(d.cases("blocked"), "--concurrency", "1").exits(0)

	// Token counts follow the prompts, and the version follows the playbook's defaults.
	varying := regexp.MustCompile(`\d{4}-\d\d-\d\d [\d:]+|[\d,]+ tokens in, [\d,]+ out|[\d.]+ s\b|[0-9a-f]{12}|in order|reversed`)
	got, golden := varying.ReplaceAllString(d.gavel("show", "blocked").exits(0).stdout, "…"), filepath.Join("testdata", "show.txt")
	if *update {
		if err := os.WriteFile(golden, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got != d.read(golden) {
		t.Errorf("the transcript differs from %s; if that is meant, pass -update and review the diff:\n%s", golden, got)
	}
}

func TestListCancelAndRetry(t *testing.T) {
	d := newDesk(t)
	d.refuse("a1", "a2", "c")
	file := d.cases("a1", "a2", "blocked", "c", "e")
	d.decide(file).exits(1)
	list := func(args ...string) output { return d.gavel(append([]string{"list", "--json"}, args...)...).exits(0) }
	list("--status", "failed", "--metadata", "customer=customer-a").lists("a1:failed", "a2:failed")
	list("--cites", "policy:3.2", "--outcome", "deny", "--since", "1h").lists("e:decided")
	list("--matching", "order_id").lists("blocked:needs_info")
	list("--before", "2020-01-01").lists().says("No case matches")

	d.gavel("cancel", "blocked", "--reason", "Withdrawn.").exits(0).prints("blocked  cancelled")
	list("--limit", "1").gives("blocked:cancelled")
	d.gavel("list").exits(0).prints("STATUS", "Withdrawn.")
	d.gavel("cancel", "e").exits(1).says("the case is decided")
	d.gavel("retry", "e").exits(1).says("the case is decided")
	d.gavel("cancel", "nobody").exits(1).says("no such case")

	d.gavel("retry", "--all", "--dry-run", "--json").exits(0).lists("a1:failed", "a2:failed", "c:failed").says("nothing was retried")
	d.gavel("retry", "--team", "desk").exits(0).says("0 cases retried")
	d.gavel("retry", "c", "--team", "desk").exits(0).says("0 cases retried")
	d.gavel("retry", "--metadata", "customer=customer-a").exits(0).says("2 cases retried", "`gavel serve` carries on")
	list("--status", "failed").lists("c:failed")
	d.gavel("retry", "c", "--json").exits(0).gives("c:running")
	d.refuse()
	d.decide(file, "--json").exits(0).gives("a1:decided", "a2:decided", "blocked:cancelled", "c:decided", "e:decided")
	d.wantCalls(4*debateCalls + 3)
}

func TestWatchReplaysAndResumes(t *testing.T) {
	d := newDesk(t)
	d.decide(d.cases("a")).exits(0)
	d.decide(d.cases("blocked")).exits(0)
	type event struct {
		Seq       int
		Event, ID string
	}
	watch := func(args ...string) []event {
		return lines[event](d.gavel(append([]string{"watch", "--json"}, args...)...).exits(0))
	}
	same(t, "from 3", watch("--from", "3", "--count", "1"), "[{3 blocked blocked}]")
	same(t, "verdicts", watch("--from", "1", "--type", "verdict", "--count", "1")[0].ID, "a")
	same(t, "a durable's first run", len(watch("--durable", "audit", "--from", "1", "--count", "2")), 2)
	same(t, "its second run", watch("--durable", "audit", "--from", "1", "--count", "1"), "[{3 blocked blocked}]")

	// The watcher may own the directory first, and must then hand it over.
	live := d.start("watch", "--durable", "audit", "--count", "2")
	d.decide(d.cases("b")).exits(0)
	live.wait().exits(0).prints("no_new_issues", "verdict").omits("blocked")
}

// filesHolding lists the files of the data directory in which a text occurs.
func (d *desk) filesHolding(text string) (paths []string) {
	err := filepath.WalkDir(d.data, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(d.read(path), text) {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		d.Fatal(err)
	}
	return paths
}

func TestEraseLeavesNothingOfAPerson(t *testing.T) {
	d := newDesk(t)
	rejected := d.write("rejected.jsonl", `{"id": "a3", "colour": 1, "metadata": {"customer": "customer-a"}}`+"\n"+
		`{"id": "a1", "metadata": {"customer": "customer-a"}}`+"\n")
	d.decide(d.cases("a1", "a2", "c", "e"), rejected).exits(1)
	d.decide(d.cases("a1"), "--fresh").exits(0)
	d.gavel("erase", "--metadata", "customer=customer-a", "--dry-run").exits(0).says("3 cases and 1 rejection event would be erased")
	if len(d.filesHolding("customer-a")) < 3 {
		t.Fatal("the log, the events and the index should each hold the customer")
	}

	d.gavel("erase", "--metadata", "customer=customer-a").exits(0).says("3 cases and 1 rejection event erased")
	d.gavel("erase", "c").exits(0).prints("c  erased")
	d.gavel("erase", "c").exits(0)
	d.gavel("erase", "nobody").exits(1).says("nothing matches")
	d.gavel("list", "--json").exits(0).lists("e:decided")
	d.gavel("show", "c").exits(0).prints("erased").omits("order-c")
	d.decide(d.cases("c")).exits(1).prints("was erased")
	for _, text := range []string{"customer-a", "order-a1", "customer-c", "order-c"} {
		same(t, "files that hold "+text, d.filesHolding(text), "[]")
	}
}

func TestBackupRestoresFinishedAndUnfinishedCases(t *testing.T) {
	d := newDesk(t)
	before := d.decide(d.cases("a"), "--json").exits(0)
	d.gavel("submit", d.cases("b")).exits(0)
	backup, restored := filepath.Join(d.dir, "backup.tar"), filepath.Join(d.dir, "restored")
	d.gavel("backup", backup).exits(0).prints("2 events, 1 playbook")
	same(t, "the backup's mode", must(os.Stat(backup)).Mode(), "-rw-------")
	d.gavel("backup", backup).exits(2).says("--force")
	d.gavel("backup", d.dir, "--force").exits(2).says("not a plain file")
	d.gavel("restore", backup).exits(2).says("already a Gavel store")
	d.gavel("restore", backup, "--data", restored, "--replicas", "3").exits(2).says("need a NATS cluster")

	whole := d.gavel("backup", "-").exits(0).stdout
	d.gavel("restore", d.write("cut.tar", whole[:len(whole)/2]), "--data", restored).exits(2).says("cut short")
	d.startWith(strings.NewReader(whole), "restore", "-", "--data", restored).wait().exits(0).says("Repeat every `gavel erase`")
	d.decide(d.cases("a", "b"), "--json", "--data", restored).exits(0).gives("a:decided", "b:decided").prints(before.stdout)
	d.wantCalls(2 * debateCalls)
}
