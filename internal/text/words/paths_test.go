package words

import "testing"

func TestNearMiss(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"already_refundd", "already_refunded"}: true, {"AllreadyRefundd", "already_refunded"}: true, {"amuont", "amount"}: true,
		{"alreadyRefunded", "already_refunded"}: false, {"address2", "address1"}: false, {"rate", "date"}: false, {"min_amount", "max_amount"}: false,
	} {
		if NearMiss(pair[0], pair[1]) != want {
			t.Errorf("%q: want %v", pair, want)
		}
	}
}

func TestUnder(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"Buyer.name", "buyer"}: true, {"Buyer Name", "buyer.name"}: true, {"buyer.name.first", "buyerName"}: true,
		{"buyers", "buyer"}: false, {"buyer", "buyer.name"}: false,
	} {
		if Under(pair[0], pair[1]) != want {
			t.Errorf("%q: want %v", pair, want)
		}
	}
}
