package telemetry_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"
	collect "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/internal/serve/telemetry"
	"github.com/gavel/gavel/pkg/ledger"
)

type span struct {
	*otlp.Span
	// service is the sender's OTEL_SERVICE_NAME.
	service string
}

// collector is an OTLP endpoint on loopback.
type collector struct {
	mu     sync.Mutex
	bodies []byte
	traces map[string][]span
}

func startCollector(t *testing.T) *collector {
	c := &collector{traces: map[string][]span{}}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var request collect.ExportTraceServiceRequest
		body, _ := io.ReadAll(r.Body) // A short body does not decode.
		if err := proto.Unmarshal(body, &request); err != nil || r.URL.Path != "/v1/traces" {
			t.Errorf("export to %s: %v", r.URL.Path, err)
		}
		c.add(body, &request)
	}))
	t.Cleanup(server.Close)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL)
	return c
}

func (c *collector) add(body []byte, request *collect.ExportTraceServiceRequest) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bodies = append(c.bodies, body...)
	for _, batch := range request.ResourceSpans {
		var service string
		for _, attribute := range batch.Resource.Attributes {
			if attribute.Key == "service.name" {
				service = attribute.Value.GetStringValue()
			}
		}
		for _, scope := range batch.ScopeSpans {
			for _, s := range scope.Spans {
				id := hex.EncodeToString(s.TraceId)
				c.traces[id] = append(c.traces[id], span{s, service})
			}
		}
	}
}

// tree returns a case's one root and the spans that hang from it.
func (c *collector) tree(t *testing.T, of ledger.Case) (root span, children []span) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if bytes.Contains(c.bodies, []byte(private)) {
		t.Error("the traces hold a case's text or id")
	}
	all := c.traces[keyOf(of)]
	children = slices.DeleteFunc(slices.Clone(all), func(s span) bool { return len(s.ParentSpanId) == 0 })
	if roots := len(all) - len(children); roots != 1 {
		t.Fatalf("%d roots among %d spans, want 1", roots, len(all))
	}
	root = all[slices.IndexFunc(all, func(s span) bool { return len(s.ParentSpanId) == 0 })]
	for _, child := range children {
		if !bytes.Equal(child.ParentSpanId, root.SpanId) {
			t.Errorf("%q does not hang from the root", child.Name)
		}
	}
	return root, children
}

func (s span) text(key string) string {
	for _, attribute := range s.Attributes {
		if attribute.Key == key {
			return attribute.Value.GetStringValue()
		}
	}
	return ""
}

func resumptions(spans []span) (statuses []string) {
	for _, s := range spans {
		if s.Name == "case resumed" {
			statuses = append(statuses, s.text("gavel.status"))
		}
	}
	return statuses
}

func TestStepsOfDifferentProcessesShareTheCasesTrace(t *testing.T) {
	spans, bed := startCollector(t), idleBed(t)
	var processes []*process
	for _, role := range ledger.Roles() {
		t.Setenv("OTEL_SERVICE_NAME", string(role))
		processes = append(processes, startProcess(t, bed, role))
	}
	cases := []ledger.Case{privateCase("1"), privateCase("2")}
	for _, c := range cases {
		bed.Decide(c)
	}
	for _, p := range processes {
		p.stop(t)
	}

	for _, c := range cases {
		root, children := spans.tree(t, c)
		if root.Name != "case" || root.text("gavel.status") != "decided" {
			t.Errorf("the root is %v", root.Span)
		}
		var got, want []string
		for _, child := range children {
			got = append(got, child.service+": "+child.Name)
			if child.text("gen_ai.request.model") != "" && (child.text("gen_ai.operation.name") != "invoke_agent" || child.text("gen_ai.agent.name") != child.service) {
				t.Errorf("%q has the attributes %v", child.Name, child.Attributes)
			}
			if child.StartTimeUnixNano < root.StartTimeUnixNano || child.StartTimeUnixNano > root.EndTimeUnixNano {
				t.Errorf("%q starts outside the case's span", child.Name)
			}
		}
		for _, record := range bed.Records(c.ID)[1:] {
			role := string(record.Turn.Task.Role)
			want = append(want, role+": "+role+" "+string(record.Turn.Task.Step))
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Errorf("spans\n%q, want the log's steps\n%q", got, want)
		}
	}
}

// The processes run one after the other, so that only the log can tell the second of the first run.
func TestReopenedCaseKeepsOneRoot(t *testing.T) {
	spans := startCollector(t)
	var refusing atomic.Bool
	refusing.Store(true)
	bed := testbed.New(t, testbed.Options{Workers: -1, Script: func(call *sim.Call) {
		if refusing.Load() {
			call.Status, call.Text = http.StatusBadRequest, new(`{"error": {"code": "content_filter", "message": "refused: `+private+`"}}`)
		}
	}})
	blocked, failed := privateCase("blocked"), privateCase("failed")
	delete(blocked.Facts, "order_id")
	first := startProcess(t, bed, ledger.Roles()...)
	bed.Decide(blocked)
	bed.Decide(failed)
	first.stop(t)

	refusing.Store(false)
	second := startProcess(t, bed, ledger.Roles()...)
	amendment := ledger.Amendment{Facts: map[string]any{"order_id": private}}
	if _, err := bed.Client.Amend(bed.Ctx, "kettle", blocked.ID, amendment, ledger.Act{}); err != nil {
		t.Fatal(err)
	}
	if _, err := bed.Client.Retry(bed.Ctx, "kettle", failed.ID, ledger.Act{}); err != nil {
		t.Fatal(err)
	}
	bed.Await(blocked.ID)
	bed.Await(failed.ID)
	second.stop(t)

	for status, c := range map[string]ledger.Case{"needs_info": blocked, "failed": failed} {
		root, children := spans.tree(t, c)
		if marked := root.Status.GetCode() == otlp.Status_STATUS_CODE_ERROR; root.text("gavel.status") != status || marked != (status == "failed") {
			t.Errorf("the root of the %s case is %v", status, root.Span)
		}
		if got := resumptions(children); !slices.Equal(got, []string{"decided"}) {
			t.Errorf("the %s case was resumed as %q, want once as decided", status, got)
		}
	}
}

