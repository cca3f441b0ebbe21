package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/serve/webhook"
	"github.com/gavel/gavel/pkg/ledger"
)

// published holds the generated files, as a subscriber's validator would.
type published struct {
	*testing.T
	compiler *jsonschema.Compiler
	channels map[string]struct{ Address string }
}

func load(t *testing.T) published {
	p := published{T: t, compiler: jsonschema.NewCompiler()}
	p.compiler.AssertFormat()
	// AsyncAPI's schemas are draft 7. The files of their own name a later one.
	p.compiler.DefaultDraft(jsonschema.Draft7)
	files := must(generate())
	for name, text := range files {
		if err := p.compiler.AddResource(name, decode(text)); err != nil {
			t.Fatal(err)
		}
	}
	if err := json.Unmarshal(files["asyncapi.json"], &struct{ Channels any }{&p.channels}); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p published) fits(schema string, value any) {
	p.Helper()
	if err := must(p.compiler.Compile(schema)).Validate(value); err != nil {
		p.Errorf("%v\nin %v", err, value)
	}
}

func part(message, name string) string {
	return "asyncapi.json#/components/messages/" + message + "/" + name
}

func decode(text []byte) any { return must(jsonschema.UnmarshalJSON(bytes.NewReader(text))) }

func lowered(header map[string][]string) object {
	values := object{}
	for name, each := range header {
		values[strings.ToLower(name)] = each[0]
	}
	return values
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// causeEveryEvent submits as a producer does, by the document's own address and schema.
func causeEveryEvent(p published, bed *testbed.Bed, js jetstream.JetStream) {
	submit := func(id, order string) {
		c := testbed.Kettle(id)
		c.Facts["order_id"], c.Metadata = order, object{"ticket": "T-19"}
		body := must(json.Marshal(c))
		p.fits("case.schema.json", decode(body))
		p.fits(part("submit", "payload"), decode(body))
		must(js.Publish(bed.Ctx, p.channels["submit"].Address, body))
		bed.Until(id+" is stored", func() bool { _, err := bed.Client.Get(bed.Ctx, "kettle", id); return err == nil })
		bed.Await(id)
	}
	must(js.Publish(bed.Ctx, "gavel.submit", []byte("not JSON")))
	must(js.Publish(bed.Ctx, "gavel.submit", []byte(`{"id": "lost", "playbook": "toaster", "metadata": {"row": 7}}`)))
	submit("订单 7/b.1", "A-7")
	submit("failed", "refuse-me")
	submit("held", "doubt-me")
	submit("blocked", "")
	bed.Until("both are rejected", func() bool { return len(bed.Events(ledger.EventRejected)) == 2 })
	must(bed.Client.Cancel(bed.Ctx, "kettle", "blocked", ledger.Act{By: "reviewer"}))
	must(bed.Client.Review(bed.Ctx, "kettle", "held", ledger.Resolution{Action: "override", By: "reviewer", Reason: "No fall.", Outcome: "replace"}))
	p.recordsFit(bed, "订单 7/b.1", "failed", "held", "blocked")

	bed.Load(strings.Replace(testbed.Routed, "kettle", "ruled", 1)+`prefilter: {high: [{when: "true", reason: Always.}]}
findings: {dropped: {ask: 'Was it dropped?', type: bool}, wear: {ask: 'How worn is it?', type: number}}
rules: [{clause: "4.1", when: dropped || wear > 5, outcome: deny}, {outcome: replace}]
`, nil)
	bed.Decide(testbed.Kettle("asked"))
	must(bed.Client.Review(bed.Ctx, "ruled", "asked", ledger.Resolution{Action: "find", By: "reviewer", Findings: object{"wear": "7"}}))
	bed.Await("asked")
	p.recordsFit(bed, "asked")

	bed.Load(testbed.Playbook+"deadline: {after: 1ns}\n", nil)
	bed.Decide(ledger.Case{ID: "late"})
	p.recordsFit(bed, "late")

	bed.Load(testbed.Fees+"audit: {sample: 1, pause_above: 0.001}\n", nil)
	for i := range 3 {
		bed.Decide(testbed.Fee(strconv.Itoa(i), 1))
	}
	bed.Bus.AwaitOutbox(bed.Ctx)
	for range 3 {
		sample := must(bed.Client.NextSample(bed.Ctx, "fees", "auditor"))
		must(bed.Client.AnswerSample(bed.Ctx, "fees", sample.ID, ledger.SampleAnswer{By: "auditor", Undecidable: true, Reason: "No bill."}))
	}
	bed.Decide(testbed.Fee("paused", 1))
	must(bed.Client.ResumeRoute(bed.Ctx, "fees", bed.Book.Version(), "rules", ledger.Act{By: "admin", Reason: "Fixed."}))
	must(0, bed.Client.Erase(bed.Ctx, "fees", "0"))
	p.recordsFit(bed, "0", "1", "paused")
}

func (p published) recordsFit(bed *testbed.Bed, ids ...string) {
	for _, id := range ids {
		for _, record := range bed.Records(id) {
			p.fits("record.schema.json", decode(must(json.Marshal(record))))
		}
	}
}

func TestAResultsFindingHasJustTheKeysOfItsSchema(t *testing.T) {
	var found ledger.Found
	for field, value := range reflect.ValueOf(&found).Elem().Fields() {
		for _, sample := range []string{`"a"`, "1", "true", `["a"]`, "[{}]", `{"a": 1}`} {
			if filled := reflect.New(field.Type); json.Unmarshal([]byte(sample), filled.Interface()) == nil {
				value.Set(filled.Elem())
			}
		}
	}
	record := ledger.Record{Ledger: ledger.Ledger{Inquiry: ledger.Inquiry{Findings: map[string]ledger.Found{"f": found}}}}
	shown := decode(must(json.Marshal(record.Result(nil).Findings["f"]))).(object)
	result := messages[slices.IndexFunc(messages, func(m message) bool { return m.name == "result" })]
	documented := must(result.schema()).Properties["findings"].AdditionalProperties.Properties
	if got, want := slices.Sorted(maps.Keys(documented)), slices.Sorted(maps.Keys(shown)); !slices.Equal(got, want) {
		t.Errorf("the schema has %v, and a result %v", got, want)
	}
}

func troubleMaker(call *sim.Call) {
	switch {
	case call.Role == "red" && strings.Contains(call.Prompt, "refuse-me"):
		call.Status, call.Text = http.StatusBadRequest, new(`{"error": {"message": "no"}}`)
	case call.Role == "judge" && strings.Contains(call.Prompt, "doubt-me"):
		call.Answer["citations"] = []any{object{"source": "policy:3.2", "quote": "words that it does not have"}}
	}
}

func TestRealEventsOfEveryTypeFitTheDocuments(t *testing.T) {
	p, bed := load(t), testbed.New(t, testbed.Options{Script: troubleMaker})
	conn := must(nats.Connect(bed.NATSURL))
	defer conn.Close()
	js := must(jetstream.New(conn))
	causeEveryEvent(p, bed, js)

	stream, seen, all := must(js.Stream(bed.Ctx, "GAVEL_EVENTS")), map[ledger.EventType]bool{}, bed.Events()
	for _, event := range all {
		seen[event.Type] = true
		name, msg := string(event.Type), must(stream.GetMsg(bed.Ctx, event.Seq))
		address := regexp.MustCompile(`\\\{\w+\\\}`).ReplaceAllString(regexp.QuoteMeta(p.channels[name].Address), `[^.]+`)
		if !regexp.MustCompile("^" + address + "$").MatchString(msg.Subject) {
			t.Errorf("%s is not the address %s", msg.Subject, p.channels[name].Address)
		}
		p.fits(part(name, "headers"), lowered(msg.Header))
		p.fits(part(name, "payload"), decode(msg.Data))
		schemas := map[ledger.EventType]string{ledger.EventStop: "stop", ledger.EventOverdue: "overdue", ledger.EventRoutePaused: "route", ledger.EventRouteResumed: "route"}
		p.fits(cmp.Or(schemas[event.Type], "result")+".schema.json", decode(msg.Data))
		for _, other := range ledger.EventTypes() {
			if other != event.Type && must(p.compiler.Compile(part(string(other), "payload"))).Validate(decode(msg.Data)) == nil {
				t.Errorf("a %s event passes for %s", name, other)
			}
		}
	}
	for _, name := range ledger.EventTypes() {
		if !seen[name] || events[name].summary == "" {
			t.Errorf("no %s event was seen, or it has no description", name)
		}
	}
	checkWebhooks(p, bed, len(all))
}

func checkWebhooks(p published, bed *testbed.Bed, count int) {
	type request struct{ headers, body any }
	requests := make(chan request, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		requests <- request{lowered(r.Header), decode(must(io.ReadAll(r.Body)))}
	}))
	defer receiver.Close()
	receivers := must(webhook.Parse("", "webhooks: [{name: all, from: 1, secret_env: S, url: '"+receiver.URL+"'}]",
		func(string) string { return strings.Repeat("a", 32) }))
	defer must(webhook.Start(bed.Ctx, bed.Bus, receivers, webhook.Options{}))()
	bed.Until("every event is sent", func() bool { return len(requests) >= count })
	for range len(requests) {
		r := <-requests
		p.fits(part("webhook", "headers"), r.headers)
		p.fits(part("webhook", "payload"), r.body)
		p.fits("webhook.schema.json", r.body)
	}
}
