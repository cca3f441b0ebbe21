package deploy_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

func (c *cluster) testGoClient(t *testing.T) {
	if _, err := client.Connect(c.ctx, c.url("producer", 0)); !errors.Is(err, client.ErrLimited) {
		t.Errorf("opening the store as the producer: %v", err)
	}
	producer := must(client.ConnectProducer(c.url("producer", 1), bus.Options{}))(t)
	defer producer.Close()
	if err := producer.Submit(c.ctx, ledger.Case{}); !errors.Is(err, client.ErrRejected) {
		t.Errorf("a case without an id: %v", err)
	}
	must(0, producer.Submit(c.ctx, testbed.Kettle("from-go")))(t)

	subscriber := must(client.ConnectSubscriber(c.url("subscriber", 2), bus.Options{}))(t)
	defer subscriber.Close()
	ctx, enough := context.WithCancel(c.ctx)
	defer enough()
	err := subscriber.Subscribe(ctx, client.Subscription{Durable: "subscriber", Types: []ledger.EventType{ledger.EventVerdict}}, func(event client.Event) error {
		if enough(); event.Type != ledger.EventVerdict || !strings.Contains(string(event.Body), `"id":"from-go"`) {
			t.Errorf("the subscriber got a %s: %s", event.Type, event.Body)
		}
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func (c *cluster) testCommands(t *testing.T) {
	binary, dir := testbed.Binary(t), t.TempDir()
	for name, text := range map[string]string{
		"kettle.yaml": testbed.Playbook, "policy.md": testbed.Policy,
		"cases.csv":   "id,ticket\nrow,T-19\n",
		"cases.jsonl": `{"id": "line", "facts": {"n": 12345678901234567890.10}, "metadata": {"n": 12345678901234567890.10}}` + "\n" + `{"facts": {}}`,
	} {
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))(t)
	}
	for _, step := range []struct {
		user, args string
		exit       int
		says       string
	}{
		{"producer", "submit cases.csv", 2, "pass the playbook's file"},
		{"producer", "submit cases.csv --playbook kettle.yaml", 0, "row  sent"},
		{"subscriber", "watch --durable subscriber --type blocked --count 1 --json", 0, `"metadata":{"ticket":"T-19"}`},
		{"producer", "submit cases.jsonl", 1, "1 sent, 1 rejected"},
		{"subscriber", "watch --durable subscriber --count 1 --json", 0, `"metadata":{"n":12345678901234567890.10}`},
		{"subscriber", "watch", 2, "--durable subscriber"},
		{"subscriber", "watch --durable other", 2, "may not read the consumer"},
		{"producer", "list", 2, "may not open the store"},
	} {
		cmd := exec.CommandContext(c.ctx, binary, append(strings.Fields(step.args), "--nats", c.url(step.user, 0))...) //nolint:gosec // our own binary
		cmd.Dir = dir
		if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != step.exit || !strings.Contains(string(output), step.says) ||
			step.exit == 0 && strings.Contains(string(output), "Violation") {
			t.Errorf("%s: gavel %s ended with %d: %s", step.user, step.args, cmd.ProcessState.ExitCode(), output)
		}
	}
}
