package telemetry

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"time"

	"github.com/rs/zerolog"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

// historyTimeout bounds how long a trace may hold up a worker's slot.
const historyTimeout = 2 * time.Second

// traces gives each case one trace. Its ids follow from the case's key, so
// processes agree on them, and on sampling, with nothing passed between them.
type traces struct {
	bus      *bus.Bus
	provider *sdktrace.TracerProvider
	tracer   trace.Tracer
}

// newTraces returns nil when tracing is off.
func newTraces(ctx context.Context, b *bus.Bus, log zerolog.Logger) (*traces, error) {
	if wanted, err := tracingWanted(); !wanted {
		return nil, err
	}
	provider, err := newProvider(ctx, log)
	if err != nil {
		return nil, err
	}
	return &traces{bus: b, provider: provider, tracer: provider.Tracer("gavel")}, nil
}

func (t *traces) observe(r worker.Report) {
	// An outage redelivers every waiting task again and again, with nothing done.
	if !r.Committed && r.Usage.Calls == 0 {
		return
	}
	id, err := trace.TraceIDFromHex(r.Key)
	if err != nil {
		return
	}
	// Every step starts the root, to get the sampler's answer and a parent. It is sent only if ended.
	ctx, root := t.tracer.Start(context.WithValue(context.Background(), caseIDs{}, id), "case", trace.WithTimestamp(r.Submitted))
	if !root.SpanContext().IsSampled() {
		return
	}
	t.step(ctx, r)
	if !settles(r) {
		return
	}
	// A span can be sent once, so the root belongs to the case's first run and later runs hang from it.
	run := root
	if at, reopened := t.reopened(ctx, r); reopened {
		_, run = t.tracer.Start(ctx, "case resumed", trace.WithTimestamp(at))
	}
	run.SetAttributes(attribute.String("gavel.playbook", r.Playbook), attribute.String("gavel.status", string(r.Status)))
	if r.Status == ledger.Failed {
		run.SetStatus(codes.Error, "the case failed")
	}
	run.End(trace.WithTimestamp(r.Ended))
}

func (t *traces) step(ctx context.Context, r worker.Report) {
	_, span := t.tracer.Start(ctx, string(r.Task.Role)+" "+string(r.Task.Step), trace.WithTimestamp(r.Started), trace.WithAttributes(
		attribute.String("gavel.playbook", r.Playbook),
		attribute.String("gavel.result", resultOf(r)),
		attribute.Int("gavel.task", r.Task.Serial),
		attribute.Int("gavel.seat", r.Task.Seat),
		attribute.Float64("gavel.wait_seconds", seconds(r.Queued, r.Started)),
	))
	if r.Usage.Calls > 0 {
		span.SetAttributes(
			// A step may make several calls, so it is an agent's turn and not one chat.
			attribute.String("gen_ai.operation.name", "invoke_agent"),
			attribute.String("gen_ai.agent.name", string(r.Task.Role)),
			attribute.String("gen_ai.request.model", printable(r.Model)),
			attribute.Int("gen_ai.usage.input_tokens", r.Usage.InputTokens),
			attribute.Int("gen_ai.usage.cache_read.input_tokens", r.Usage.CachedTokens),
			attribute.Int("gen_ai.usage.output_tokens", r.Usage.OutputTokens),
			attribute.Int("gavel.calls", r.Usage.Calls),
			attribute.Float64("gavel.cost", r.Usage.Cost),
		)
	}
	if r.Outage != nil {
		// Its cause may quote the prompt.
		span.SetStatus(codes.Error, "no model could be reached")
	}
	span.End(trace.WithTimestamp(r.Ended))
}

// reopened returns when the run that r settles began, unless it is the case's first.
// Another process may have settled the earlier one, so only the log can tell. An
// unreadable log counts as a first run: a root sent twice does less harm than none.
func (t *traces) reopened(ctx context.Context, r worker.Report) (at time.Time, reopened bool) {
	ctx, cancel := context.WithTimeout(ctx, historyTimeout)
	defer cancel()
	head, err := t.bus.Head(ctx, r.Key)
	// With one record for each task, there is none left to be an amendment or a retry.
	if err != nil || head.Turn.Task == r.Task && head.N == head.Ledger.Serial {
		return at, false
	}
	history, err := t.bus.History(ctx, head)
	if err != nil {
		return at, false
	}
	for n := 1; n < len(history) && n <= r.Task.Queued; n++ {
		if history[n-1].Ledger.Status != ledger.Running {
			at, reopened = history[n].At, true
		}
	}
	return at, reopened
}

// caseIDs makes span ids, and is the context key of the trace id that a root must get.
type caseIDs struct{}

func (caseIDs) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	id, _ := ctx.Value(caseIDs{}).(trace.TraceID)
	sum := sha256.Sum256(id[:])
	return id, trace.SpanID(sum[:8])
}

func (caseIDs) NewSpanID(context.Context, trace.TraceID) (id trace.SpanID) {
	_, _ = rand.Read(id[:]) // It never fails.
	return id
}
