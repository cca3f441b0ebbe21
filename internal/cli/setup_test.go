package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/cli/doctor"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/eval/estimate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/version"
)

func TestMistakesExitWithTwoAndSayWhatToDo(t *testing.T) {
	d := newDesk(t)
	file, typo := d.cases("a"), d.write("typo.yaml", "name: typo\noutcome: [a, b]\n")
	for _, mistake := range []struct {
		args []string
		want string
	}{
		{[]string{"decde"}, "decide"},
		{[]string{"playbook", "chek"}, `unknown command "chek"`},
		{[]string{"decide"}, "usage: gavel decide FILE..."},
		{[]string{"decide", file, "--mdl", "x"}, "gavel decide --help"},
		{[]string{"decide", file}, "--playbook FILE"},
		{[]string{"decide", file, "--playbook", "kettle"}, "--playbook FILE"},
		{[]string{"decide", file, "--playbook", typo}, typo + ":2:"},
		{[]string{"decide", file, "--playbook", d.book}, "scripts/with-model.sh"},
		{[]string{"serve", "--playbook", d.book, "--listen", "off", "--nats-listen", "127.0.0.1:0"}, "no model is configured for blue, red, facts, judge"},
		{[]string{"decide", file, "--playbook", d.book, "--model-url", d.url}, "--model NAME"},
		{d.working("decide", "absent.jsonl"), "absent.jsonl"},
		{d.working("decide", file, "--concurrency", "0"), "at least 1"},
		{d.working("decide", file, "--encoding", "klingon"), "unknown --encoding"},
		{d.working("decide", file, "--namespace", ""), "--namespace"},
		{d.working("decide", file, "--patience", "-1s"), "--patience"},
		{[]string{"list"}, "there are no cases in"},
		{[]string{"list", "--status", "done"}, "choose among"},
		{[]string{"list", "--since", "yesterday"}, "2026-03-04"},
		{[]string{"pause", "jugde"}, "choose among"},
		{[]string{"amend", "a"}, "say what to amend"},
		{[]string{"amend", "a", "--fact", "amount"}, "KEY=VALUE"},
		{[]string{"amend", "a", d.write("flat.json", `{"amount": 1}`)}, `flat.json: an amendment is {"facts"`},
		{[]string{"amend", "a", d.write("comma.json", "{\n\"facts\": {},\n}\n")}, "comma.json:3: invalid JSON"},
		{[]string{"amend", "a", d.write("empty.json", "\n")}, "empty.json is empty"},
		{[]string{"retry"}, "--all"},
		{[]string{"erase"}, "name a case"},
		{[]string{"erase", "", "--metadata", "a=b"}, "empty"},
		{[]string{"restore", "absent.tar"}, "absent.tar"},
		{[]string{"playbook", "check", d.book, typo}, "outcomes"},
	} {
		d.gavel(mistake.args...).exits(2).says(mistake.want)
		d.wantNoDataDirectory()
	}
	d.wantCalls(0)
}

func TestVariablesStandForFlagsAndStaySecret(t *testing.T) {
	d := newDesk(t)
	other := d.write("other.yaml", "name: other\n")
	withVariables := func(args ...string) output {
		return d.start(append([]string{
			"GAVEL_PLAYBOOK=" + d.book + "," + other, "GAVEL_MODEL_URL=" + d.url + "?key=hunter22", "GAVEL_MODEL=from-variable", "GAVEL_JSON=true",
			"GAVEL_API_KEY=hunter22", "GAVEL_NATS_TOKEN=hunter22",
		}, args...)...).wait().omits("hunter22")
	}
	file := d.write("cases.csv", "id,playbook,order_id\na,kettle,7\n")
	withVariables("decide", file, "--model", "typed").exits(0).gives("a:decided").prints(`"judge":"typed"`)
	withVariables("show", "a").exits(0).gives("a:decided")
	withVariables("doctor").exits(0).prints("from-variable", "GAVEL_API_KEY")
	withVariables("serve", "--help").exits(0).prints("--nats-token")
	withVariables("GAVEL_CONCURRENCY=many", "decide", file).exits(2).says("GAVEL_CONCURRENCY")
	d.gavel("list", "--nats", "nats"+deafURL(t)).exits(2).says("cannot connect").omits("hunter22")
}

