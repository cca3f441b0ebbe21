package batch

import (
	"testing"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
)

func TestPatience(t *testing.T) {
	const second = time.Second
	now := time.Now()
	for name, tc := range map[string]struct {
		outage model.Error
		lasted time.Duration
		// answered is how long ago some call was answered, if one ever was.
		answered time.Duration
		ends     bool
	}{
		"a short outage":                  {lasted: 19 * second},
		"a long outage":                   {lasted: 21 * second, ends: true},
		"a long one amid other answers":   {lasted: time.Hour, answered: 19 * second},
		"a long one after the last":       {lasted: time.Hour, answered: 21 * second, ends: true},
		"a refused key":                   {outage: model.Error{Permanent: true}, answered: second, ends: true},
		"a throttle of a few minutes":     {outage: model.Error{Throttled: true, Wait: time.Minute}, lasted: 3 * time.Minute},
		"a throttle that will outlast it": {outage: model.Error{Throttled: true, Wait: 3 * time.Minute}, lasted: 3 * time.Minute, ends: true},
	} {
		t.Run(name, func(t *testing.T) {
			p := Patience{Limit: 20 * second}
			if tc.answered > 0 {
				if err := p.Note(ledger.Usage{Calls: 1}, nil, now.Add(-tc.answered)); err != nil {
					t.Fatal(err)
				}
			}
			tc.outage.Since = now.Add(-tc.lasted)
			if err := p.Note(ledger.Usage{Calls: 3, Unanswered: 3}, &tc.outage, now); (err != nil) != tc.ends {
				t.Errorf("got %v, want the run to end: %v", err, tc.ends)
			}
		})
	}
}
