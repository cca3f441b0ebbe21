package console

import (
	"strings"
	"testing"
)

func TestQuotesAreMarkedAsTheyWereVerified(t *testing.T) {
	for _, c := range []struct {
		text   string
		quotes []string
		want   string
	}{
		{"Within  30\nDAYS of it", []string{"within 30 days"}, "[Within  30\nDAYS] of it"},
		{"130 or 30", []string{"30"}, "130 or [30]"},
		{"实付３９９元，已发货", []string{"399元"}, "实付[３９９元]，已发货"},
		{"the “cafe\u0301” shut", []string{`"café"`}, "the [“cafe\u0301”] shut"},
		{"one two three four", []string{"one two…", "two three"}, "[one ][two][ three] four"},
		{"It failed—on day 20.", []string{"failed - on day 20"}, "It [failed—on day 20]."},
		{"A **dent** on [the base](https://x.example/a) of it", []string{"dent on the base of"}, "A **[dent** on [the base](https://x.example/a) of] it"},
		{"The <b>ﬁlter</b> &amp; lid broke", []string{"filter & lid"}, "The <b>[ﬁlter</b> &amp; lid] broke"},
		{"15 kg, not 1.5 kg", []string{"1.5 kg"}, "15 kg, not [1.5 kg]"},
		{"nothing here", []string{"absent"}, "nothing here"},
	} {
		var spans []span
		for _, quote := range c.quotes {
			spans = append(spans, fold(c.text).place(quote))
		}
		var got strings.Builder
		for _, r := range runsOf(c.text, spans) {
			if len(r.Within) > 0 {
				r.Text = "[" + r.Text + "]"
			}
			got.WriteString(r.Text)
		}
		if got.String() != c.want {
			t.Errorf("got %q, want %q", got.String(), c.want)
		}
	}
}
