package cli

import (
	"io"
	"net/http"
	"testing"
)

func TestServeReloadsItsTokens(t *testing.T) {
	d := newDesk(t)
	const secret = "0123456789abcdef01234567"
	tokens := d.write("tokens", "shop:viewer:"+secret)
	server := d.start(d.working("serve", "--tokens-file", tokens, "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0")...)
	base := server.says(`listening listen=(\S+)`)
	server.natsURL()
	follow := func(status int) io.Reader {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, base+"/v1/events", nil))
		request.Header.Set("Authorization", "Bearer "+secret)
		response := must(http.DefaultClient.Do(request)) //nolint:bodyclose // with the test's context
		same(t, "status", response.StatusCode, status)
		return response.Body
	}
	d.write("tokens", "shop:"+secret)
	server.says(`(last good content stays)`)
	stream := follow(200)
	d.write("tokens", "# nobody")
	must(io.ReadAll(stream))
	follow(401)
	same(t, "without a token", get(t, base+"/v1/cases")[:3], 401)
}

func TestServeRefusesHalfASignIn(t *testing.T) {
	d := newDesk(t)
	serve := func(args ...string) output {
		return d.gavel(append(d.working("serve", "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0"), args...)...).exits(2).omits("listening")
	}
	signIn := func(groups string, args ...string) output {
		return serve(append([]string{"--oidc-issuer", d.url, "--oidc-client-id", "gavel", "--oidc-groups-file", d.write("groups", groups)}, args...)...)
	}
	serve("--oidc-issuer", d.url).says("needs all of")
	serve("--tokens-file", d.write("tokens", "# nobody")).says("there is no token")
	signIn("group desk: reviewer", "--oidc-issuer", "login").says("https://")
	signIn("group desk: reviewer", "--oidc-identity-claim", "name").says("it is no identity")
	signIn("group desk: reviewer", "--tokens-file", d.write("tokens", "ana:reviewer:0123456789abcdef01234567")).says("person IDENTITY: ana")
	signIn("\ngroup desk: boss").says("groups: line 2")
	signIn("person 42: ana").says("has no group")
}