func TestAPlaybookPathMayHoldCommasAndQuotes(t *testing.T) {
	d := newDesk(t)
	book := d.write(`returns, "final".yaml`, "name: returns\nquestion: Is it covered?\n")
	d.gavel("decide", d.cases("a"), "--playbook", book, "--model-url", d.url, "--model", "sim", "--json").exits(0).gives("a:decided")
	d.start("GAVEL_PLAYBOOK="+book, "show", "a", "--json").wait().exits(0).gives("a:decided")
}

func TestVersion(t *testing.T) {
	newDesk(t).gavel("version").exits(0).prints("gavel " + version.String())
}

func TestOnlyActivateChangesTheVersionUnderARunningServe(t *testing.T) {
	d := newDesk(t)
	d.serve().natsURL()
	check := func() playbookLine {
		return lines[playbookLine](d.gavel("playbook", "check", d.book, "--json").exits(0))[0]
	}
	decidedUnder := func(id string) string {
		return lines[ledger.Result](d.decide(d.cases(id), "--json").exits(0))[0].PlaybookVersion
	}
	old := check()
	d.write("policy.md", testbed.Policy+"\n5.1 Gifts are covered too.\n")
	changed := check()
	same(t, "clauses", []int{old.Clauses, changed.Clauses}, []int{2, 3})
	same(t, "a case's version before", decidedUnder("a"), old.Version)
	d.gavel("doctor", "--playbook", d.book).exits(0).prints("gavel playbook activate")

	d.gavel("playbook", "activate", d.book).exits(0).says("in place of " + old.Version[:12])
	d.gavel("playbook", "list").exits(0).prints("kettle at version " + changed.Version[:12])
	same(t, "a new case's version", decidedUnder("b"), changed.Version)
	same(t, "the earlier case's version", decidedUnder("a"), old.Version)
}

func TestARestartDoesNotBringBackAWithdrawnVersion(t *testing.T) {
	d := newDesk(t)
	decidedUnder := func(id string) string {
		return lines[ledger.Result](d.decide(d.cases(id), "--json").exits(0))[0].PlaybookVersion
	}
	activate := func(file string) string {
		return lines[playbookLine](d.gavel("playbook", "activate", file, "--json").exits(0))[0].Version
	}
	old := decidedUnder("a")
	corrected := activate(d.write("corrected.yaml", testbed.Playbook+"goal: Be fair.\n"))
	d.decide(d.cases("a")).exits(0).says("not the active version")
	same(t, "the version after a run with the old file", decidedUnder("b"), corrected)
	same(t, "the version after a roll-back", activate(d.book), old)

	d.write("kettle.yaml", testbed.Playbook+"goal: Be quick.\n")
	if edited := decidedUnder("c"); edited == old || edited == corrected {
		t.Error("an edited file did not become the active version")
	}
	d.write("kettle.yaml", testbed.Playbook)
	same(t, "the version after the edit is undone", decidedUnder("d"), old)
}

func TestAScaffoldDecidesItsOwnCase(t *testing.T) {
	d := newDesk(t)
	dir := filepath.Join(d.dir, "returns")
	d.gavel("playbook", "new", dir).exits(0).says("gavel decide")
	d.book = filepath.Join(dir, "playbook.yaml")
	d.decide(filepath.Join(dir, "cases.jsonl"), "--json").exits(0).gives("c-1:decided").prints(`"playbook":"returns"`)
	d.gavel("playbook", "new", dir).exits(2).says("exists")
	d.gavel("playbook", "new", filepath.Join(d.dir, "My Returns")).exits(2).says("lower-case")
}

