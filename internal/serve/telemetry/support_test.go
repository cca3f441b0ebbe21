package telemetry_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/internal/serve/telemetry"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
)

// TestMain keeps a developer's own collector out of the tests.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			_ = os.Unsetenv(name) // The name is valid.
		}
	}
	m.Run()
}

// private marks every part of a case that telemetry must not hold.
const private = "zanzibar"

func privateCase(id string) ledger.Case {
	c := testbed.Kettle(private + "-" + id)
	c.Facts["note"], c.Tags = private, []string{private}
	c.Evidence[0].Text += " " + private
	return c
}

func keyOf(c ledger.Case) string {
	return ledger.Ref{Namespace: ledger.Live, Playbook: "kettle", ID: c.ID}.Key()
}

func start(t *testing.T, b *bus.Bus) *telemetry.Telemetry {
	t.Helper()
	tel, err := telemetry.New(t.Context(), b, zerolog.Nop())
	if err != nil {
		t.Fatal(err)
	}
	return tel
}

// process is a worker with telemetry of its own.
type process struct {
	*telemetry.Telemetry
	worker *testbed.Worker
}

func startProcess(t *testing.T, bed *testbed.Bed, roles ...ledger.Role) *process {
	t.Helper()
	p := &process{Telemetry: start(t, bed.Connect())}
	p.worker = bed.StartWorker(func(opts *worker.Options) {
		opts.Roles = roles
		opts.Runner.Default.Price = model.Price{Input: 1, Output: 4}
		opts.Observe, opts.Drain = p.Observe, time.Minute
	})
	return p
}

func (p *process) stop(t *testing.T) {
	t.Helper()
	p.worker.Stop()
	if err := p.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func exposition(t *testing.T, tel *telemetry.Telemetry) string {
	t.Helper()
	response := httptest.NewRecorder()
	tel.Handler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if response.Code != http.StatusOK {
		t.Fatalf("/metrics answered %d: %s", response.Code, response.Body)
	}
	return response.Body.String()
}
