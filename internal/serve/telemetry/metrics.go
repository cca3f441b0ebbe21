package telemetry

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/version"
)

// Buckets, in seconds, run from a step in pure code to a case that waited a day for an amendment.
var (
	stepBuckets = []float64{.005, .025, .1, .25, .5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320, 640}
	waitBuckets = []float64{.005, .025, .1, .5, 1, 2.5, 5, 15, 30, 60, 120, 300, 900, 3600, 14400, 86400}
)

// stepStatuses are those in which a step can leave a case.
var stepStatuses = []ledger.Status{ledger.Decided, ledger.NeedsInfo, ledger.NeedsReview, ledger.Failed}

// metrics counts what this process did.
type metrics struct {
	steps, settled, calls, repeats, tokens, cost *prometheus.CounterVec
	stepTime, queueWait, caseTime                *prometheus.HistogramVec
	endpointDown                                 *prometheus.GaugeVec
}

func newMetrics(registry prometheus.Registerer) *metrics {
	register := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return register.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return register.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
		return register.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
	}
	gauge("gavel_build_info", "Always 1.", "version").WithLabelValues(version.String()).Set(1)
	return &metrics{
		steps:   counter("gavel_steps_total", "Tasks handled, by what became of them.", "role", "step", "result"),
		settled: counter("gavel_cases_settled_total", "Times that a step ended or parked a case.", "playbook", "status"),
		calls:   counter("gavel_model_calls_total", "Completion requests, with re-asks and repeats.", "playbook", "role", "model"),
		repeats: counter("gavel_model_repeated_calls_total", "Completion requests whose answer was not stored.", "playbook", "role", "model"),
		tokens:  counter("gavel_model_tokens_total", "Tokens used. The kinds do not overlap.", "playbook", "role", "model", "kind"),
		cost:    counter("gavel_model_cost_total", "Cost in the currency of the configured prices.", "playbook", "role", "model"),

		stepTime:  histogram("gavel_step_duration_seconds", "Time from taking a task to its commit.", stepBuckets, "role", "step"),
		queueWait: histogram("gavel_step_wait_seconds", "Time from queueing a task to taking it.", waitBuckets, "role", "step"),
		caseTime:  histogram("gavel_case_duration_seconds", "Time from submission until a case settles.", waitBuckets, "playbook", "status"),

		endpointDown: gauge("gavel_endpoint_down", "1 while this process finds a model at the endpoint unavailable.", "endpoint"),
	}
}

func (m *metrics) observe(r worker.Report) {
	role, step, result := string(r.Task.Role), string(r.Task.Step), resultOf(r)
	m.steps.WithLabelValues(role, step, result).Inc()
	if result == resultCommitted {
		m.stepTime.WithLabelValues(role, step).Observe(seconds(r.Started, r.Ended))
		m.queueWait.WithLabelValues(role, step).Observe(seconds(r.Queued, r.Started))
	}
	if r.Usage.Calls > 0 {
		m.charge(r)
	}
	// Prometheus cannot see the rise of a series that starts at 1, such as the first failure.
	for _, status := range stepStatuses {
		m.settled.WithLabelValues(r.Playbook, string(status))
	}
	if settles(r) {
		m.settled.WithLabelValues(r.Playbook, string(r.Status)).Inc()
		m.caseTime.WithLabelValues(r.Playbook, string(r.Status)).Observe(seconds(r.Submitted, r.Ended))
	}
}

func (m *metrics) charge(r worker.Report) {
	add := func(counter *prometheus.CounterVec, amount float64, kind ...string) {
		// The figures are the provider's, and a counter panics at a negative one.
		counter.WithLabelValues(append([]string{r.Playbook, string(r.Task.Role), printable(r.Model)}, kind...)...).Add(max(0, amount))
	}
	add(m.calls, float64(r.Usage.Calls))
	add(m.repeats, float64(r.Usage.Answered())*oneIf(resultOf(r) == resultRepeated))
	add(m.tokens, float64(r.Usage.InputTokens-r.Usage.CachedTokens), "input")
	add(m.tokens, float64(r.Usage.CachedTokens), "cached")
	add(m.tokens, float64(r.Usage.OutputTokens), "output")
	add(m.cost, r.Usage.Cost)
}

// seconds is never negative, although the two times may come from different machines.
func seconds(from, to time.Time) float64 { return max(0, to.Sub(from).Seconds()) }
