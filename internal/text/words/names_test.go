package words_test

import (
	"testing"

	"github.com/gavel/gavel/internal/text/words"
)

func TestSameName(t *testing.T) {
	for _, spelling := range []string{"alreadyRefunded", "Already Refunded", " already-refunded ", "ALREADY_REFUNDED", "ａｌｒｅａｄｙ\u00a0refunded"} {
		if !words.SameName("already_refunded", spelling) {
			t.Errorf("%q is not taken for already_refunded", spelling)
		}
	}
	for a, b := range map[string]string{"A-": "A", "1-12": "11-2", "buyer.name": "buyer_name", "already_refundd": "already_refunded", "-5": "5"} {
		if words.SameName(a, b) {
			t.Errorf("%q is taken for %q", a, b)
		}
	}
}