func TestOutageMarksItsStepWithoutItsCause(t *testing.T) {
	spans := startCollector(t)
	var calls atomic.Int32
	bed := testbed.New(t, testbed.Options{Workers: -1, Script: func(call *sim.Call) {
		if calls.Add(1) == 1 {
			call.Status, call.Text = http.StatusPaymentRequired, new(`{"error": {"message": "no credit for `+private+`"}}`)
		}
	}})
	p, c := startProcess(t, bed, ledger.Roles()...), privateCase("1")
	bed.Decide(c)
	p.stop(t)

	root, children := spans.tree(t, c)
	if root.text("gavel.status") != "decided" || resumptions(children) != nil {
		t.Errorf("the root is %v, with resumptions %q", root.Span, resumptions(children))
	}
	if !slices.ContainsFunc(children, func(s span) bool {
		return s.text("gavel.result") == "deferred" && s.Status.GetCode() == otlp.Status_STATUS_CODE_ERROR
	}) {
		t.Error("no span shows the outage")
	}
}

func TestProcessesAgreeOnSampling(t *testing.T) {
	spans, bed := startCollector(t), idleBed(t)
	t.Setenv("OTEL_TRACES_SAMPLER", "traceidratio")
	t.Setenv("OTEL_TRACES_SAMPLER_ARG", "0.5")
	const cases, processes = 100, 2
	for range processes {
		tel := start(t, bed.Bus)
		for i := range cases {
			tel.Observe(ruling(func(r *worker.Report) { r.Key, r.Status = keyOf(privateCase(strconv.Itoa(i))), ledger.Running }))
		}
		if err := tel.Close(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	spans.mu.Lock()
	defer spans.mu.Unlock()
	if kept := len(spans.traces); kept < 30 || kept > 70 {
		t.Errorf("kept %d of %d traces, want about half", kept, cases)
	}
	for id, trace := range spans.traces {
		if len(trace) != processes {
			t.Errorf("trace %s has %d spans, want one from each process", id, len(trace))
		}
	}
}

func TestTracingCanBeSwitchedOff(t *testing.T) {
	bed := idleBed(t)
	for name, value := range map[string]string{"OTEL_SDK_DISABLED": "true", "OTEL_TRACES_EXPORTER": "none"} {
		t.Run(name, func(t *testing.T) {
			spans := startCollector(t)
			t.Setenv(name, value)
			tel := start(t, bed.Bus)
			tel.Observe(ruling(func(*worker.Report) {}))
			if err := tel.Close(t.Context()); err != nil || len(spans.traces) > 0 {
				t.Errorf("sent %d traces; error: %v", len(spans.traces), err)
			}
		})
	}
}

func TestUnusableSettingsAreRefusedByName(t *testing.T) {
	for _, setting := range [][3]string{
		{"OTEL_EXPORTER_OTLP_ENDPOINT", "collector:4318", "OTEL_EXPORTER_OTLP_ENDPOINT"},
		{"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "http://user:" + private + "@[", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"},
		{"OTEL_EXPORTER_OTLP_PROTOCOL", "grpc", "http/protobuf"},
		{"OTEL_RESOURCE_ATTRIBUTES", "team", "OTEL_RESOURCE_ATTRIBUTES"},
	} {
		t.Run(setting[0], func(t *testing.T) {
			startCollector(t)
			t.Setenv(setting[0], setting[1])
			_, err := telemetry.New(t.Context(), nil, zerolog.Nop())
			if err == nil || !strings.Contains(err.Error(), setting[2]) || strings.Contains(err.Error(), private) {
				t.Errorf("error: %v, want one that names %s and no password", err, setting[2])
			}
		})
	}
}

func TestMalformedHeaderIsLoggedWithoutItsKey(t *testing.T) {
	startCollector(t)
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "Bearer "+private+",key=%zz"+private)
	var logs strings.Builder
	tel, err := telemetry.New(t.Context(), nil, zerolog.New(&logs))
	if err == nil {
		err = tel.Close(t.Context())
	}
	if err != nil || !strings.Contains(logs.String(), "OTEL_") || strings.Contains(logs.String(), private) {
		t.Errorf("error: %v, logs: %s", err, logs.String())
	}
}

func TestSilentCollectorHoldsUpNeitherCasesNorExit(t *testing.T) {
	released := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-released }))
	defer server.Close()
	defer close(released)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL)
	t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "600000")
	t.Setenv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "1")
	t.Setenv("OTEL_BSP_MAX_QUEUE_SIZE", "1")
	bed := idleBed(t)
	p := startProcess(t, bed, ledger.Roles()...)
	if result := bed.Decide(privateCase("1")); result.Status != ledger.Decided {
		t.Errorf("the case is %s", result.Status)
	}
	p.worker.Stop()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := p.Close(ctx); err == nil {
		t.Error("Close did not say that spans were lost")
	}
}
