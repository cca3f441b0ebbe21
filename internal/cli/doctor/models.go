package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/protocol"
	"github.com/gavel/gavel/pkg/roles"
)

const (
	// smallWindow is the context size under which the judge's instructions and reply leave little room for sources.
	smallWindow = 8192
	// probeLimit allows for a local model that is loaded on its first request.
	probeLimit   = 2 * time.Minute
	probeBackoff = 100 * time.Millisecond
)

// Playbook checks how a playbook uses its models. It makes no request.
func Playbook(runner roles.Runner, book *playbook.Playbook) (findings []Finding) {
	if book.Budget.BoundsCost() {
		for _, config := range distinct(modelsOf(runner, book), func(c model.Config) string { return fmt.Sprint(c.Model, c.Price) }) {
			if !book.Priced(config) {
				findings = append(findings, Found(Fault, "budget", "%s limits cost, but model %s has no price, so its cases are held", book.Name, config.Model).
					To("Set price in the playbook's models, or pass --model-price-input and --model-price-output."))
			}
		}
	}
	for _, task := range protocol.PathsOf(book).Speakers() {
		blue := runner.Models(book, ledger.Task{Role: ledger.Blue, Stage: task.Stage})
		if red := runner.Models(book, task); task.Role == ledger.Red && len(blue) > 0 && len(red) > 0 && blue[0].Model == red[0].Model {
			findings = append(findings, Found(Warning, "debate", "in %s, %s and blue both use %s, and so share its blind spots", book.Name, task.Speaker(), red[0].Model).
				To("Name another model in the playbook's roles.red.model."))
		}
	}
	return findings
}

// Models sends one tiny prompt to each distinct model: the default one, and those that the playbooks use.
func Models(ctx context.Context, runner roles.Runner, books []*playbook.Playbook) []Finding {
	var configs []model.Config
	if runner.Default.Model != "" {
		configs = append(configs, runner.Default)
	}
	for _, book := range books {
		configs = append(configs, modelsOf(runner, book)...)
	}
	configs = distinct(configs, func(c model.Config) string { return c.Endpoint() + " " + c.Model + " " + c.APIKeyEnv })
	findings := make([][]Finding, len(configs))
	var probes sync.WaitGroup
	for i, config := range configs {
		probes.Go(func() { findings[i] = probe(ctx, config) })
	}
	probes.Wait()
	return slices.Concat(findings...)
}

func probe(ctx context.Context, config model.Config) (findings []Finding) {
	if name := config.APIKeyEnv; name != "" {
		if strings.TrimSpace(os.Getenv(name)) == "" {
			return []Finding{Found(Fault, "key", "%s, the key of %s, is not set", name, config.Model).To("Export the key in " + name + ".")}
		}
		findings = append(findings, Found(OK, "key", "%s, the key of %s, is set", name, config.Model))
	}
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	began := time.Now()
	if err := model.NewClient(model.Options{Backoff: probeBackoff}).Probe(ctx, config); ctx.Err() != nil {
		return append(findings, Found(Fault, "model", "%s at %s gave no answer within %s", config.Model, config.Endpoint(), probeLimit).To("Check the server's load and logs."))
	} else if err != nil {
		return append(findings, Found(Fault, "model", "%s at %v", config.Model, err))
	}
	findings = append(findings, Found(OK, "model", "%s at %s answered in %.1f s", config.Model, config.Endpoint(), time.Since(began).Seconds()))
	// A new client asks the server again, now that the model is loaded.
	return append(findings, contextSize(config, model.NewClient(model.Options{}).Window(ctx, config)))
}

func contextSize(config model.Config, window int) Finding {
	switch {
	case window == 0:
		return Found(Warning, "context", "the context size of %s is not known, so prompts are not fitted to it", config.Model).
			To("State it with --model-context, or with context_tokens in the playbook's models.")
	case window < smallWindow:
		return Found(Warning, "context", "%s has a context of %d tokens, which leaves little room for sources", config.Model, window).
			To("Serve it with 8192 or more (llama.cpp -c, vLLM --max-model-len, OLLAMA_CONTEXT_LENGTH).")
	}
	return Found(OK, "context", "%s has a context of %d tokens", config.Model, window)
}

// modelsOf lists the models that a playbook can call, fallbacks included.
func modelsOf(runner roles.Runner, book *playbook.Playbook) (configs []model.Config) {
	for _, task := range protocol.PathsOf(book).Speakers() {
		configs = append(configs, runner.Models(book, task)...)
	}
	return configs
}

func distinct(configs []model.Config, key func(model.Config) string) []model.Config {
	seen := map[string]bool{}
	return slices.DeleteFunc(configs, func(config model.Config) bool {
		repeat := seen[key(config)]
		seen[key(config)] = true
		return repeat
	})
}
