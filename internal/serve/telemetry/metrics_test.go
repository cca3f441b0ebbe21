package telemetry_test

import (
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/internal/serve/telemetry"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
)

// samples maps each series, as Prometheus writes it, to its value.
type samples map[string]float64

func scrape(t *testing.T, tel *telemetry.Telemetry) samples {
	t.Helper()
	found := samples{}
	for line := range strings.Lines(exposition(t, tel)) {
		if cut := strings.LastIndex(line, " "); strings.HasPrefix(line, "gavel_") {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[cut:]), 64)
			if err != nil {
				t.Fatal(err)
			}
			found[line[:cut]] = value
		}
	}
	return found
}

// sum adds up the series that have all the given parts.
func (s samples) sum(parts ...string) (total float64) {
next:
	for series, value := range s {
		for _, part := range parts {
			if !strings.Contains(series, part) {
				continue next
			}
		}
		total += value
	}
	return total
}

func (s samples) expect(t *testing.T, want samples) {
	t.Helper()
	for series, value := range want {
		if got, ok := s[series]; !ok || got != value {
			t.Errorf("%s = %v (present: %v), want %v", series, got, ok, value)
		}
	}
}

func idleBed(t *testing.T) *testbed.Bed { return testbed.New(t, testbed.Options{Workers: -1}) }

func ruling(change func(*worker.Report)) worker.Report {
	at := time.Date(2026, 3, 25, 9, 0, 0, 0, time.UTC)
	r := worker.Report{
		Key: keyOf(privateCase("1")), Playbook: "kettle", Task: ledger.Task{Role: "judge", Step: "rule"}, Model: "m",
		Usage:     ledger.Usage{Calls: 2, InputTokens: 100, CachedTokens: 30, OutputTokens: 10, Cost: 0.5},
		Submitted: at, Queued: at.Add(10 * time.Second), Started: at.Add(13 * time.Second), Ended: at.Add(20 * time.Second),
		Committed: true, Status: ledger.Decided,
	}
	change(&r)
	return r
}

func TestReportsAreCountedByWhatBecameOfThem(t *testing.T) {
	t.Parallel()
	tel := start(t, idleBed(t).Bus)
	outage := &model.Error{Kind: model.Unavailable}
	tel.Observe(ruling(func(*worker.Report) {}))
	tel.Observe(ruling(func(r *worker.Report) { r.Committed = false }))
	tel.Observe(ruling(func(r *worker.Report) { r.Committed, r.Usage = false, ledger.Usage{} }))
	tel.Observe(ruling(func(r *worker.Report) {
		r.Outage, r.Status, r.Usage = outage, ledger.Running, ledger.Usage{Calls: 1, Unanswered: 1}
	}))

	scrape(t, tel).expect(t, samples{
		`gavel_steps_total{result="committed",role="judge",step="rule"}`:                   1,
		`gavel_steps_total{result="repeated",role="judge",step="rule"}`:                    1,
		`gavel_steps_total{result="skipped",role="judge",step="rule"}`:                     1,
		`gavel_steps_total{result="deferred",role="judge",step="rule"}`:                    1,
		`gavel_step_duration_seconds_sum{role="judge",step="rule"}`:                        7,
		`gavel_step_wait_seconds_sum{role="judge",step="rule"}`:                            3,
		`gavel_case_duration_seconds_sum{playbook="kettle",status="decided"}`:              20,
		`gavel_cases_settled_total{playbook="kettle",status="decided"}`:                    1,
		`gavel_cases_settled_total{playbook="kettle",status="failed"}`:                     0,
		`gavel_model_calls_total{model="m",playbook="kettle",role="judge"}`:                5,
		`gavel_model_repeated_calls_total{model="m",playbook="kettle",role="judge"}`:       2,
		`gavel_model_cost_total{model="m",playbook="kettle",role="judge"}`:                 1,
		`gavel_model_tokens_total{kind="input",model="m",playbook="kettle",role="judge"}`:  140,
		`gavel_model_tokens_total{kind="cached",model="m",playbook="kettle",role="judge"}`: 60,
		`gavel_model_tokens_total{kind="output",model="m",playbook="kettle",role="judge"}`: 20,
	})
}

func TestUnansweredCallsAreNotRepeats(t *testing.T) {
	t.Parallel()
	tel := start(t, idleBed(t).Bus)
	tel.Observe(ruling(func(r *worker.Report) { r.Committed, r.Usage = false, ledger.Usage{Calls: 3, Unanswered: 3} }))
	tel.Observe(ruling(func(r *worker.Report) { r.Committed, r.Usage = false, ledger.Usage{Calls: 3, Unanswered: 2} }))
	scrape(t, tel).expect(t, samples{
		`gavel_steps_total{result="skipped",role="judge",step="rule"}`:               1,
		`gavel_steps_total{result="repeated",role="judge",step="rule"}`:              1,
		`gavel_model_repeated_calls_total{model="m",playbook="kettle",role="judge"}`: 1,
	})
}

func TestOddFiguresAndNamesDoNotBreakTheMetrics(t *testing.T) {
	t.Parallel()
	tel := start(t, idleBed(t).Bus)
	tel.Observe(ruling(func(r *worker.Report) {
		r.Model, r.Queued = "m\xff\n\"", r.Ended
		r.Usage = ledger.Usage{Calls: 1, InputTokens: 1, CachedTokens: 5, OutputTokens: -1, Cost: -1}
	}))
	got := scrape(t, tel)
	for series, value := range got {
		if value < 0 {
			t.Errorf("%s = %v", series, value)
		}
	}
	if calls := got.sum("gavel_model_calls_total"); calls != 1 {
		t.Errorf("counted %v calls, want 1", calls)
	}
}

