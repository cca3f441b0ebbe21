// Package telemetry turns the workers' reports and the store's state into
// Prometheus metrics and OpenTelemetry traces. Neither holds case text or a case's id.
package telemetry

import (
	"context"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/bus"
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
