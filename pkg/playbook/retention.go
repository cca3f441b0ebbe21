package playbook

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Retention says how long finished cases are kept.
type Retention struct {
	// After is as it was written, such as 730d.
	After string `json:"after,omitempty"`
}

// keptFor takes no m, which could be months as well as minutes, and no y, since years differ in length.
var keptFor = regexp.MustCompile(`^(\d{1,5}) ?(d|days?|h|hours?|s|seconds?)$`)

// Period is After as a duration. It is 0 where cases are kept for ever.
func (r Retention) Period() time.Duration {
	match := keptFor.FindStringSubmatch(strings.ToLower(r.After))
	if match == nil {
		return 0
	}
	count, _ := strconv.Atoi(match[1]) // It is a few digits.
	return time.Duration(count) * map[byte]time.Duration{'d': 24 * time.Hour, 'h': time.Hour, 's': time.Second}[match[2][0]]
}

func (s *source) checkRetention(p *Playbook) {
	if s.has("retention") && p.Retention.Period() == 0 {
		s.fail(keyPath{"retention", "after"}, "give how long a finished case is kept, in whole days from 1 to 99999, such as 730d; "+
			"hours (h) and seconds (s) are for trials")
	}
}
