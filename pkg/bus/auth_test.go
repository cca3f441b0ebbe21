package bus_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

func writeFile(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

func keyPair(t *testing.T, create func() (nkeys.KeyPair, error)) (pair nkeys.KeyPair, public string) {
	pair = must(create())(t)
	return pair, must(pair.PublicKey())(t)
}

func tokenAuth(*testing.T) (bus.Auth, func(*server.Options)) {
	return bus.Auth{Token: "s3cret"}, func(opts *server.Options) { opts.Authorization = "s3cret" }
}

func nkeyAuth(t *testing.T) (bus.Auth, func(*server.Options)) {
	user, public := keyPair(t, nkeys.CreateUser)
	return bus.Auth{NKey: writeFile(t, must(user.Seed())(t))}, func(opts *server.Options) { opts.Nkeys = []*server.NkeyUser{{Nkey: public}} }
}

func credsAuth(t *testing.T) (bus.Auth, func(*server.Options)) {
	operator, operatorID := keyPair(t, nkeys.CreateOperator)
	account, accountID := keyPair(t, nkeys.CreateAccount)
	_, systemID := keyPair(t, nkeys.CreateAccount)
	user, userID := keyPair(t, nkeys.CreateUser)

	claims := jwt.NewAccountClaims(accountID)
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, DiskStorage: -1, Streams: -1, Consumer: -1}
	resolver := &server.MemAccResolver{}
	check(t, resolver.Store(accountID, must(claims.Encode(operator))(t)))
	check(t, resolver.Store(systemID, must(jwt.NewAccountClaims(systemID).Encode(operator))(t)))
	creds := must(jwt.FormatUserConfig(must(jwt.NewUserClaims(userID).Encode(account))(t), must(user.Seed())(t)))(t)
	return bus.Auth{Creds: writeFile(t, creds)}, func(opts *server.Options) {
		opts.TrustedKeys, opts.AccountResolver, opts.SystemAccount = []string{operatorID}, resolver, systemID
	}
}

// tlsAuth uses one self-signed certificate as the authority, the server's and the client's.
func tlsAuth(t *testing.T) (bus.Auth, func(*server.Options)) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	check(t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true,
	}
	cert := writeFile(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, public, private))(t)}))
	key := writeFile(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))(t)}))
	return bus.Auth{CA: cert, Cert: cert, Key: key}, func(opts *server.Options) {
		opts.TLSConfig = must(server.GenTLSConfig(&server.TLSConfigOpts{CertFile: cert, KeyFile: key, CaFile: cert, Verify: true}))(t)
		opts.TLSTimeout = 30
	}
}

func TestEachKindOfCredentialConnects(t *testing.T) {
	t.Parallel()
	for name, kind := range map[string]func(*testing.T) (bus.Auth, func(*server.Options)){
		"token": tokenAuth, "nkey": nkeyAuth, "creds": credsAuth, "tls": tlsAuth,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			auth, require := kind(t)
			s, _ := outside(t, require)
			s.refusesAtOnce(bus.Options{Auth: bus.Auth{CA: auth.CA}}, "cannot connect to NATS")
			s.bus = s.connect(bus.Options{Auth: auth})
			check(t, s.load(testbed.Playbook).bus.Open(s.ctx, key("a"), step("a", 0, ledger.Gate)))
			equal(t, "the case", s.head("a").ID, "a")
		})
	}
}

func TestConnectionErrorsHoldNoPassword(t *testing.T) {
	t.Parallel()
	s, srv := outside(t, func(opts *server.Options) { opts.Username, opts.Password = "gavel", "right" })
	address := srv.Addr().String()
	must(bus.Connect(s.ctx, "nats://gavel:right@"+address, bus.Options{Create: true}))(t).Close()
	for _, password := range []string{"s3cret", "s3cret%zz", "s3cret/x", "s3cret#x", "s3cret?x"} {
		_, err := bus.Connect(s.ctx, "nats://gavel:"+password+"@"+address, bus.Options{})
		if err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("with the password %s the error is: %v", password, err)
		}
	}
}
