package cli

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/changes"
	"github.com/gavel/gavel/internal/cases/files"
	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// errGate sets the exit status for a gate whose failure has been printed already.
var errGate = errors.New("the gate failed")

var gateStatuses = []string{
	string(ledger.Decided), string(ledger.NeedsReview), string(ledger.NeedsInfo), string(ledger.Failed), string(ledger.Cancelled), string(ledger.Rejected),
}

type caseRows = iter.Seq2[files.Row, error]

// ciFlags make `decide` a step of a CI job.
type ciFlags struct {
	diff      bool
	failOn    []string
	sarifPath string

	changes []changes.Change
	sarif   changes.SARIF
	// stopped lists the cases that fail the gate.
	stopped []string
	// outcomes are the playbooks' and, where a playbook leaves them to its cases, theirs. The files are read in a goroutine of their own.
	mu       sync.Mutex
	outcomes []string
}

func (c *ciFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&c.diff, "diff", false, "each FILE is a diff to review, with an id from its content; a large one is reviewed in parts")
	// A list that is given and empty must be told from none, so it is split later.
	flags.StringArrayVar(&c.failOn, "fail-on", nil, "exit with 3 if a case has one of these outcomes or statuses, by `NAMES` with commas, or is held, blocked or cancelled")
	flags.StringVar(&c.sarifPath, "sarif", "", "write each output that has a file and a line to a SARIF `FILE`")
}

// check finds the mistakes that need no store. Until the run ends, the SARIF file says that it has not.
func (c *ciFlags) check(paths []string, encoding string) error {
	if c.failOn != nil {
		c.failOn = strings.Split(strings.Join(c.failOn, ","), ",")
	}
	for i, name := range c.failOn {
		if c.failOn[i] = strings.TrimSpace(name); c.failOn[i] == "" {
			return errors.New("--fail-on has an empty name: give outcomes or statuses, with commas")
		}
	}
	if slices.Contains(paths, c.sarifPath) {
		return errors.New("--sarif needs a file of its own")
	}
	var unfinished changes.SARIF
	unfinished.Fail("the run did not finish")
	if err := c.writeSARIF(&unfinished); err != nil || !c.diff {
		return err
	}
	for _, path := range paths {
		change, err := readChange(path, encoding)
		if err != nil {
			return fmt.Errorf("%s: %w", inputName(path), err)
		}
		c.changes = append(c.changes, change)
	}
	return nil
}

func inputName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

func readChange(path, encoding string) (changes.Change, error) {
	named, err := files.Encoding(cmp.Or(encoding, "utf-8"))
	source := os.Stdin
	if err == nil && path != "-" {
		source, err = os.Open(path)
		defer func() { _ = source.Close() }()
	}
	if err != nil {
		return changes.Change{}, err
	}
	return changes.Read(source, named)
}

func (c *ciFlags) writeSARIF(log *changes.SARIF) error {
	if c.sarifPath == "" {
		return nil
	}
	if err := os.WriteFile(c.sarifPath, log.Bytes(), 0o644); err != nil { //nolint:gosec // another step of the job uploads it
		return fmt.Errorf("--sarif: %w", err)
	}
	return nil
}

// wrap puts the flags between the cases and the printing of their results.
func (c *ciFlags) wrap(a *app, books []*playbook.Playbook, rows caseRows, print func(ledger.Result) error) (caseRows, func(ledger.Result) error, error) {
	leftToCases := false
	for _, book := range books {
		c.outcomes, leftToCases = append(c.outcomes, book.Outcomes...), leftToCases || len(book.Outcomes) == 0
	}
	if err := c.checkNames(); err != nil && (c.diff || !leftToCases) {
		return nil, nil, err
	}
	report := func(result ledger.Result) error {
		c.weigh(result)
		return print(result)
	}
	if c.diff {
		return c.inParts(a, books, report)
	}
	return func(yield func(files.Row, error) bool) {
		for row, err := range rows {
			c.mu.Lock()
			for _, outcome := range row.Case.Outcomes {
				if leftToCases && c.failOn != nil && !slices.Contains(c.outcomes, outcome) {
					c.outcomes = append(c.outcomes, outcome)
				}
			}
			c.mu.Unlock()
			if !yield(row, err) {
				return
			}
		}
	}, report, nil
}

// checkNames refuses a name that no case could have, since a gate would then let everything pass.
func (c *ciFlags) checkNames() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := slices.Concat(c.outcomes, gateStatuses)
	for _, name := range c.failOn {
		if !slices.Contains(known, name) {
			nearest, _ := words.Nearest(name, known)
			return fmt.Errorf("--fail-on: %q is neither an outcome nor a status; the nearest is %s", name, nearest)
		}
	}
	return nil
}

// inParts gives the parts of every change as rows, and reports a change when the last of its parts has a result.
func (c *ciFlags) inParts(a *app, books []*playbook.Playbook, report func(ledger.Result) error) (caseRows, func(ledger.Result) error, error) {
	if len(books) != 1 {
		return nil, nil, errors.New("--diff takes one playbook: name it with --playbook")
	}
	var all []ledger.Case
	var waiting []changes.Change
	var counts []int
	for _, change := range c.changes {
		cases, err := change.Cases(books[0])
		switch {
		case err != nil:
			return nil, nil, err
		case change.Empty():
			a.say("The diff is empty, so there is nothing to review.")
			continue
		case len(cases) > 1:
			a.say("%s is reviewed in %d parts.", change.ID(), len(cases))
		}
		all, waiting, counts = append(all, cases...), append(waiting, change), append(counts, len(cases))
	}
	failing := slices.DeleteFunc(slices.Clone(c.failOn), func(name string) bool { return !slices.Contains(books[0].Outcomes, name) })
	rows := func(yield func(files.Row, error) bool) {
		for _, part := range all {
			if !yield(files.Row{Case: part}, nil) {
				return
			}
		}
	}
	var parts []ledger.Result
	return rows, func(part ledger.Result) error {
		if parts = append(parts, part); len(parts) < counts[0] {
			return nil
		}
		joined := waiting[0].Join(parts, failing)
		parts, waiting, counts = nil, waiting[1:], counts[1:]
		return report(joined)
	}, nil
}

// weigh stops what is undecided too, named or not. A failed or rejected case has an exit status of its own.
func (c *ciFlags) weigh(r ledger.Result) {
	if c.sarifPath != "" {
		c.sarif.Add(r)
	}
	passes := slices.Contains([]ledger.Status{ledger.Decided, ledger.Failed, ledger.Rejected}, r.Status)
	if c.failOn != nil && (!passes || slices.Contains(c.failOn, string(r.Status)) || slices.Contains(c.failOn, r.Outcome)) {
		c.stopped = append(c.stopped, r.ID+" is "+cmp.Or(r.Outcome, string(r.Status)))
	}
}

// finish takes the error that the run would end with, and gives the one that it does.
func (c *ciFlags) finish(a *app, err error) error {
	ran := err == nil || errors.Is(err, errCases)
	if !ran {
		c.sarif.Fail("the run did not finish")
	}
	if failure := c.writeSARIF(&c.sarif); !ran || failure != nil {
		return cmp.Or(failure, err)
	}
	if err := c.checkNames(); err != nil {
		return err
	}
	if len(c.stopped) == 0 {
		return err
	}
	const mostNamed = 5
	if len(c.stopped) > mostNamed {
		c.stopped = append(c.stopped[:mostNamed], fmt.Sprint("and ", len(c.stopped)-mostNamed, " more"))
	}
	a.say("The gate fails: %s.", strings.Join(c.stopped, ", "))
	return errGate
}
