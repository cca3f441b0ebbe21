package tools

import "testing"

func TestShortCredentialsAreBlankedAsWords(t *testing.T) {
	env := environment{"SHOP_KEY": "k3y", "REGION": "eu", "SHOP_URL": "https://u:pw1@shop.example/?v=2&token=t0k", "HEADER": "Bearer a+b/c=d+e"} //nolint:gosec // Made up.
	got := env.blank("k3y k3y monk3ys eu pw1 t0k 2 a%2Bb%2Fc%3Dd%2Be", shortestSecretInResult)
	if want := "[secret] [secret] monk3ys eu [secret] [secret] 2 [secret]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
