// Command retrieval measures how often Gavel's ranking finds the passages that
// labelled cases point to, beside plain BM25.
//
//	go run ./bench/retrieval [-k 5] [-fact NAME] FILE.jsonl...
//
// Each line is a case whose expected.evidence lists the ids of its gold exhibits.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
)

func main() {
	k := flag.Int("k", 5, "how many results count")
	fact := flag.String("fact", "", "take the query from this fact, not from the question")
	flag.Parse()
	if flag.NArg() == 0 || *k < 1 {
		fmt.Fprintln(os.Stderr, "usage: retrieval [-k 5] [-fact NAME] FILE.jsonl...")
		os.Exit(2)
	}
	if err := report(os.Stdout, flag.Args(), *fact, *k); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func report(out io.Writer, files []string, fact string, k int) error {
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		plain, ours, err := measure(data, fact, k)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		before, after := stat.Mean(plain, nil), stat.Mean(ours, nil)
		_, err = fmt.Fprintf(out, "%s: %d cases, recall@%d: plain BM25 %.3f, Gavel %.3f (%+.3f ± %.3f)\n",
			filepath.Base(file), len(ours), k, before, after, after-before, margin(plain, ours))
		if err != nil {
			return err
		}
	}
	return nil
}

// measure returns the recall of both rankings for each case that has gold exhibits.
func measure(data []byte, fact string, k int) (plain, ours []float64, err error) {
	for i, line := range bytes.Split(data, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		c, err := ledger.ParseCase(line)
		if err != nil {
			return nil, nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		gold, _ := c.Expected["evidence"].([]any)
		if len(gold) == 0 {
			continue
		}
		query := c.Question
		if fact != "" {
			query, _ = c.Facts[fact].(string)
		}
		if query == "" {
			return nil, nil, fmt.Errorf("line %d has no query: give it a question, or name one of its text facts with -fact", i+1)
		}
		plain = append(plain, recall(gold, plainBM25(query, c.Evidence, k)))
		ours = append(ours, recall(gold, search(query, c.Evidence, k)))
	}
	if len(ours) == 0 {
		return nil, nil, errors.New("no case has expected.evidence")
	}
	return plain, ours, nil
}

// search returns the exhibit behind each of the top k passages. Two passages of one exhibit use up two places.
func search(query string, exhibits []ledger.Evidence, k int) []string {
	var ids []string
	set := evidence.NewSet(nil, evidence.CaseSources(ledger.Case{Evidence: exhibits}, nil, nil))
	for _, source := range set.Search(query, k) {
		id := strings.TrimPrefix(source.ID, "evidence:")
		if !slices.ContainsFunc(exhibits, func(e ledger.Evidence) bool { return e.ID == id }) {
			id = id[:strings.LastIndex(id, "#")]
		}
		ids = append(ids, id)
	}
	return ids
}

func recall(gold []any, found []string) float64 {
	hits := 0.0
	for _, id := range gold {
		if slices.Contains(found, fmt.Sprint(id)) {
			hits++
		}
	}
	return hits / float64(len(gold))
}

// margin is half the width of a 95% interval on the mean of the paired differences.
func margin(before, after []float64) float64 {
	gains := floats.SubTo(make([]float64, len(after)), after, before)
	return 1.96 * math.Sqrt(stat.PopVariance(gains, nil)/float64(max(len(gains)-1, 1)))
}
