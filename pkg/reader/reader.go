// Package reader runs an entailment model inside the program. For a passage and a statement, it gives
// the probabilities that the passage bears the statement out, contradicts it, or is silent.
package reader

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gavel/gavel/pkg/reader/internal/deberta"
	"github.com/gavel/gavel/pkg/reader/internal/unigram"
)

// The files of a model's folder.
const (
	configFile    = "config.json"
	tokenizerFile = "tokenizer.json" //nolint:gosec // No credential.
	weightsFile   = "model.safetensors"
)

// batchTokens is about how many tokens a core takes at once: enough to pay for reading the weights from memory.
const batchTokens = 256

// ErrTooLong reports a pair that the model cannot read whole.
var ErrTooLong = errors.New("the passage and the statement are too long for the reader")

// cores has a place for each batch that may run at once, among all models and callers.
var cores = make(chan struct{}, runtime.GOMAXPROCS(0))

// Pair is a statement, and a passage that may speak to it.
type Pair struct{ Passage, Statement string }

// Score holds three probabilities that add up to 1.
type Score struct{ Entails, Neutral, Contradicts float64 }

// Model is a loaded entailment model. It is safe for concurrent use.
type Model struct {
	network   *deberta.Network
	tokenizer *unigram.Tokenizer
	window    int
	// The ids of the tokens that open a pair and close each of its halves.
	opening, separator int
	// The places of the three labels among the network's outputs.
	entails, neutral, contradicts int
}

// Open loads the DeBERTa-v3 entailment model in dir, from config.json, tokenizer.json and model.safetensors.
// The last stays open until the model is garbage, and must not be overwritten meanwhile.
func Open(dir string) (*Model, error) {
	var m Model
	explain := func(file string, err error) error {
		if err == nil {
			return nil
		}
		return fmt.Errorf("cannot use the reader in %s: %s: %w; give a folder with the %s, %s and %s of a DeBERTa-v3 entailment model, such as %s",
			dir, file, err, configFile, tokenizerFile, weightsFile, releases[0].Name)
	}
	config, err := m.readConfig(filepath.Join(dir, configFile))
	if err != nil {
		return nil, explain(configFile, err)
	}
	var group errgroup.Group
	group.Go(func() error {
		return explain(tokenizerFile, m.readTokenizer(filepath.Join(dir, tokenizerFile), config.Vocabulary))
	})
	group.Go(func() (err error) {
		m.network, err = deberta.Load(config, filepath.Join(dir, weightsFile))
		return explain(weightsFile, err)
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return &m, nil
}

func (m *Model) readConfig(path string) (deberta.Config, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return deberta.Config{}, err
	}
	config, err := deberta.ParseConfig(data)
	if err != nil {
		return config, err
	}
	labels := []string{config.Labels[0], config.Labels[1], config.Labels[2]}
	place := func(name string) int {
		return slices.IndexFunc(labels, func(label string) bool { return strings.EqualFold(label, name) })
	}
	m.window, m.entails, m.neutral, m.contradicts = config.Window, place("entailment"), place("neutral"), place("contradiction")
	if len(config.Labels) != len(labels) || min(m.entails, m.neutral, m.contradicts) < 0 {
		return config, fmt.Errorf("the labels are %q, not entailment, neutral and contradiction", slices.Sorted(maps.Values(config.Labels)))
	}
	return config, nil
}

func (m *Model) readTokenizer(path string, vocabulary int) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if m.tokenizer, err = unigram.Parse(data); err != nil {
		return err
	}
	if m.tokenizer.Size() > vocabulary {
		return fmt.Errorf("it has %d tokens, and the model only %d", m.tokenizer.Size(), vocabulary)
	}
	var opens, separates bool
	m.opening, opens = m.tokenizer.Special("[CLS]")
	m.separator, separates = m.tokenizer.Special("[SEP]")
	if !opens || !separates {
		return errors.New("it lacks [CLS] or [SEP]")
	}
	return nil
}

// Fits reports whether the model can read p whole.
func (m *Model) Fits(p Pair) bool {
	_, fits := m.encode(p)
	return fits
}

func (m *Model) encode(p Pair) ([]int, bool) {
	ids := []int{m.opening}
	for _, text := range []string{p.Passage, p.Statement} {
		var fits bool
		if ids, fits = m.tokenizer.Append(ids, text, m.window-1); !fits {
			return nil, false
		}
		ids = append(ids, m.separator)
	}
	return ids, true
}

// Score returns a score for each pair, which does not depend on the other pairs. If any pair
// does not fit, it scores none and returns [ErrTooLong]. Calls share the cores, a batch at a time.
func (m *Model) Score(ctx context.Context, pairs []Pair) ([]Score, error) {
	sequences := make([][]int, len(pairs))
	for i, p := range pairs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		var fits bool
		if sequences[i], fits = m.encode(p); !fits {
			return nil, fmt.Errorf("%w: pair %d has more than %d tokens; split its passage", ErrTooLong, i+1, m.window)
		}
	}
	scores := make([]Score, len(pairs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cap(cores))
	rest := scores
	for _, batch := range batches(sequences, cap(cores)) {
		into := rest[:len(batch)]
		rest = rest[len(batch):]
		group.Go(func() error { return m.scoreBatch(ctx, batch, into) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return scores, nil
}

// batches cuts sequences into runs with about the same number of tokens, and as many for each worker.
func batches(sequences [][]int, workers int) [][][]int {
	total := 0
	for _, sequence := range sequences {
		total += len(sequence)
	}
	count := (total/(workers*batchTokens) + 1) * workers
	var runs [][][]int
	before, previous := 0, -1
	for _, sequence := range sequences {
		// A sequence goes to the share of the tokens in which its middle lies.
		if share := (before + len(sequence)/2) * count / total; share != previous {
			runs, previous = append(runs, nil), share
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], sequence)
		before += len(sequence)
	}
	return runs
}

func (m *Model) scoreBatch(ctx context.Context, batch [][]int, scores []Score) (err error) {
	// A caller cannot guard this goroutine, and one passage must not end the process.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the reader failed: %v", cause)
		}
	}()
	select {
	case cores <- struct{}{}:
		defer func() { <-cores }()
	case <-ctx.Done():
		return ctx.Err()
	}
	logits, err := m.network.Classify(ctx, batch)
	if err != nil {
		return err
	}
	for i, row := range logits {
		odds := func(label int) float64 { return math.Exp(float64(row[label] - slices.Max(row))) }
		sum := odds(m.entails) + odds(m.neutral) + odds(m.contradicts)
		if math.IsNaN(sum) {
			return fmt.Errorf("the reader's score is not a number, so its %s is damaged; delete the file and download it again", weightsFile)
		}
		scores[i] = Score{odds(m.entails) / sum, odds(m.neutral) / sum, odds(m.contradicts) / sum}
	}
	return nil
}
