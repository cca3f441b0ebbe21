package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/reader"
	"github.com/gavel/gavel/pkg/roles"
)

const (
	keyVariable = "GAVEL_API_KEY"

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
	m.concurrency = gavel.DefaultConcurrency
	flags.StringVar(&c.URL, "model-url", "", "base `URL` of the default model's API; the key goes in "+keyVariable)
	flags.StringVar(&c.Model, "model", "", "`NAME` of the default model")
	flags.StringVar(&c.Provider, "model-provider", "", "openai, azure, anthropic, deepseek, qwen, gemini, openrouter, vllm, llamacpp, ollama or generic (default: by URL)")
	flags.IntVar(&c.ContextTokens, "model-context", 0, "the model's context size in `tokens`")
	flags.DurationVar(&c.Timeout, "model-timeout", 0, "limit on one request (default 3m if hosted, else 10m)")
	flags.BoolVar(&c.Small, "model-small", false, "ask a model of under two billion parameters for short answers, and citations without quotes")
	flags.BoolVar(&c.Vision, "model-vision", false, "the model can see: show it the photos and scans of cases")
	flags.Float64Var(&c.Price.Input, "model-price-input", 0, "price of a million input tokens")
	flags.Float64Var(&c.Price.CachedInput, "model-price-cached", 0, "price of a million cached input tokens")
	flags.Float64Var(&c.Price.Output, "model-price-output", 0, "price of a million output tokens")
	flags.IntVar(&c.RequestsPerMinute, "model-requests-per-minute", 0, "limit shared by all processes")
	flags.IntVar(&c.TokensPerMinute, "model-tokens-per-minute", 0, "limit shared by all processes")
}

func (m *modelFlags) registerConcurrency(cmd *cobra.Command) {
	cmd.Flags().IntVar(&m.concurrency, "concurrency", gavel.DefaultConcurrency, "model calls in flight, per role and process")
	m.registerReader(cmd)
}

func (m *modelFlags) registerReader(cmd *cobra.Command) {
	cmd.Flags().StringVar(&m.reader, "reader", reader.Default, "the built-in reader: the `NAME` of a release, a folder of weights, or off")
}

// models checks the flags. say is told of the reader's download, and of any failure.
func (m *modelFlags) models(say func(format string, args ...any)) (gavel.Models, error) {
	models := gavel.Models{Reader: m.reader, Say: say}
	switch config := m.config; {
	case m.concurrency < 1:
		return models, errors.New("--concurrency must be at least 1")
	case config.Model == "" && config.URL == "":
	case config.Model == "":
		return models, errors.New("--model-url needs --model NAME too")
	case config.URL == "" && config.Provider == "":
		return models, errors.New("--model needs --model-url or --model-provider too.\n" + howToGetAModel)
	default:
		if models.Model = config; os.Getenv(keyVariable) != "" {
			models.Model.APIKeyEnv = keyVariable
		}
	}
	_, err := models.Runner()
	return models, err
}

// runner has no client yet, so that the flags can be checked before anything starts.
func (m *modelFlags) runner() (roles.Runner, error) {
	models, err := m.models(nil)
	if err != nil {
		return roles.Runner{}, err
	}
	return models.Runner()
}

// requireModels checks that each of the served roles has a model wherever a playbook can call on it.
func requireModels(models gavel.Models, books []*playbook.Playbook, served []ledger.Role) error {
	if err := models.Require(served, books...); err != nil {
		return fmt.Errorf("%w.\n%s", err, howToGetAModel)
	}
	return nil
}
