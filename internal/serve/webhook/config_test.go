package webhook

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"time"
)

var (
	secret    = secretPrefix + base64.StdEncoding.EncodeToString([]byte("twenty-four bytes or more, for tests"))
	oldSecret = secretPrefix + base64.StdEncoding.EncodeToString([]byte("the key that is being replaced"))
)

func getenv(name string) string {
	return map[string]string{ //nolint:gosec // made up for tests
		"SECRET": secret, "BOTH": secret + " " + oldSecret + "\n", "SHORT": "whsec_aHVudGVyMjI=", "PLAIN": "hunter22!",
		"URL": "https://user:hunter22@127.0.0.1/hook", "BAD_URL": "https://user:hunter22 x@127.0.0.1/%",
	}[name]
}

func TestMistakesInTheFileAreNamedAndSecretsAreNot(t *testing.T) {
	const good = "{name: a, url_env: URL, secret_env: SECRET"
	for _, c := range []struct{ entries, want string }{
		{"", "from 1 to 100 receivers"},
		{strings.Repeat(good+"},", 101), "from 1 to 100 receivers"},
		{good + "}, " + good + "}", "receiver 2 (a): an earlier receiver has the same name"},
		{good + ",\n secret: hunter22}", `hooks.yaml:2: unknown field "secret"`},
		{good + ", events: [verdicts]}", "the types are"},
		{good + ", playbook: refunds.yaml}", "not its file"},
		{good + ", timeout: 5m}", "1s to 60s"},
		{good + ", timeout: 30}", "hooks.yaml"},
		{good + ", concurrency: -1}", "1 to 256"},
		{good + ", from: -1}", "hooks.yaml:1"},
		{good + ", url: 'http://127.0.0.1/hunter22'}", "either url or url_env"},
		{"{name: A.b, url_env: URL, secret_env: SECRET}", "name must be"},
		{"{name: a, url: 'file:///hunter22', secret_env: SECRET}", "https://HOST/PATH"},
		{"{name: a, url_env: BAD_URL, secret_env: SECRET}", "https://HOST/PATH"},
		{"{name: a, url_env: URL}", "secret_env must be the name"},
		{"{name: a, url_env: URL, secret_env: whsec_hunter22}", "not its value"},
		{"{name: a, url_env: URL, secret_env: UNSET}", "UNSET, which secret_env names, is not set"},
		{"{name: a, url_env: URL, secret_env: SHORT}", "24 to 64 random bytes"},
		{"{name: a, url_env: URL, secret_env: PLAIN}", "openssl rand"},
	} {
		_, err := Parse("hooks.yaml", "webhooks: ["+c.entries+"]", getenv)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter22") {
			t.Errorf("%.80s: got %v, want %q and no secret", c.entries, err, c.want)
		}
	}
}

func TestOnlyPlainHTTPBeyondLoopbackIsInTheClear(t *testing.T) {
	for address, want := range map[string]bool{
		"http://127.0.0.1:9/": false, "http://localhost/": false, "http://[::1]/": false, "https://shop.example/": false, "http://shop.example/": true,
	} {
		if got := parse(t, "{name: a, secret_env: SECRET, url: '"+address+"'}")[0].inTheClear(); got != want {
			t.Errorf("%s: got %v", address, got)
		}
	}
}

func TestRetryAfterIsReadAndBounded(t *testing.T) {
	now := time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "120": 2 * time.Minute, "99999999999999999999": time.Hour,
		now.Add(time.Minute).Format(http.TimeFormat): time.Minute, now.Add(-time.Minute).Format(http.TimeFormat): 0,
	} {
		if got := retryAfter(header, now); got != want {
			t.Errorf("%q: got %s, want %s", header, got, want)
		}
	}
}

func TestWaitsDoubleUpToAnHour(t *testing.T) {
	for failures, most := range map[int]time.Duration{1: 5 * time.Second, 2: 10 * time.Second, 5: 80 * time.Second, 11: time.Hour, 1 << 30: time.Hour} {
		if got := usualPace.wait(failures, usualPace.longestRetry); got > most || got < most*4/5 {
			t.Errorf("after %d failures: got %s, want just under %s", failures, got, most)
		}
	}
}
