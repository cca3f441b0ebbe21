package evidence

import (
	"slices"
	"testing"

	"github.com/gavel/gavel/pkg/ledger"
)

func TestMaskFindsAValueAndKeepsTheRest(t *testing.T) {
	for _, tc := range []struct{ field, value, text, want string }{
		{"phone", "+44 20 7946 0958", "Ring 020 7946 0958 or 7946.0958, not 7946 0959", "Ring 0[masked] or [masked], not 7946 0959"},
		{"phone", "(415) 555-0134", "415.555.0134, +1 415/555 0134", "[masked], +1 [masked]"},
		{"card", "4000 1234 5678 4242", "ending in 4242, ****4242, order 4242", "ending in [masked], ****[masked], order 4242"},
		{"name", "Mrs Anna Müller", "Mrs MULLER, a.mueller@x.example, Müller's", "Mrs [masked], a.[masked]@x.example, [masked]'s"},
		{"buyer", "Ada Okafor", "Okafor called", "[masked] called"},
		{"name", "Will Brown", "Mr Brown will send the brown box. Will you?", "Mr [masked] will send the brown box. Will you?"},
		{"name", "May", "May I return it in May? It may leak, said May on 4 May.", "May I return it in May? It may leak, said [masked] on 4 May."},
		{"name", "李娜", "李女士的行李", "[masked]女士的行李"},
		{"month", "May", "It may fail. May was wet.", "It may fail. May was wet."},
		{"smoker", "No", "No fault was found. Smoker: no", "No fault was found. Smoker: [masked]"},
		{"allergy", "none", "none of them work", "none of them work"},
		{"children", "2", "2 kettles", "2 kettles"},
		{"age", "12", "She is 12. Paid 12.50 on 2026-03-12", "She is [masked]. Paid 12.50 on 2026-03-12"},
		{"note", "The kettle was dropped", "The kettle leaks", "The kettle leaks"},
		{"born", "1990-03-04", "4 March 1990, March 4th, 1990 or 04.03.1990", "[masked], [masked] or [masked]"},
		{"pay", "52000", "52.000 or 52,000.00", "[masked] or [masked]"},
		{"address", "12 High Street, Leeds", "at 12 High Street, a high street", "at [masked], a high street"},
	} {
		if got := Mask(tc.text, ledger.Case{Facts: map[string]any{tc.field: tc.value}}, []string{tc.field}); got != tc.want {
			t.Errorf("%s: got %q; want %q", tc.value, got, tc.want)
		}
	}
}

func TestMaskHoldsUnderAnySpelling(t *testing.T) {
	c := parse(t, `{"id": "1", "facts": {"Customer Phone": "1", "customerPhone": "2", "customer": {"phone": "3"}, "fullName": "Ada Okafor", "card": "{\"PIN\": 77, \"kind\": \"debit\"}"},
		"evidence": [{"id": "ID Card", "text": "x"}, {"id": "ada_letter", "text": "a"}, {"id": "okafor_letter", "text": "b"}]}`)
	got := CaseSources(c, nil, []string{"customer_phone", "full_name", "card.pin", "evidence.id_card"})
	want := []Source{{ID: "fact:card.kind", Text: "debit"}, {ID: "evidence:masked_letter", Text: "a"}, {ID: "evidence:masked_letter-2", Text: "b"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
