package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/cases/verify"
	"github.com/gavel/gavel/internal/dev/sample"
	"github.com/gavel/gavel/pkg/ledger"
)

func naming(id, path string) string {
	return fmt.Sprintf(`{"id": %q, "facts": {"order_id": "A-7"}, "evidence": [{"id": "note", "file": %q}], "expected": {"outcome": "deny"}}`+"\n", id, path)
}

func TestACaseOpensNoFileOutsideItsFolderUnlessAllowed(t *testing.T) {
	d := newDesk(t)
	secret := d.write("secret.txt", "Not for models.")
	for _, err := range []error{
		os.MkdirAll(filepath.Join(d.dir, "in", "scans"), 0o700), os.Symlink(secret, filepath.Join(d.dir, "in", "out.txt")),
		os.Symlink("..", filepath.Join(d.dir, "in", "up")), os.Symlink(filepath.Join(d.dir, "in", "scans", "a.txt"), filepath.Join(d.dir, "in", "near.txt")),
	} {
		if err != nil {
			t.Skip(err)
		}
	}
	d.write("in/scans/a.txt", "Paid in full.")
	d.write("in/empty.pdf", "")
	cases := d.write("in/cases.jsonl", naming("a", "scans/a.txt")+naming("windows", `scans\a.txt`)+naming("near", "near.txt")+
		naming("dots", "../secret.txt")+naming("whole", secret)+naming("link", "out.txt")+naming("through", "up/secret.txt")+
		naming("lost", "b.txt")+naming("folder", "scans")+naming("empty", "empty.pdf"))
	out := d.gavel("submit", cases, "--playbook", d.book).exits(1).says("3 queued, 0 already stored, 7 rejected")
	out.prints(`"b.txt"`, "no such file", "not a file", `the file "empty.pdf" of the exhibit "note": it is empty`)
	same(t, "refused as outside", strings.Count(out.stdout, "--files-under"), 4)
	d.gavel("submit", cases, "--files-under", d.dir).exits(1).says("4 queued, 3 already stored, 3 rejected")
}

func TestFilesComeInByEveryCommand(t *testing.T) {
	d := newDesk(t)
	d.write("a.eml", string(sample.Mail("It leaks.", map[string][]byte{"dent.png": sample.PNG(40, 40)})))
	note := d.write("note.txt", "Paid in full.")
	sheet := d.write("cases.csv", "id,order_id,file.note\nphoto,A-7,a.eml\nnone,A-7,\nblocked,,note.txt\n")
	d.decide(sheet, "--json").exits(0).gives("photo:needs_review", "none:decided", "blocked:needs_info")
	d.gavel("show", "photo").exits(0).prints("nobody has read evidence:note/dent.png", "[evidence:note] a.eml")
	d.decide(sheet, "--json", "--model-vision").exits(0).gives("photo:decided", "none:decided", "blocked:needs_info")

	d.gavel("amend", "blocked", d.write("more.json", `{"evidence": [{"id": "mail", "file": "../a.eml"}]}`)).exits(2).says("--files-under")
	d.gavel("amend", "blocked", d.write("more.json", `{"evidence": [{"id": "copy", "file": "note.txt"}]}`), "--fact", "order_id=A-7", "--evidence-file", "again="+note).exits(0)
	d.gavel("verify", d.write("export.json", d.gavel("export", "blocked").exits(0).stdout)).exits(0).prints("Each file has the hash")

	cases := d.write("labelled.jsonl", naming("e", "a.eml"))
	calls := func(flags ...string) float64 {
		type estimate struct {
			Total struct {
				High struct{ Calls float64 } `json:"likely_high_risk"`
			}
		}
		return lines[estimate](d.gavel(append([]string{"playbook", "estimate", d.book, cases, "--json"}, flags...)...).exits(0))[0].Total.High.Calls
	}
	same(t, "estimated calls, blind and seeing", []float64{calls(), calls("--model-vision")}, []int{0, debateCalls + 1})
	before := len(d.calls())
	d.gavel(d.working("eval", cases, "--model-vision")...).exits(0)
	same(t, "calls of the evaluation", len(d.calls())-before > debateCalls, true)
}

// The fixtures hold format 1 of a stored file, and format 2 of the backup and the export.
func TestStoredFilesOpenAndVerify(t *testing.T) {
	d := newDesk(t)
	d.gavel("restore", filepath.Join("testdata", "files1.tar")).exits(0)
	result := lines[ledger.Result](d.gavel("list", "--json").exits(0))[0]
	for _, export := range []string{d.write("export.json", d.gavel("export", result.ID).exits(0).stdout), filepath.Join("testdata", "files1.json")} {
		report := lines[verify.Report](d.gavel("verify", export, "--json"))[0]
		same(t, "files checked", report.Files, 2)
		same(t, "at fault", strings.Contains(fmt.Sprint(report.Findings), "exhibit"), false)
	}
}
