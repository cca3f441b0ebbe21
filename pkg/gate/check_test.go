package gate

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/gavel/gavel/pkg/ledger"
)

// submitted is already 25 March in UTC.
var submitted = time.Date(2026, 3, 24, 20, 0, 0, 0, time.FixedZone("", -8*3600))

const refunds = `{
	"hard": {
		"order_id": {"type": "string"}, "amount": {"type": "money", "min": 0}, "bought": {"type": "date"}, "opened": {"type": "bool"},
		"customer": {"type": "object", "fields": {"email": {"type": "string"}, "tier": {"type": "string", "default": "basic"}}},
		"serial": {"type": "string", "when": "amount > 500"}},
	"soft": {
		"channel": {"type": "enum", "values": ["online", "store"], "default": "online"},
		"delivered": {"type": "date"}, "customer.age": {"type": "number"}},
	"evidence": [{"id": "photo", "when": "opened", "description": "the damage"}],
	"derived": {"age": "days(bought, today)", "late": "age > 14", "transit": "days(bought, delivered)", "slow": "transit > 5"},
	"rules": [{"check": "transit >= 0", "message": "delivered before it was bought"}, {"check": "has(order_id)"}]}`

const complete = `{"order_id": "A-7", "amount": 0, "bought": "2026-03-04", "opened": false, "customer": {"email": "a@example.com"}}`

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatal(err)
	}
	return value
}