func TestEndpointGaugeFollowsTheOutage(t *testing.T) {
	t.Parallel()
	tel := start(t, idleBed(t).Bus)
	tel.EndpointState("a", true, "no credit")
	tel.EndpointState("b", true, "no credit")
	tel.EndpointState("b", false, "")
	scrape(t, tel).expect(t, samples{`gavel_endpoint_down{endpoint="a"}`: 1, `gavel_endpoint_down{endpoint="b"}`: 0})
}

func TestMetricsAgreeWithTheResultsAndHoldNothingOfTheCases(t *testing.T) {
	t.Parallel()
	bed := idleBed(t)
	p := startProcess(t, bed, ledger.Roles()...)
	blocked := privateCase("blocked")
	delete(blocked.Facts, "order_id")
	var used ledger.Usage
	for _, c := range []ledger.Case{privateCase("1"), privateCase("2"), blocked} {
		used = used.Plus(bed.Decide(c).Usage)
	}
	p.stop(t)

	got := scrape(t, p.Telemetry)
	got.expect(t, samples{
		`gavel_cases_settled_total{playbook="kettle",status="decided"}`:    2,
		`gavel_cases_settled_total{playbook="kettle",status="needs_info"}`: 1,
	})
	for name, want := range map[string]float64{
		"gavel_model_calls_total":  float64(len(bed.Calls())),
		"gavel_model_tokens_total": float64(used.InputTokens + used.OutputTokens),
		"gavel_model_cost_total":   used.Cost,
	} {
		if sum := got.sum(name); want == 0 || math.Abs(sum-want) > 1e-6 {
			t.Errorf("%s adds up to %v, want %v and not 0", name, sum, want)
		}
	}
	for _, secret := range []string{private, keyOf(blocked)} {
		if strings.Contains(exposition(t, p.Telemetry), secret) {
			t.Errorf("the metrics hold %q", secret)
		}
	}
}

func TestQueuesAreReadFromTheStore(t *testing.T) {
	t.Parallel()
	bed := idleBed(t)
	if err := bed.Bus.SetPaused(bed.Ctx, "judge", true); err != nil {
		t.Fatal(err)
	}
	before := time.Now()
	bed.Submit(privateCase("1"))
	afterFirst := time.Now()
	bed.Submit(privateCase("2"), privateCase("3"))

	var got samples
	var least float64
	tel := start(t, bed.Bus)
	bed.Until("three cases wait at the gate", func() bool {
		least = time.Since(afterFirst).Seconds()
		got = scrape(t, tel)
		return got[`gavel_queue_waiting{queue="gate"}`] == 3
	})
	got.expect(t, samples{
		`gavel_store_up`:                               1,
		`gavel_queue_taken{queue="gate"}`:              0,
		`gavel_queue_paused{queue="gate"}`:             0,
		`gavel_queue_paused{queue="judge"}`:            1,
		`gavel_queue_oldest_age_seconds{queue="blue"}`: 0,
	})
	if age, most := got[`gavel_queue_oldest_age_seconds{queue="gate"}`], time.Since(before).Seconds(); age < least || age > most {
		t.Errorf("the oldest task is %v s old, want from %v to %v", age, least, most)
	}
	if free := got["gavel_store_free_bytes"]; free <= 0 || math.IsInf(free, 0) {
		t.Errorf("free bytes = %v, want the disk's", free)
	}

	bed.StartWorker()
	bed.Until("the cases' rulings wait for the paused judge", func() bool {
		got = scrape(t, tel)
		return got[`gavel_queue_waiting{queue="judge"}`] == 6 && got[`gavel_queue_oldest_age_seconds{queue="gate"}`] == 0
	})
}

func TestLostStoreGivesNoQueueFigures(t *testing.T) {
	t.Parallel()
	connection := idleBed(t).Connect()
	tel := start(t, connection)
	connection.Close()
	got := scrape(t, tel)
	got.expect(t, samples{"gavel_store_up": 0})
	for series := range got {
		if strings.HasPrefix(series, "gavel_queue_") {
			t.Errorf("%s is reported although it cannot be known", series)
		}
	}
}

func TestRulesAndManualNameTheMetricsThatExist(t *testing.T) {
	t.Parallel()
	tel := start(t, idleBed(t).Bus)
	tel.Observe(ruling(func(*worker.Report) {}))
	tel.EndpointState("a", true, "")
	served := exposition(t, tel)
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	manual := read("../../../docs/guides/monitoring.md")
	for _, name := range regexp.MustCompile(`\bgavel_\w+`).FindAllString(read("../../../deploy/prometheus/rules.yaml")+manual, -1) {
		if name != "gavel_backlog" && !regexp.MustCompile(`\b`+name+`\b`).MatchString(served) {
			t.Errorf("%s is not a metric", name)
		}
	}
	for _, match := range regexp.MustCompile(`# TYPE (gavel_\w+)`).FindAllStringSubmatch(served, -1) {
		if !strings.Contains(manual, "`"+match[1]+"`") {
			t.Errorf("docs/guides/monitoring.md leaves out %s", match[1])
		}
	}
}
