//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// The floor is fixed, so that a debate which takes fewer writes does not lower its own bar.
const hops, floorCalls = 15, 7

// serveFloor passes each case through plain JetStream hops and bare HTTP calls.
// It syncs every write, and parses, checks and decides nothing.
func serveFloor(ctx context.Context, data, address, modelURL string) error {
	host, port, _ := net.SplitHostPort(address)
	number, _ := strconv.Atoi(port)
	broker, err := server.NewServer(&server.Options{Host: host, Port: number, JetStream: true, StoreDir: data, SyncAlways: true, NoSigs: true})
	if err != nil {
		return err
	}
	broker.Start()
	defer broker.Shutdown()
	broker.ReadyForConnections(time.Minute)
	conn, err := nats.Connect("", nats.InProcessServer(broker))
	if err != nil {
		return err
	}
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	subjects := []string{"gavel.submit"}
	for hop := 1; hop < hops-1; hop++ {
		subjects = append(subjects, fmt.Sprint("hop.", hop))
	}
	subjects = append(subjects, "gavel.events.verdict.speed.floor")
	stream, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: "FLOOR", Subjects: subjects})
	if err != nil {
		return err
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}
	for hop, subject := range subjects[:hops-1] {
		consumer, err := stream.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: fmt.Sprint("hop", hop), FilterSubject: subject})
		if err != nil {
			return err
		}
		pass := func(msg jetstream.Msg) (err error) {
			if hop < floorCalls {
				err = call(client, modelURL, msg.Data())
			}
			if err == nil {
				_, err = js.Publish(ctx, subjects[hop+1], msg.Data())
			}
			if err != nil {
				return err
			}
			return msg.Ack()
		}
		if _, err := consumer.Consume(func(msg jetstream.Msg) {
			go func() {
				if err := pass(msg); err != nil {
					log.Print(err)
				}
			}()
		}); err != nil {
			return err
		}
	}
	<-ctx.Done()
	return nil
}

func call(client *http.Client, url string, body []byte) error {
	response, err := client.Post(url, "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s: %s", response.Status, answer)
	}
	return err
}
