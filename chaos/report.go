//go:build linux

package main

import (
	"cmp"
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

// stamp is a time as the run's log has it.
const stamp = "15:04:05.000"

type report struct {
	config
	callFigures
	found                                  findings
	lacks                                  map[ability]error
	harms                                  []harm
	recoveries                             map[*fault][]recovery
	disksCut, canariesLost                 int
	events, oldEvents, strays, subscribers int
	deaths                                 []death
	natsVersion                            string
	// settled is from the last fault to empty queues.
	took, settled, outage time.Duration

	ends                        map[ledger.Status]int
	records, archived, children int
	races                       races
}

// races shows that acts fell on both sides of what they raced.
type races struct {
	cancelsWon, cancelsLost, amended                                    int
	copies, impostors                                                   int
	erasedUndecided, erasedBeforeEvent, erasedAfterEvent, erasedArchive int
}

func (r *report) tally(c caseCheck, seen observed) {
	count := func(total *int, happened bool) {
		if happened {
			*total++
		}
	}
	erased, decided := c.count(ledger.Erased) > 0, c.count(ledger.Decided) > 0
	announced := len(c.published(ledger.EventVerdict)) > 0
	r.ends[c.last().Ledger.Status]++
	r.records += len(c.records)
	// An erasure deletes nothing before its tombstone is stored.
	left := seen.deleted[c.records[0].message.place()]
	archived := len(c.archives) > 0 || c.row != nil && (!erased || !left.IsZero() && left.Before(c.last().message.at))
	count(&r.archived, archived)
	count(&r.races.amended, len(c.acknowledged.amendments) > 0)
	count(&r.races.copies, c.acknowledged.copied)
	count(&r.races.impostors, c.acknowledged.impostor)
	count(&r.races.cancelsWon, c.count(ledger.Cancelled) > 0)
	count(&r.races.cancelsLost, c.cancel != never && decided)
	count(&r.races.erasedUndecided, erased && !decided)
	count(&r.races.erasedBeforeEvent, erased && decided && !announced)
	count(&r.races.erasedAfterEvent, erased && announced && !archived)
	count(&r.races.erasedArchive, erased && announced && archived)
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

	var ends []string
	for _, status := range ledger.Statuses() {
		if r.ends[status] > 0 {
			ends = append(ends, fmt.Sprintf("%d %s", r.ends[status], status))
		}
	}
	row("cases", "%d: %s", r.cases, strings.Join(ends, ", "))
	row("child cases", "%d", r.children)
	row("records, archives", "%d, %d", r.records, r.archived)
	row("faults", "%d", len(r.harms))
	if r.disksCut > 0 {
		row("disks whose power was cut", "%d, of which %d lost a file that was written just before and not synced", r.disksCut, r.canariesLost)
	}
	if r.outage > 0 {
		row("all servers down for", "%s", r.outage)
	}
	row("amended, each by two people at once", "%d", r.races.amended)
	row("finished ids submitted again", "%d with the same content, %d with other content; %d stray records", r.races.copies, r.races.impostors, r.strays)
	row("events", "%d, each owed to %d subscribers; %d moved to the database", r.events, r.subscribers, r.oldEvents)
	row("cancellations", "%d in time, %d after the verdict", r.races.cancelsWon, r.races.cancelsLost)
	row("erasures", "%d with no verdict, %d between the verdict and its event, %d after the event, %d after archiving",
		r.races.erasedUndecided, r.races.erasedBeforeEvent, r.races.erasedAfterEvent, r.races.erasedArchive)
	for _, b := range []breach{
		lost, forked, unreadable, twoVerdicts, twoVerdictEvents, heardAgain, wrongEvents, missedEvents, cancelledVerdict, notErased,
		wrongEnd, badArchive, vanished, stuck, undrained, crashed,
	} {
		row(b, "%d", len(r.found[b]))
	}
	share := func(part int) float64 { return 100 * float64(part) / float64(max(1, r.calls)) }
	row("model calls", "%d, of which %d (%.2f%%) repeated a step", r.calls, r.repeated, share(r.repeated))
	row("calls begun after their step was committed", "%d (%.3f%%)", r.late, share(r.late))
	row("takeover with no other fault", "%s", spread(r.loneTakeovers))
	row("takeover amid other faults", "%s; at most %.1f s with no fault in force", spread(r.stormTakeovers), r.slowestTakeover.Seconds())
	row("from the last fault to empty queues", "%.0f s", r.settled.Seconds())
	r.writeRecoveries(&out)
	for _, a := range slices.Sorted(maps.Keys(r.lacks)) {
		if r.lacks[a] != nil {
			fmt.Fprintf(&out, "\nNOT TESTED: %s: %v\n", a, r.lacks[a])
		}
	}

	for _, b := range slices.Sorted(maps.Keys(r.found)) {
		fmt.Fprintf(&out, "\nFAILED with seed %d: %s\n", r.seed, b)
		subjects := slices.Sorted(maps.Keys(r.found[b]))
		for _, subject := range subjects[:min(examples, len(subjects))] {
			fmt.Fprintf(&out, "  %s: %s\n", subject, r.found[b][subject])
		}
	}
	return out.String()
}

func (r *report) writeRecoveries(out *strings.Builder) {
	out.WriteString("\n| Fault | Times | Work resumed after: median | Longest | Longest with no fault in force |\n| --- | --- | --- | --- | --- |\n")
	for _, f := range faults {
		all := slices.SortedFunc(slices.Values(r.recoveries[f]), func(a, b recovery) int { return cmp.Compare(a.took, b.took) })
		if len(all) > 0 {
			worst := slices.MaxFunc(all, func(a, b recovery) int { return cmp.Compare(a.unhindered, b.unhindered) })
			fmt.Fprintf(out, "| %s | %d | %.1f s | %.1f s | %.1f s |\n",
				f.name, len(all), all[len(all)/2].took.Seconds(), all[len(all)-1].took.Seconds(), worst.unhindered.Seconds())
		}
	}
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
