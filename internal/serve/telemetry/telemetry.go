// Package telemetry turns the workers' reports and the store's state into
// Prometheus metrics and OpenTelemetry traces. Neither holds case text or a case's id.
package telemetry

import (
	"context"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

// Telemetry serves one process. It is safe for concurrent use.
type Telemetry struct {
	log      zerolog.Logger
	registry *prometheus.Registry
	metrics  *metrics
	// traces is nil while tracing is off.
	traces *traces
}

// New starts the metrics, and the traces if the OTEL_ variables name a collector.
func New(ctx context.Context, b *bus.Bus, log zerolog.Logger) (*Telemetry, error) {
	traces, err := newTraces(ctx, b, log)
	if err != nil {
		return nil, err
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		&storeCollector{bus: b, log: log},
	)
	return &Telemetry{log: log, registry: registry, metrics: newMetrics(registry), traces: traces}, nil
}

// Observe is for worker.Options.Observe.
func (t *Telemetry) Observe(report worker.Report) {
	t.metrics.observe(report)
	if t.traces != nil {
		t.traces.observe(report)
	}
}

// EndpointState is for model.Options.OnState. It logs the change, since the cause fits in no label.
func (t *Telemetry) EndpointState(endpoint string, down bool, cause string) {
	t.metrics.endpointDown.WithLabelValues(printable(endpoint)).Set(oneIf(down))
	if down {
		t.log.Warn().Str("endpoint", endpoint).Str("cause", cause).Msg("the model endpoint is down; its work waits")
	} else {
		t.log.Info().Str("endpoint", endpoint).Msg("the model endpoint is back")
	}
}

// Handler serves /metrics.
func (t *Telemetry) Handler() http.Handler {
	return promhttp.HandlerFor(t.registry, promhttp.HandlerOpts{})
}

// Close sends the spans that are still buffered, and gives up when ctx ends.
// Call it once the workers have stopped.
func (t *Telemetry) Close(ctx context.Context) error {
	if t.traces == nil {
		return nil
	}
	return t.traces.provider.Shutdown(ctx)
}

// What became of one delivery of a task.
const (
	resultCommitted = "committed"
	// resultDeferred means that no model could be reached, and the task will come again.
	resultDeferred = "deferred"
	// resultRepeated means that calls were paid for and their answer was not stored.
	resultRepeated = "repeated"
	resultSkipped  = "skipped"
)

func resultOf(r worker.Report) string {
	switch {
	case r.Outage != nil:
		return resultDeferred
	case r.Committed:
		return resultCommitted
	case r.Usage.Answered() > 0:
		return resultRepeated
	default:
		return resultSkipped
	}
}

// settles is true of one report for each time that a case stops. The loser of a race sees the same status.
func settles(r worker.Report) bool { return r.Committed && r.Status != ledger.Running }

// printable guards names that come from outside: invalid UTF-8 panics as a label, and fails a whole batch of spans.
func printable(name string) string { return strings.ToValidUTF8(name, "\uFFFD") }

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
