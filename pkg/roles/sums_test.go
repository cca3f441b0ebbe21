package roles

import "testing"

func TestCorrectSumIsDerivedAndAWrongOneIsNot(t *testing.T) {
	for _, tc := range []struct{ figure, text, want string }{
		{"39.9", "39.90 is owed: 59.90 less 20", ""},
		{"49.9", "49.90 is owed: 59.90 less 20", "49.9"},
		{"179.7", "3 at 59.90 come to 179.70", ""},
		{"8.99", "15% of 59.90 is 8.99", ""},
		{"20", "20 days from 2026-02-20 to 2026-03-12", ""},
		{"22", "22 days from 2026-02-20 to 2026-03-12", "22"},
	} {
		if got := underived([]string{tc.figure}, tc.text); got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.text, got, tc.want)
		}
	}
}
