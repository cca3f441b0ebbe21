package worker

import (
	"context"
	"time"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
)

// span is how long some usage occupies a model, by the tighter of its two rates. One clock
// serves both: with two, the calls that one held back would pass the other in a burst.
func span(cfg model.Config, usage ledger.Usage) time.Duration {
	at := func(perMinute, amount int) time.Duration {
		if perMinute == 0 {
			return 0
		}
		// A server can report any count, and no one call may stop a model for longer than this.
		const mostMinutes = 60
		return time.Duration(min(float64(amount)/float64(perMinute), mostMinutes) * float64(time.Minute))
	}
	return max(at(cfg.RequestsPerMinute, usage.Calls), at(cfg.TokensPerMinute, usage.InputTokens+usage.OutputTokens))
}

// awaitSlot waits for the call's place under the model's rates.
func (j *job) awaitSlot(ctx context.Context, cfg model.Config, slot time.Duration) error {
	wait, err := j.pace(ctx, cfg, slot)
	if err != nil || wait == 0 {
		return err
	}
	return bus.Sleep(ctx, wait)
}

// pace spreads use evenly, with no bursts. The meter holds the time from which
// the model is free, and each caller moves that on by its own slot, or back by a refund.
func (j *job) pace(ctx context.Context, cfg model.Config, slot time.Duration) (wait time.Duration, err error) {
	if slot == 0 {
		return 0, nil
	}
	err = j.bus.UpdateMeter(ctx, "v1 pace "+cfg.Endpoint()+" "+cfg.Model, func(stored []byte) ([]byte, error) {
		var free time.Time
		if stored != nil {
			if err := free.UnmarshalText(stored); err != nil {
				return nil, err
			}
		}
		now := j.bus.Now()
		wait = max(0, free.Sub(now))
		return now.Add(wait + slot).UTC().MarshalText()
	})
	return wait, err
}
