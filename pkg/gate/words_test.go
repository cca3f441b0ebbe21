package gate

import "testing"

func TestAConditionIsPutInPlainWords(t *testing.T) {
	for condition, want := range map[string]string{
		`reason != 'not_delivered'`:                "reason is not “not_delivered”",
		`needs_funding`:                            "needs funding is true",
		`!facts["in stock"]`:                       "in stock is false",
		`amount > 1500000.5 && 'safety' in tags`:   "amount is over 1500000.5 and “safety” is among the tags",
		`!(amount > 500 || has(customer.phone))`:   "amount is at most 500 and customer phone is not given",
		`a && b && (c || !(d in ['x', 'y']))`:      "a is true and b is true and (c is true or d is not among “x”, “y”)",
		`days(purchase_date, today) >= 30`:         "the number of days from purchase date to today is at least 30",
		`bought < '2026-01-01'`:                    "bought is before “2026-01-01”",
		`(price - paid) * 2 < -1`:                  "(price minus paid) times 2 is under -1",
		`!sku.startsWith('%s')`:                    "sku does not start with “%s”",
		`items.exists(i, i > 9) && unused`:         unworded + " and unused is true",
		`sku.matches('^A') || (a ? b : c)`:         unworded,
		`has(a, b) || days(a) > 1 || size([]) > 0`: unworded,
		`reason is “fault”`:                        "reason is “fault”",
	} {
		if got := Words(condition); got != want {
			t.Errorf("%s\n got %s\nwant %s", condition, got, want)
		}
	}
}
