package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cli/doctor"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/reader"
	"github.com/gavel/gavel/pkg/roles"
)

const (
	keyVariable      = "GAVEL_API_KEY"
	usualConcurrency = 8

	howToGetAModel = `Name any OpenAI-compatible endpoint, with its key (if it has one) in GAVEL_API_KEY:
  --model-url https://api.openai.com/v1 --model MODEL
  --model-url http://127.0.0.1:11434/v1 --model qwen3:4b     (Ollama)
Or, from a clone of Gavel, let a script fetch and serve an open-weights model:
  scripts/with-model.sh gavel …`
)

// modelFlags describe the default model.
type modelFlags struct {
	config      model.Config
	concurrency int
	reader      string
}

func (m *modelFlags) register(cmd *cobra.Command) {
	flags, c := cmd.Flags(), &m.config
	m.concurrency = usualConcurrency
	flags.StringVar(&c.URL, "model-url", "", "base `URL` of the default model's API; the key goes in "+keyVariable)
	flags.StringVar(&c.Model, "model", "", "`NAME` of the default model")
	flags.StringVar(&c.Provider, "model-provider", "", "openai, azure, anthropic, deepseek, qwen, gemini, openrouter, vllm, llamacpp, ollama or generic (default: by URL)")
	flags.IntVar(&c.ContextTokens, "model-context", 0, "the model's context size in `tokens`")
	flags.DurationVar(&c.Timeout, "model-timeout", 0, "limit on one request (default 3m if hosted, else 10m)")
	flags.BoolVar(&c.Small, "model-small", false, "ask a model of under two billion parameters for short answers, and citations without quotes")
	flags.Float64Var(&c.Price.Input, "model-price-input", 0, "price of a million input tokens")
	flags.Float64Var(&c.Price.CachedInput, "model-price-cached", 0, "price of a million cached input tokens")
	flags.Float64Var(&c.Price.Output, "model-price-output", 0, "price of a million output tokens")
	flags.IntVar(&c.RequestsPerMinute, "model-requests-per-minute", 0, "limit shared by all processes")
	flags.IntVar(&c.TokensPerMinute, "model-tokens-per-minute", 0, "limit shared by all processes")
}

func (m *modelFlags) registerConcurrency(cmd *cobra.Command) {
	cmd.Flags().IntVar(&m.concurrency, "concurrency", usualConcurrency, "model calls in flight, per role and process")
	m.registerReader(cmd)
}

func (m *modelFlags) registerReader(cmd *cobra.Command) {
	cmd.Flags().StringVar(&m.reader, "reader", reader.Default, "the built-in reader: the `NAME` of a release, a folder of weights, or off")
}

// giveReader lets a runner load the reader when a finding first needs it. say is told of a download, and of any failure.
func (m *modelFlags) giveReader(runner *roles.Runner, say func(format string, args ...any)) (err error) {
	if m.reader == "off" {
		return nil
	}
	if runner.Reader, err = roles.ReaderNamed(m.reader, say); err != nil {
		return fmt.Errorf("--reader: %w", err)
	}
	return nil
}

// runner has no client yet, so that the flags can be checked before anything starts.
func (m *modelFlags) runner() (roles.Runner, error) {
	if m.concurrency < 1 {
		return roles.Runner{}, errors.New("--concurrency must be at least 1")
	}
	config := m.config
	switch {
	case config.Model == "" && config.URL == "":
		return roles.Runner{}, nil
	case config.Model == "":
		return roles.Runner{}, errors.New("--model-url needs --model NAME too")
	case config.URL == "" && config.Provider == "":
		return roles.Runner{}, errors.New("--model needs --model-url or --model-provider too.\n" + howToGetAModel)
	}
	if os.Getenv(keyVariable) != "" {
		config.APIKeyEnv = keyVariable
	}
	if err := config.Validate(); err != nil {
		return roles.Runner{}, fmt.Errorf("the default model: %w", err)
	}
	return roles.Runner{Default: config}, nil
}

// requireModels checks that each of the served roles has a model wherever a playbook can call on it.
func requireModels(runner roles.Runner, books []*playbook.Playbook, served []ledger.Role) error {
	for _, book := range books {
		if lacking := doctor.Lacking(runner, book, served); len(lacking) > 0 {
			return fmt.Errorf("no model is configured for %s in playbook %s.\n%s", strings.Join(lacking, ", "), book.Name, howToGetAModel)
		}
	}
	return nil
}
