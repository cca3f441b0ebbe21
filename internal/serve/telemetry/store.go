package telemetry

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"github.com/gavel/gavel/pkg/bus"
)

const (
	// readingLife keeps eager scrapers from loading JetStream.
	readingLife = 2 * time.Second
	// readingTimeout is well within Prometheus's default of 10 s, so that the other metrics still arrive.
	readingTimeout = 3 * time.Second
)

var (
	storeUp     = prometheus.NewDesc("gavel_store_up", "1 if JetStream answered this scrape.", nil, nil)
	storeFree   = prometheus.NewDesc("gavel_store_free_bytes", "Room for new cases. +Inf where no limit is set.", nil, nil)
	archiveUp   = prometheus.NewDesc("gavel_archive_up", "0 if the store has a database that did not answer this scrape.", nil, nil)
	eventBytes  = prometheus.NewDesc("gavel_events_bytes", "Size of the event stream.", nil, nil)
	budgetWaits = prometheus.NewDesc("gavel_budget_waiting", "Tasks that wait for a daily budget, outside the queues.", []string{"playbook"}, nil)
	queueWaits  = queueDesc("gavel_queue_waiting", "Tasks not yet delivered.")
	queueTaken  = queueDesc("gavel_queue_taken", "Tasks under way or put off.")
	queuePaused = queueDesc("gavel_queue_paused", "1 while the queue is paused.")
	queueOldest = queueDesc("gavel_queue_oldest_age_seconds", "Age of the oldest unfinished task, or 0.")
)

func queueDesc(name, help string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, []string{"queue"}, nil)
}

// storeCollector reads the store when it is scraped. Every process gives the same figures.
type storeCollector struct {
	bus *bus.Bus
	log zerolog.Logger

	mu   sync.Mutex
	last reading
}

type reading struct {
	at       time.Time
	backlogs []bus.Backlog
	// waits counts by playbook.
	waits  map[string]int
	free   int64
	events uint64
	// archiveErr leaves the other figures good.
	err, archiveErr error
}

func (c *storeCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{storeUp, storeFree, archiveUp, eventBytes, budgetWaits, queueWaits, queueTaken, queuePaused, queueOldest} {
		out <- desc
	}
}

// Collect leaves out what it could not read, since a zero would pass for an empty queue.
func (c *storeCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	r := c.read()
	gauge(storeUp, oneIf(r.err == nil))
	if r.err != nil {
		return
	}
	free := float64(max(0, r.free))
	if r.free == math.MaxInt64 {
		free = math.Inf(1)
	}
	gauge(storeFree, free)
	gauge(archiveUp, oneIf(r.archiveErr == nil))
	gauge(eventBytes, float64(r.events))
	for playbook, tasks := range r.waits {
		gauge(budgetWaits, float64(tasks), playbook)
	}
	for _, backlog := range r.backlogs {
		var age float64
		if !backlog.Oldest.IsZero() {
			age = seconds(backlog.Oldest, r.at)
		}
		gauge(queueWaits, float64(backlog.Waiting), backlog.Queue)
		gauge(queueTaken, float64(backlog.Taken), backlog.Queue)
		gauge(queuePaused, oneIf(backlog.Paused), backlog.Queue)
		gauge(queueOldest, age, backlog.Queue)
	}
}

// read keeps a failure too, so that scrapes do not queue up behind one time-out after another.
func (c *storeCollector) read() reading {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.last.at) < readingLife {
		return c.last
	}
	ctx, cancel := context.WithTimeout(context.Background(), readingTimeout)
	defer cancel()
	var r reading
	if r.backlogs, r.err = c.bus.Backlogs(ctx); r.err == nil {
		r.free, r.err = c.bus.FreeBytes(ctx)
	}
	if r.err == nil {
		r.waits, r.err = c.countWaits(ctx)
	}
	if r.err == nil {
		var webhooks []bus.Webhook
		webhooks, r.err = c.bus.Webhooks(ctx)
		for _, webhook := range webhooks {
			r.backlogs = append(r.backlogs, webhook.Backlog)
		}
	}
	if r.err == nil {
		r.events, r.err = c.bus.EventBytes(ctx)
		r.archiveErr = c.bus.PingArchive(ctx)
	}
	if r.err != nil && c.last.err == nil {
		c.log.Warn().Err(r.err).Msg("cannot read the queues for /metrics")
	}
	r.at = time.Now()
	c.last = r
	return r
}

// countWaits gives every active playbook a figure, so that a series does not come and go.
func (c *storeCollector) countWaits(ctx context.Context) (map[string]int, error) {
	active, err := c.bus.ActivePlaybooks(ctx)
	if err != nil {
		return nil, err
	}
	counts := map[string]int{}
	for playbook := range active {
		counts[playbook] = 0
	}
	lines, err := c.bus.Lines(ctx)
	for _, line := range lines {
		counts[line.Playbook] += line.Tasks
	}
	return counts, err
}
