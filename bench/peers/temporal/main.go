// Command temporal runs the debate's steps on Temporal. It reads a case from each line of input, and prints its id once it is decided.
package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"os"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

const queue = "debates"

type prompt struct {
	Case    json.RawMessage
	Replies []string
}

type model struct {
	url    string
	client *http.Client
}

func (m model) Speak(_ context.Context, p prompt) (string, error) {
	text, _ := json.Marshal(p) // It came from JSON.
	body, _ := json.Marshal(map[string]any{"messages": []map[string]string{{"role": "user", "content": string(text)}}})
	response, err := m.client.Post(m.url, "application/json", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	var reply struct {
		Choices [1]struct{ Message struct{ Content string } }
	}
	err = json.NewDecoder(response.Body).Decode(&reply)
	return reply.Choices[0].Message.Content, err
}

// debate hears blue, red, facts, blue and red, then two rulings at once, and the verdict check.
func debate(ctx workflow.Context, c json.RawMessage) ([]string, error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Minute})
	var replies []string
	for _, seats := range []int{1, 1, 1, 1, 1, 2, 1} {
		var turns []workflow.Future
		for range seats {
			turns = append(turns, workflow.ExecuteActivity(ctx, "Speak", prompt{c, replies[max(0, len(replies)-2):]}))
		}
		for _, turn := range turns {
			var reply string
			if err := turn.Get(ctx, &reply); err != nil {
				return nil, err
			}
			replies = append(replies, reply)
		}
	}
	return replies[len(replies)-2:], nil
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: temporal MODEL_URL SERVER_ADDRESS")
	}
	quiet := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	server, err := client.Dial(client.Options{HostPort: os.Args[2], Logger: quiet})
	check(err)
	w := worker.New(server, queue, worker.Options{MaxConcurrentWorkflowTaskPollers: 16, MaxConcurrentActivityTaskPollers: 16})
	w.RegisterWorkflow(debate)
	w.RegisterActivity(&model{os.Args[1], &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}})
	check(w.Start())
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		c := json.RawMessage(lines.Text())
		go func() {
			var named struct{ ID string }
			check(json.Unmarshal(c, &named))
			run, err := server.ExecuteWorkflow(context.Background(), client.StartWorkflowOptions{ID: named.ID, TaskQueue: queue, EnableEagerStart: true}, debate, c)
			check(err)
			check(run.Get(context.Background(), nil))
			fmt.Println(named.ID)
		}()
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
