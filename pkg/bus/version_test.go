package bus_test

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/bus"
)

func TestAServerWithoutCompareAndSetIsRefused(t *testing.T) {
	t.Parallel()
	// The mock has no JetStream, which is the next thing to be checked.
	for version, want := range map[string]string{"2.9.25": "2.11 or later", "2.10.29": "2.11 or later", "2.11.0": "without JetStream", "3.0.0-RC.1": "without JetStream"} {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		go greetAs(listener, version)
		if _, err := bus.Connect(t.Context(), "nats://"+listener.Addr().String(), bus.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", version, err, want)
		}
		_ = listener.Close()
	}
}

func greetAs(listener net.Listener, version string) {
	conn, err := listener.Accept()
	if err != nil {
		return
	}
	defer func() { _ = conn.Close() }()
	_, _ = fmt.Fprintf(conn, "INFO {\"version\":%q,\"max_payload\":1048576}\r\n", version)
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		if lines.Text() == "PING" {
			_, _ = fmt.Fprint(conn, "PONG\r\n")
		}
	}
}
