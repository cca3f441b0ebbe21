//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/ledger"
)

func isLog(stream string) bool { return strings.HasPrefix(stream, "GAVEL_LOG_") }

// measureGrowth decides and archives cases in one store, and compares it when it is small and when it is ten times as large.
func measureGrowth(ctx context.Context, r *rig) error {
	flags := []string{"--concurrency", strconv.Itoa(inFlight), "--archive-after", "1s", "--streams", "4"}
	s, err := r.startGavel(ctx, "debate", flags...)
	if err != nil {
		return err
	}
	defer s.close()
	var rates []float64
	for _, size := range []int{r.cases(20000), r.cases(200000)} {
		sample := r.cases(3000)
		log.Printf("Filling the store to %d cases.", size)
		if missing := size - sample - s.submitted; r.copies {
			err = s.copyCases(ctx, missing)
		} else {
			_, err = s.settle(ctx, missing)
		}
		if err != nil {
			return err
		}
		log.Print("Measuring.")
		got, err := s.settle(ctx, sample)
		if err != nil {
			return err
		}
		show, err := r.timeShow(ctx, s)
		if err != nil {
			return err
		}
		peak := s.peakMB()
		s.stop(syscall.SIGKILL)
		killed := time.Now()
		if err := r.serve(ctx, s, "debate", flags...); err != nil {
			return err
		}
		rates = append(rates, got.perSecond())
		r.row(fmt.Sprintf("%d stored cases", size), "%.0f decided and archived a second (%.0f%% of the first), at %.1f CPU-ms; %d MB; `show` in %d ms; a verdict %.1f s after `kill -9`",
			got.perSecond(), 100*got.perSecond()/rates[0], got.cpuMS(), peak, show.Milliseconds(), time.Since(killed).Seconds())
	}
	if _, err := s.settle(ctx, 0); err != nil {
		return err
	}
	all, err := s.stored(ctx, func(string) bool { return true })
	files, unread := sizeOf(s.data)
	each := 1000 * float64(s.submitted)
	r.row("Stored for an archived debate", "%.1f KB with its events; %.1f KB of files", float64(all.Bytes)/each, float64(files)/each)
	return errors.Join(err, unread)
}

func sizeOf(dir string) (bytes int64, err error) {
	err = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			bytes += info.Size()
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil // The server has compacted it away.
		}
		return err
	})
	return bytes, err
}

// settle decides cases, and counts the time until every case is down to its record 0 and its archive.
func (s *system) settle(ctx context.Context, count int) (rate, error) {
	began, cpu := time.Now(), s.cpu()
	got, err := s.decide(ctx, count, inFlight)
	left := 1
	for fewest := -1; err == nil && left > 0; fewest = left {
		err = until(ctx, func() error {
			held, err := s.stored(ctx, isLog)
			if left = int(held.Msgs) - 2*s.submitted; left == fewest { //nolint:gosec // a count of messages
				return errors.New("archiving has stopped")
			}
			return err
		})
		time.Sleep(50 * time.Millisecond)
	}
	if err == nil && left < 0 {
		err = fmt.Errorf("the log is %d messages short", -left)
	}
	got.took, got.cpu = time.Since(began), s.cpu()-cpu
	return got, err
}

// timeShow is the median time of the whole command, over cases of every age.
func (r *rig) timeShow(ctx context.Context, s *system) (time.Duration, error) {
	times := make([]time.Duration, 21)
	for i := range times {
		began, id := time.Now(), fmt.Sprint("c-", 1+i*(s.submitted-1)/len(times))
		show := prepare(ctx, r.gavel, "show", id, "--data", s.data)
		if err := show.Run(); err != nil {
			return 0, fmt.Errorf("%w: %s", err, &show.stderr)
		}
		times[i] = time.Since(began)
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

// copiesInFlight bounds the writes that wait for the broker.
const copiesInFlight = 512

// placeOf gives the partition and key of a case's subjects.
func placeOf(n int) (partition, key string) {
	key = ledger.Ref{Namespace: ledger.Live, Playbook: "speed", ID: fmt.Sprint("c-", n)}.Key()
	first, _ := strconv.ParseUint(key[:2], 16, 8) // Keys are hexadecimal.
	return fmt.Sprint(first % 64), key
}

// remains returns what is stored of an archived case: its record 0, its archive and its events.
func (s *system) remains(ctx context.Context, n int) (stored []*jetstream.RawStreamMsg, err error) {
	partition, key := placeOf(n)
	for _, filter := range []string{"gavel.log." + partition + "." + key + ".>", "gavel.events.*.*." + key + ".*"} {
		name, err := s.js.StreamNameBySubject(ctx, filter)
		if err != nil {
			return nil, err
		}
		stream, err := s.js.Stream(ctx, name)
		for seq := uint64(1); err == nil; {
			var msg *jetstream.RawStreamMsg
			if msg, err = stream.GetMsg(ctx, seq, jetstream.WithGetMsgSubject(filter)); err == nil {
				stored, seq = append(stored, msg), msg.Sequence+1
			}
		}
		if !errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil, err
		}
	}
	return stored, nil
}

// copyCases stores the first case again under the next ids, at a tenth of the cost of deciding them.
func (s *system) copyCases(ctx context.Context, count int) error {
	if _, err := s.settle(ctx, 0); err != nil {
		return err
	}
	original, err := s.remains(ctx, 1)
	if err != nil {
		return err
	}
	fromPartition, fromKey := placeOf(1)
	acks := make(chan jetstream.PubAckFuture, copiesInFlight)
	for range count {
		s.submitted++
		partition, key := placeOf(s.submitted)
		// A copy queues no task, and its verdict is not one that the rig waits for.
		move := strings.NewReplacer(fromPartition+"."+fromKey, partition+"."+key, fromKey, key, ".gate.", ".wait.", ".speed.", ".copy.")
		for _, msg := range original {
			header := nats.Header{}
			for name, values := range msg.Header {
				header[strings.Replace(name, "Nats-Expected", "Was-Expected", 1)] = values
			}
			if len(acks) == copiesInFlight {
				if err := acknowledged(ctx, <-acks); err != nil {
					return err
				}
			}
			ack, err := s.js.PublishMsgAsync(&nats.Msg{Subject: move.Replace(msg.Subject), Header: header, Data: msg.Data})
			if err != nil {
				return err
			}
			acks <- ack
		}
	}
	for len(acks) > 0 && err == nil {
		err = acknowledged(ctx, <-acks)
	}
	return err
}
