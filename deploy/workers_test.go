package deploy_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/internal/dev/natsrelease"
	"github.com/gavel/gavel/internal/dev/postgres"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

// afterDrain covers what a process does once --drain has passed: last commits, the outbox and traces.
const afterDrain = 10 * time.Second

func TestManifestsRunAClusterThatDecides(t *testing.T) {
	binary := testbed.Binary(t)
	t.Run("Compose", func(t *testing.T) {
		demo, _, _ := bytes.Cut(must(os.ReadFile("../examples/refunds/cases.jsonl"))(t), []byte("\n"))
		// The debate takes every role, and no download.
		dir := t.TempDir()
		must(0, os.CopyFS(dir, os.DirFS("../examples/refunds")))(t)
		must(0, os.Rename(filepath.Join(dir, "debate.yaml"), filepath.Join(dir, "playbook.yaml")))(t)
		startCluster(t, compose).run(t, binary, dir, demo)
	})
	t.Run("Kubernetes", func(t *testing.T) {
		question := `{"id": "k-1", "question": "Replace the kettle?", "outcomes": ["deny", "replace"],
			"evidence": [{"id": "inspection", "text": "The heating element has failed."}]}`
		startCluster(t, kubernetes).run(t, binary, mountConfigMap(t, "kubernetes/base/playbook.yaml"), []byte(question))
	})
}

// mountConfigMap lays a file out as the kubelet does, behind two symbolic links.
func mountConfigMap(t *testing.T, path string) string {
	dir, name := t.TempDir(), filepath.Base(path)
	must(0, os.Mkdir(filepath.Join(dir, "..1"), 0o700))(t)
	must(0, os.WriteFile(filepath.Join(dir, "..1", name), must(os.ReadFile(path))(t), 0o600))(t)
	must(0, os.Symlink("..1", filepath.Join(dir, "..data")))(t)
	must(0, os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)))(t)
	return dir
}

// run starts all the workers at once on an empty cluster, as a first deployment does.
func (c *cluster) run(t *testing.T, binary, playbookDir string, submission []byte) {
	database := postgres.ForTest(t, c.settings["POSTGRES_PASSWORD"], "")
	c.hosts = append(c.hosts, "@postgres:5432/gavel", "@"+database.Address+"/postgres")
	ports := freePorts(t, len(c.workers)+1)
	apiAddress := fmt.Sprint("127.0.0.1:", ports[len(c.workers)])
	var processes []*exec.Cmd
	for i, worker := range c.workers {
		processes = append(processes, c.start(t, binary, worker, playbookDir, apiAddress, ports[i]))
	}
	for i, worker := range c.workers {
		c.awaitPaths(t, fmt.Sprint("127.0.0.1:", ports[i]), append(worker.probes, "/readyz", "/metrics"))
	}
	for i, node := range c.nats {
		if c.awaitPaths(t, c.nodes[i].MonitorAddr().String(), node.probes); node.image != "nats:"+natsrelease.Version+"-alpine" {
			t.Errorf("the image is %s, and the chaos run has NATS %s", node.image, natsrelease.Version)
		}
	}
	c.createSubscriber(t, must(jetstream.New(c.connect(t, "gavel", 0)))(t))
	var submitted ledger.Case
	must(0, json.Unmarshal(submission, &submitted))(t)
	c.expectVerdict(t, 1, submitted)
	c.until(t, "the case has left the log for the database", func() bool {
		log := must(must(jetstream.New(c.connect(t, "gavel", 0)))(t).Stream(c.ctx, "GAVEL_LOG_0"))(t)
		return log.CachedInfo().State.Msgs == 0
	})
	c.expectListed(t, apiAddress, submitted.ID)

	for _, process := range processes {
		must(0, process.Process.Signal(syscall.SIGTERM))(t)
	}
	for _, process := range processes {
		must(0, process.Wait())(t)
		if written := must(os.ReadDir(process.Dir))(t); len(written) > 0 {
			t.Errorf("a worker wrote %v, and its file system is read-only", written)
		}
	}
}

