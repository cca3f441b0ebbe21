//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// hops is how many messages Gavel stores for a debate: the submission, 12 records, a seat's task and 2 events. The cpu measure checks that.
const hops = 16

// serveFloor passes each case through as many plain JetStream hops and bare HTTP calls as a debate takes.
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
			if hop < debateCalls {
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
	_, err = io.ReadAll(response.Body)
	return err
}

// inFlight is how many cases every system has under way when its rate is measured.
const inFlight = 64

func measureCPU(ctx context.Context, r *rig) error {
	flags := []string{"--concurrency", strconv.Itoa(inFlight)}
	if r.profile != "" {
		flags = append(flags, "--cpu-profile", r.profile)
	}
	gavel, err := r.startGavel(ctx, "debate", flags...)
	if err != nil {
		return err
	}
	calls := r.model.calls.Load()
	r.own, err = gavel.decide(ctx, r.cases(3000), inFlight)
	written, unread := gavel.stored(ctx, func(name string) bool { return strings.HasPrefix(name, "GAVEL_") })
	switch gavel.close(); {
	case err != nil:
		return err
	case unread != nil:
		return unread
	case r.model.calls.Load()-calls != int64(debateCalls*r.own.cases) || math.Round(float64(written.LastSeq)/float64(r.own.cases+1)) != hops:
		return fmt.Errorf("%d cases took %d calls and %d writes, so the floor no longer matches", r.own.cases, r.model.calls.Load()-calls, written.LastSeq)
	}

	floor, err := r.newSystem()
	if err == nil {
		err = floor.launch(ctx, "/proc/self/exe", "-serve-floor", r.model.URL, floor.data, floor.address)
	}
	if err != nil {
		return err
	}
	defer floor.close()
	least, err := floor.decide(ctx, r.own.cases, inFlight)
	if err == nil {
		r.row("The floor", "%.1f CPU-ms a decision, %.0f a second", least.cpuMS(), least.perSecond())
		r.row("Gavel", "%.1f CPU-ms a decision, %.0f a second: %.2f times the floor's CPU", r.own.cpuMS(), r.own.perSecond(), r.own.cpuMS()/least.cpuMS())
	}
	return err
}
