//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/ledger"
)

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
