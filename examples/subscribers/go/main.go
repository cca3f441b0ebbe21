// A Gavel producer and subscriber that need only a NATS client.
//
//	go run . submit < cases.jsonl
//	go run . subscribe
package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// verdict is the part of schemas/result.schema.json that this program uses.
type verdict struct {
	ID       string `json:"id"`
	Playbook string `json:"playbook"`
	Outcome  string `json:"outcome"`
}

func main() {
	commands := map[string]func(context.Context, jetstream.JetStream) error{"submit": submit, "subscribe": subscribe}
	if len(os.Args) != 2 || commands[os.Args[1]] == nil {
		log.Fatal("usage: submit < cases.jsonl, or subscribe")
	}
	conn, err := nats.Connect(cmp.Or(os.Getenv("NATS_URL"), nats.DefaultURL), nats.MaxReconnects(-1))
	if err != nil {
		log.Fatal(err)
	}
	js, err := jetstream.New(conn)
	if err == nil {
		err = commands[os.Args[1]](context.Background(), js)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// submit sends a case a line. After an error, send them all again: none is decided twice.
func submit(ctx context.Context, js jetstream.JetStream) error {
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if _, err := js.Publish(ctx, "gavel.submit", line); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}

// subscribe prints each verdict. The server keeps its position under the durable name.
func subscribe(ctx context.Context, js jetstream.JetStream) error {
	consumer, err := js.CreateOrUpdateConsumer(ctx, "GAVEL_EVENTS", jetstream.ConsumerConfig{
		Durable: "example-go", FilterSubject: "gavel.events.verdict.>", AckWait: 5 * time.Second,
	})
	if err != nil {
		return err
	}
	for {
		msg, err := consumer.Next(jetstream.FetchMaxWait(5 * time.Second))
		if errors.Is(err, nats.ErrTimeout) || errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrServerShutdown) {
			time.Sleep(100 * time.Millisecond)
			continue
		}
		if err != nil {
			return err
		}
		var v verdict
		if err := json.Unmarshal(msg.Data(), &v); err != nil {
			return err
		}
		// A crash before the acknowledgement repeats the verdict, so key what you do here by playbook and id.
		if _, err := fmt.Printf("%s\t%s\t%s\n", v.Playbook, v.ID, v.Outcome); err != nil {
			return err
		}
		if err := msg.Ack(); err != nil {
			return err
		}
	}
}
