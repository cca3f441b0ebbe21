package doctor

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/gavel/gavel/pkg/bus"
)

const (
	lowSpace = 1 << 30
	// secondLook lets a worker that was caught between two requests for work make its next.
	secondLook = 300 * time.Millisecond
)

// Store checks an open store. Unattended says that it is a data directory with no process at work on it.
func Store(ctx context.Context, b *bus.Bus, unattended bool) []Finding {
	free, err := b.FreeBytes(ctx)
	if err != nil {
		return []Finding{silent("space", err)}
	}
	findings := append(release(b.Server()), space(free), archive(ctx, b))
	before, err := b.Backlogs(ctx)
	if err != nil {
		return append(findings, silent("queues", err))
	}
	_ = bus.Sleep(ctx, secondLook) // The next request sees the context.
	after, err := b.Backlogs(ctx)
	if err != nil {
		return append(findings, silent("queues", err))
	}
	waits, err := b.Waits(ctx)
	if err != nil {
		return append(findings, silent("budgets", err))
	}
	for _, wait := range waits {
		findings = append(findings, Found(Warning, "budgets", "%s", wait).To("Wait, or raise budget.day and run `gavel playbook activate`."))
	}
	return append(findings, queues(before, after, unattended)...)
}

func release(version string, clustered bool) []Finding {
	if !clustered || !strings.HasPrefix(version, "2.15.") {
		return nil
	}
	return []Finding{Found(Warning, "nats", "a cluster of NATS 2.15 can stall for good after a power cut on every node").To("Run NATS 2.14, as deploy/ does.")}
}

func archive(ctx context.Context, b *bus.Bus) Finding {
	switch has, err := b.HasArchive(ctx); {
	case err != nil:
		return silent("archive", err)
	case !has:
		return Found(Warning, "archive", "the store has no database, so NATS keeps every finished case in memory").To("Give `gavel serve` --database.")
	}
	if err := b.PingArchive(ctx); err != nil {
		return Found(Fault, "archive", "%v", err).To("Bring the database back. New cases wait for it.")
	}
	return Found(OK, "archive", "its database answers")
}

func silent(check string, err error) Finding {
	return Found(Fault, check, "JetStream does not answer: %v", err).To("Check that most of the NATS servers are up.")
}

func space(free int64) Finding {
	const fix = "Free some disk, or raise --max-log-bytes or the NATS account's storage limit."
	switch {
	case free == math.MaxInt64:
		return Found(OK, "space", "no limit is set, so watch the NATS servers' disks")
	case free <= 0:
		return Found(Fault, "space", "the store is full, and refuses new cases").To(fix)
	case free < lowSpace:
		return Found(Warning, "space", "only %s is free for new cases", humanize.IBytes(uint64(free))).To(fix)
	}
	return Found(OK, "space", "%s is free for new cases", humanize.IBytes(uint64(free)))
}

// queues takes two looks at the same queues.
func queues(before, after []bus.Backlog, unattended bool) (findings []Finding) {
	tasks := 0
	for i, queue := range after {
		tasks += queue.Waiting + queue.Taken
		switch {
		case queue.Paused:
			findings = append(findings, Found(Warning, "queues", "%s is paused; waiting: %d", queue.Queue, queue.Waiting).To("Run `gavel resume "+queue.Queue+"`."))
		case unattended:
		case stuck(queue) != "" && stuck(before[i]) != "":
			findings = append(findings, Found(Fault, "queues", "no process serves %s; waiting: %d, the oldest from %s",
				queue.Queue, queue.Waiting, humanize.Time(queue.Oldest)).To("Start `gavel serve` with it among its --roles."))
		case queue.Taken > 0 && !queue.Oldest.IsZero() && time.Since(queue.Oldest) > slowAfter:
			findings = append(findings, Found(Warning, "queues", "%s has an unfinished task from %s", queue.Queue, humanize.Time(queue.Oldest)).
				To("Look in the workers' logs for a model's outage, or add workers."))
		}
	}
	switch {
	case unattended && tasks > 0:
		findings = append(findings, Found(Warning, "queues", "nothing is running; unfinished tasks: %d", tasks).To("`gavel serve` takes them on, as does `gavel decide` for the cases in its files."))
	case len(findings) == 0:
		findings = append(findings, Found(OK, "queues", "none is stuck or paused; unfinished tasks: %d", tasks))
	}
	return findings
}