func TestEstimateCallsNoModelAndMatchesARun(t *testing.T) {
	d := newDesk(t)
	file := d.cases("a", "b", "a", "blocked")
	args := []string{"playbook", "estimate", d.book, file, "--model-url", d.url, "--model", "sim", "--model-price-input", "1", "--model-price-output", "4"}
	d.gavel(args...).exits(0).prints("In all, 3 cases", "Exact:", "Assumed")
	report := lines[estimate.Report](d.gavel(append(args, "--json")...).exits(0))[0]
	bad := d.write("bad.jsonl", kettle("a")+`{"id": "x", "playbook": "other"}`)
	d.gavel("playbook", "estimate", d.book, bad).exits(1).prints("no price").says(bad + ":2")
	d.wantCalls(0)
	d.wantNoDataDirectory()

	d.decide(file).exits(0)
	same(t, "likely calls", report.Total.High.Calls, len(d.calls()))
}

func findings(o output) map[string]doctor.Level {
	worst := map[string]doctor.Level{}
	for _, finding := range lines[doctor.Finding](o) {
		if worst[finding.Check] == "" || finding.Level != doctor.OK && worst[finding.Check] != doctor.Fault {
			worst[finding.Check] = finding.Level
		}
	}
	return worst
}

func TestDoctorProbesEachModelOnceAndMakesNoStore(t *testing.T) {
	d := newDesk(t)
	same(t, "one model", findings(d.gavel(d.working("doctor", "--json")...).exits(0)),
		"map[context:warning debate:warning model:ok playbook:ok store:ok]")
	d.wantCalls(1)

	d.write("kettle.yaml", testbed.Playbook+"models: {critic: {url: '"+d.url+"', model: other, context_tokens: 32000}}\nroles: {red: {model: critic}}\n")
	same(t, "two models", findings(d.gavel(d.working("doctor", "--json", "--model-context", "32000")...).exits(0)),
		"map[context:ok model:ok playbook:ok store:ok]")
	d.wantCalls(3)
	d.wantNoDataDirectory()
}

func TestDoctorFindsFaultsAndSaysWhatToDo(t *testing.T) {
	d := newDesk(t)
	d.gavel("doctor").exits(2).prints("scripts/with-model.sh")
	d.gavel(d.working("doctor", "--playbook", filepath.Join(d.dir, "absent.yaml"))...).exits(2).prints("FAULT    playbook", "absent.yaml")
	d.gavel(d.working("doctor", "--model-url", "http"+deafURL(t))...).exits(2).prints("that the server is running").omits("hunter22")
	d.gavel(d.working("doctor", "--nats", "nats"+deafURL(t))...).exits(2).prints("FAULT    store", "Check --nats").omits("hunter22")

	d.write("kettle.yaml", testbed.Playbook+"budget: {day: {cost: 5}}\n"+
		"models: {critic: {url: '"+d.url+"', model: other, api_key_env: GAVEL_UNSET_KEY, price: {input: 1}}}\nroles: {red: {model: critic}}\n")
	d.gavel(d.working("doctor", "--model-context", "2048")...).exits(2).
		prints("model sim has no price", "Export the key in GAVEL_UNSET_KEY", "little room").says("2 faults")
}

func TestDoctorFindsToolsThatCannotRun(t *testing.T) {
	d := newDesk(t)
	d.write("kettle.yaml", testbed.Playbook+`tools:
  orders: {description: Orders, sql: {driver: sqlite, file: absent.db, query: SELECT 1}}
  stock: {description: Stock, sql: {driver: postgres, dsn_env: GAVEL_UNSET_DSN, query: SELECT 1}}
`)
	d.gavel(d.working("doctor")...).exits(2).prints("absent.db", "GAVEL_UNSET_DSN").says("2 faults")
}

func TestDoctorAndDecideNameARoleThatNobodyServes(t *testing.T) {
	d := newDesk(t)
	file := d.cases("a")
	d.gavel("submit", file, "--playbook", d.book).exits(0)
	d.gavel(d.working("doctor")...).exits(0).prints("nothing is running")
	url := d.serve("--roles", "gate").natsURL()
	d.start("decide", file, "--nats", url).says("no process serves blue")
	out := d.gavel("doctor", "--nats", url).exits(2).prints("no process serves blue", "--roles")
	same(t, "faults", strings.Count(out.stdout, "FAULT"), 1)
}