func (c *cluster) start(t *testing.T, binary string, worker container, playbookDir, apiAddress string, port int) *exec.Cmd {
	args := slices.Clone(worker.args)
	for i, arg := range args {
		switch flag, value, _ := strings.Cut(arg, "="); flag {
		case "--playbook":
			args[i] = strings.Replace(arg, "=/playbook/", "="+playbookDir+"/", 1)
		case "--listen":
			args[i] = strings.Replace(arg, "0.0.0.0:7420", apiAddress, 1)
		case "--metrics-listen":
			if worker.probePort != 0 && value != fmt.Sprint("0.0.0.0:", worker.probePort) {
				t.Errorf("probes of port %d cannot reach %s", worker.probePort, value)
			}
			args[i] = fmt.Sprint(flag, "=127.0.0.1:", port)
		case "--drain":
			if must(time.ParseDuration(value))(t)+afterDrain > worker.grace {
				t.Errorf("a grace period of %s would cut short a drain of %s", worker.grace, value)
			}
		}
	}
	cmd := exec.CommandContext(c.ctx, binary, args...) //nolint:gosec // our own manifest
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir, "TMPDIR=" + cmd.Dir, "GAVEL_ARCHIVE_AFTER=1ms"}
	for name, value := range worker.env {
		cmd.Env = append(cmd.Env, name+"="+c.localize(t, value))
	}
	var logs strings.Builder
	cmd.Stderr = &logs
	must(0, cmd.Start())(t)
	t.Cleanup(func() {
		_, _ = cmd.Process.Kill(), cmd.Wait() // It has ended, unless the test failed.
		if strings.Contains(logs.String(), c.settings["NATS_GAVEL_PASSWORD"]) || strings.Contains(logs.String(), c.settings["POSTGRES_PASSWORD"]) {
			t.Error("a worker logged its password")
		}
		if t.Failed() {
			t.Log(logs.String())
		}
	})
	return cmd
}

// expectListed asks the API for the decided cases, without a token and then with the admin's.
func (c *cluster) expectListed(t *testing.T, address, id string) {
	t.Helper()
	for secret, want := range map[string]string{"": "send a valid token", strings.Split(c.settings["GAVEL_TOKENS"], ":")[2]: `"id":"` + id + `"`} {
		request := must(http.NewRequestWithContext(c.ctx, http.MethodGet, "http://"+address+"/v1/cases?status=decided", nil))(t)
		request.Header.Set("Authorization", "Bearer "+secret)
		response := must(http.DefaultClient.Do(request))(t) //nolint:bodyclose // below
		body := must(io.ReadAll(response.Body))(t)
		if must(0, response.Body.Close())(t); !strings.Contains(string(body), want) {
			t.Errorf("the API answered %s, want %s", body, want)
		}
	}
}

func (c *cluster) awaitPaths(t *testing.T, address string, paths []string) {
	t.Helper()
	for _, path := range paths {
		c.until(t, path+" answers", func() bool {
			response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(c.ctx, http.MethodGet, "http://"+address+path, nil))(t))
			if err != nil {
				return false
			}
			_, _ = io.Copy(io.Discard, response.Body) // Only the status counts.
			return response.Body.Close() == nil && response.StatusCode == http.StatusOK
		})
	}
}

func TestEveryRoleHasADeploymentAndModelRolesScale(t *testing.T) {
	var want, got []string
	for _, role := range ledger.Roles() {
		want = append(want, fmt.Sprintf("gavel-%s runs %[1]s", role))
		if role.CallsModel() {
			want = append(want, fmt.Sprintf(`gavel-%s scales on queue:gavel_backlog:max{queue="%[1]s"}`, role))
		}
	}
	for _, o := range documents[object](t, "kubernetes/base/roles.yaml") {
		got = append(got, o.Metadata.Name+" runs "+o.Spec.Template.Metadata.Labels[roleLabel])
	}
	for _, o := range documents[object](t, "kubernetes/keda/scaled-objects.yaml") {
		got = append(got, o.Spec.Target.Name+" scales on "+o.Spec.Triggers[0].Metadata.Query)
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got\n%q, want\n%q", got, want)
	}
}
