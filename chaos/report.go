//go:build linux

package main

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// examples is how many findings of each breach are spelt out.
const examples = 5

type report struct {
	config
	callFigures
	found       findings
	faults      map[*fault]int
	deaths      []death
	natsVersion string
	// settled is from the last fault to empty queues.
	took, settled, outage time.Duration

	ends                        map[ledger.Status]int
	records, archived, children int
	races                       races
}

// races shows that acts fell on both sides of what they raced.
type races struct {
	cancelsWon, cancelsLost, amended                                    int
	erasedUndecided, erasedBeforeEvent, erasedAfterEvent, erasedArchive int
}

func (r *report) tally(c caseCheck) {
	count := func(total *int, happened bool) {
		if happened {
			*total++
		}
	}
	erased, decided := c.count(ledger.Erased) > 0, c.count(ledger.Decided) > 0
	announced := len(c.published(ledger.EventVerdict)) > 0
	r.ends[c.last().Ledger.Status]++
	r.records += len(c.records)
	count(&r.archived, len(c.archives) > 0)
	count(&r.races.amended, len(c.acknowledged.amendments) > 0)
	count(&r.races.cancelsWon, c.count(ledger.Cancelled) > 0)
	count(&r.races.cancelsLost, c.cancel != never && decided)
	count(&r.races.erasedUndecided, erased && !decided)
	count(&r.races.erasedBeforeEvent, erased && decided && !announced)
	count(&r.races.erasedAfterEvent, erased && announced && len(c.archives) == 0)
	count(&r.races.erasedArchive, erased && announced && len(c.archives) > 0)
}

func (r *report) kills() int {
	return len(r.deaths) + r.faults[leaderKill] + clusterSize*r.faults[totalOutage]
}

// String is Markdown, in the form that docs/faults.md shows.
func (r *report) String() string {
	var out strings.Builder
	row := func(name any, format string, args ...any) {
		fmt.Fprintf(&out, "| %s | %s |\n", name, fmt.Sprintf(format, args...))
	}
	syncing := "syncing every write"
	if !r.syncAlways {
		syncing = "syncing every two minutes"
	}
	fmt.Fprintf(&out, "Seed %d, %s on %d cores of %s, nats-server %s %s.\n\n| Measure | Result |\n| --- | --- |\n",
		r.seed, r.took.Round(time.Second), runtime.NumCPU(), processor(), r.natsVersion, syncing)

	var ends, blows []string
	for _, status := range ledger.Statuses() {
		if r.ends[status] > 0 {
			ends = append(ends, fmt.Sprintf("%d %s", r.ends[status], status))
		}
	}
	for _, f := range faults {
		if r.faults[f] > 0 {
			blows = append(blows, fmt.Sprintf("%s: %d", f.name, r.faults[f]))
		}
	}
	row("cases", "%d: %s", r.cases, strings.Join(ends, ", "))
	row("child cases", "%d", r.children)
	row("records, archives", "%d, %d", r.records, r.archived)
	row("processes killed", "%d", r.kills())
	row("faults", "%s", strings.Join(blows, "; "))
	if r.outage > 0 {
		row("all servers down for", "%s", r.outage)
	}
	row("amended, each by two people at once", "%d", r.races.amended)
	row("cancellations", "%d in time, %d after the verdict", r.races.cancelsWon, r.races.cancelsLost)
	row("erasures", "%d with no verdict, %d between the verdict and its event, %d after the event, %d after archiving",
		r.races.erasedUndecided, r.races.erasedBeforeEvent, r.races.erasedAfterEvent, r.races.erasedArchive)
	for _, b := range []breach{
		lost, forked, unreadable, twoVerdicts, twoVerdictEvents, wrongEvents, cancelledVerdict, notErased,
		wrongEnd, badArchive, vanished, stuck, undrained, crashed,
	} {
		row(b, "%d", len(r.found[b]))
	}
	share := func(part int) float64 { return 100 * float64(part) / float64(max(1, r.calls)) }
	row("model calls", "%d, of which %d (%.2f%%) repeated a step", r.calls, r.repeated, share(r.repeated))
	row("calls begun after their step was committed", "%d (%.3f%%)", r.late, share(r.late))
	row("takeover with no other fault", "%s", spread(r.loneTakeovers))
	row("takeover amid other faults", "%s", spread(r.stormTakeovers))
	row("from the last fault to empty queues", "%.0f s", r.settled.Seconds())

	for _, b := range slices.Sorted(maps.Keys(r.found)) {
		fmt.Fprintf(&out, "\nFAILED with seed %d: %s\n", r.seed, b)
		subjects := slices.Sorted(maps.Keys(r.found[b]))
		for _, subject := range subjects[:min(examples, len(subjects))] {
			fmt.Fprintf(&out, "  %s: %s\n", subject, r.found[b][subject])
		}
	}
	return out.String()
}

func spread(times []time.Duration) string {
	if len(times) == 0 {
		return "none measured"
	}
	sorted := slices.Sorted(slices.Values(times))
	return fmt.Sprintf("median %.1f s, longest %.1f s, over %d steps", sorted[len(sorted)/2].Seconds(), sorted[len(sorted)-1].Seconds(), len(sorted))
}

func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // The architecture will do.
	if match := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); match != nil {
		return string(match[1])
	}
	return runtime.GOARCH
}