func compiled(t testing.TB, spec string) *Gate {
	t.Helper()
	g, err := Compile(decode[Spec](t, spec))
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func caseOf(t testing.TB, facts string, changes ...string) ledger.Case {
	t.Helper()
	c := ledger.Case{ID: "c", Facts: decode[map[string]any](t, facts)}
	for _, change := range changes {
		for name, value := range decode[map[string]any](t, change) {
			c.Facts[name] = value
		}
	}
	return c
}

func faultsOf(report ledger.GateReport) string {
	var fields []string
	for _, problem := range report.Problems {
		fields = append(fields, strings.Join(problem.Fields, "+"))
	}
	return strings.Join(fields, " ")
}

func TestPassingCaseReportsWhatTheGateAdded(t *testing.T) {
	const changes = `{"order_id": 7, "amount": "59,90 €", "customer": {"email": "a@example.com", "age": "41"}}`
	c := caseOf(t, complete, changes)
	want := ledger.GateReport{
		Values: map[string]any{
			"order_id": "7", "amount": n("59.9"), "channel": "online", "customer.tier": "basic", "customer.age": n("41"),
			"age": n("21"), "late": true,
		},
		Defaulted: []string{"channel", "customer.tier"}, Derived: []string{"age", "late"}, Currency: "€",
		Unchecked: []string{"a rule of the gate was not checked: transit >= 0 cannot be told without delivered"},
	}
	if got := compiled(t, refunds).Check(c, submitted); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if !reflect.DeepEqual(c, caseOf(t, complete, changes)) {
		t.Errorf("Check changed the case: %+v", c)
	}
}

func TestEachFaultIsReportedOnce(t *testing.T) {
	g := compiled(t, refunds)
	for _, tc := range []struct{ changes, faults, message string }{
		{`{}`, "", ""},
		{`{"customer": null, "customer.email": "a@example.com"}`, "", ""},
		{`{"order_id": null}`, "order_id", "order_id is missing"},
		{`{"order_id": " \u3000"}`, "order_id", "order_id is missing"},
		{`{"order_id": []}`, "order_id", "order_id is missing"},
		{`{"order_id": null, "Order ID": "A-7"}`, "", ""},
		{`{"order_id": null, "oder_id": "A-7"}`, "order_id", `the case has "oder_id"`},
		{`{"customer": {}}`, "customer.email", "missing"},
		{`{"customer": "someone"}`, "customer.age customer.email customer.tier", "customer must be an object"},
		{`{"amount": 501}`, "serial", "needed when amount > 500"},
		{`{"amount": "1,299"}`, "amount", "gate.decimal"},
		{`{"opened": "是"}`, "evidence.photo", "(the damage)"},
		{`{"channel": "phone"}`, "channel", "not one of"},
		{`{"delivered": "2026-03-01"}`, "bought+delivered", "delivered before it was bought"},
		{`{"delivered": "2026-03-01", "bought": null}`, "bought", "missing"},
		{`{"delivered": "2026-03-01", "amount": -1, "order_id": "", "opened": true}`, "amount order_id evidence.photo bought+delivered", "minimum"},
	} {
		report := g.Check(caseOf(t, complete, tc.changes), submitted)
		if got := faultsOf(report); got != tc.faults || (got != "" && !strings.Contains(report.Problems[0].Message, tc.message)) {
			t.Errorf("%s: got %+v; want faults %q with %q", tc.changes, report.Problems, tc.faults, tc.message)
		}
	}
}

func TestBlankEvidenceIsMissing(t *testing.T) {
	c := ledger.Case{Evidence: []ledger.Evidence{{ID: "photo", Text: " \n"}}}
	if got := faultsOf(compiled(t, `{"evidence": [{"id": "photo"}]}`).Check(c, submitted)); got != "evidence.photo" {
		t.Errorf("got %q", got)
	}
}

func TestWhatCannotBeEvaluatedBlocks(t *testing.T) {
	for spec, cause := range map[string]string{
		`"rules": [{"check": "10 / a > 1"}]`:                                                         "division by zero",
		`"rules": [{"check": "facts.other > 1"}]`:                                                    "no such key: other",
		`"rules": [{"check": "facts.note > 1"}]`:                                                     "wrong type",
		`"rules": [{"check": "facts.note"}]`:                                                         "neither true nor false",
		`"evidence": [{"id": "x", "when": "1 / a > 0"}]`:                                             "division by zero",
		`"derived": {"r": "1 / a"}, "rules": [{"check": "r > 0"}]`:                                   "r cannot be computed: division by zero",
		`"derived": {"r": "facts.many.map(x, sum(facts.many) + sum(facts.many) + sum(facts.many))"}`: "cost limit",
		`"derived": {"r": "facts.many.map(x, facts.many)"}`:                                          "over 65536 bytes",
		`"rules": [{"check": "facts.many.all(x, facts.many.all(y, facts.many.all(z, x == z)))"}]`:    "cost limit",
	} {
		c := caseOf(t, `{"a": 0, "note": "text", "many": [`+strings.Repeat("1,", 300)+`1]}`)
		problems := compiled(t, `{"hard": {"a": {"type": "number"}}, `+spec+`}`).Check(c, submitted).Problems
		if len(problems) != 1 || !strings.Contains(problems[0].Message, cause) {
			t.Errorf("%s: got %+v; want one problem with %q", spec, problems, cause)
		}
	}
}

func TestFormAsksForWhatUnblocksTheCase(t *testing.T) {
	g := compiled(t, refunds)
	c := caseOf(t, complete, `{"customer": null, "amount": "lots", "opened": true, "delivered": "2026-03-01"}`)
	form := g.Check(c, submitted).Form
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(form))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("form.json", document); err != nil {
		t.Fatal(err)
	}
	validator := compiler.MustCompile("form.json")
	if bytes.Contains(form, []byte("order_id")) || !bytes.Contains(form, []byte(`"bought"`)) {
		t.Errorf("the form does not hold just the fields at fault: %s", form)
	}
	const answer = `{"facts": {"customer.email": "a@example.com", "amount": 5, "delivered": "2026-03-06"}, "evidence": [{"id": "photo", "text": "A crack."}]}`
	if err := validator.Validate(decode[any](t, answer)); err != nil {
		t.Error(err)
	}
	if report := g.Check(c.Amended(decode[ledger.Amendment](t, answer)), submitted); len(report.Problems) > 0 || report.Form != nil {
		t.Errorf("still blocked: %+v", report.Problems)
	}
	for _, spoil := range [][2]string{{`"amount": 5`, `"amount": -5`}, {`"customer.email"`, `"x"`}, {`"photo"`, `"x"`}, {`"evidence"`, `"x"`}} {
		if validator.Validate(decode[any](t, strings.Replace(answer, spoil[0], spoil[1], 1))) == nil {
			t.Errorf("the form accepts %s for %s", spoil[1], spoil[0])
		}
	}
}

func TestDeclared(t *testing.T) {
	want := strings.Fields("amount bought channel customer.age customer.email customer.tier delivered opened order_id serial")
	if got := compiled(t, refunds).Declared(); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func BenchmarkCheck(b *testing.B) {
	g, c := compiled(b, refunds), caseOf(b, complete, `{"amount": "¥59.90", "delivered": "6 March 2026"}`)
	for b.Loop() {
		g.Check(c, submitted)
	}
}
