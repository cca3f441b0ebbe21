package deploy_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
)

// container is a process as Compose or Kubernetes would start it.
type container struct {
	image string
	args  []string
	env   map[string]string
	grace time.Duration
	// probes are the paths that must answer, on probePort.
	probes    []string
	probePort int
}

// platform is what one set of files deploys.
type platform struct{ nats, workers []container }

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func documents[T any](t *testing.T, path string) (all []T) {
	t.Helper()
	// The decoder takes a key that overrides a merged one for a duplicate.
	decoder := yaml.NewDecoder(strings.NewReader(string(must(os.ReadFile(path))(t))), yaml.AllowDuplicateMapKey())
	for {
		var document T
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		all = append(all, document)
	}
}

// newSettings returns the .env file that the manual has an operator write.
func newSettings(t *testing.T, modelURL string) map[string]string {
	settings := map[string]string{"GAVEL_MODEL_URL": modelURL, "GAVEL_MODEL": "sim"}
	for _, line := range strings.Fields(string(must(exec.Command("sh", "new-secrets.sh").Output())(t))) {
		name, value, _ := strings.Cut(line, "=")
		settings[name] = value
	}
	return settings
}

func compose(t *testing.T, settings map[string]string) (p platform) {
	type file struct {
		Services map[string]struct {
			Image       string
			Command     []string
			Environment map[string]string
			Grace       time.Duration `yaml:"stop_grace_period"`
			Deploy      struct{ Replicas int }
		}
	}
	for name, service := range documents[file](t, "compose.yaml")[0].Services {
		c := container{image: service.Image, args: service.Command, env: map[string]string{}, grace: service.Grace}
		for variable, value := range service.Environment {
			c.env[variable] = os.Expand(value, func(reference string) string { return settings[strings.Split(reference, ":")[0]] })
		}
		if strings.HasPrefix(name, "nats-") {
			p.nats = append(p.nats, c)
		}
		for range service.Deploy.Replicas {
			p.workers = append(p.workers, c)
		}
	}
	return p
}

type probe struct {
	HTTPGet struct{ Path, Port string } `yaml:"httpGet"`
}

type variable struct {
	Name, Value string
	ValueFrom   struct {
		Field struct {
			Path string `yaml:"fieldPath"`
		} `yaml:"fieldRef"`
		Secret struct{ Key string } `yaml:"secretKeyRef"`
	} `yaml:"valueFrom"`
}

// object has the fields of Kubernetes objects that the tests act on.
type object struct {
	Kind     string
	Metadata struct{ Name string }
	Spec     struct {
		Replicas int
		Template struct {
			Metadata struct{ Labels map[string]string }
			Spec     struct {
				Grace      int `yaml:"terminationGracePeriodSeconds"`
				Containers []struct {
					Image string
					Args  []string
					Env   []variable
					Ports []struct {
						Name string
						Port int `yaml:"containerPort"`
					}
					Startup   probe `yaml:"startupProbe"`
					Readiness probe `yaml:"readinessProbe"`
					Liveness  probe `yaml:"livenessProbe"`
				}
			}
		}
		Target   struct{ Name string } `yaml:"scaleTargetRef"`
		Triggers []struct{ Metadata struct{ Query string } }
	}
}

const roleLabel = "app.kubernetes.io/component"

var reference = regexp.MustCompile(`\$\((\w+)\)`)

// pod resolves variables as the kubelet does: in order, each seeing only those before it.
func (o object) pod(t *testing.T, secret, fields map[string]string, more ...variable) container {
	spec := o.Spec.Template.Spec.Containers[0]
	c := container{image: spec.Image, args: spec.Args, env: map[string]string{}, grace: time.Duration(o.Spec.Template.Spec.Grace) * time.Second}
	for _, v := range append(more, spec.Env...) {
		value := reference.ReplaceAllStringFunc(v.Value, func(name string) string { return c.env[name[2:len(name)-1]] })
		c.env[v.Name] = value + secret[v.ValueFrom.Secret.Key] + fields[v.ValueFrom.Field.Path]
	}
	ports := map[string]int{}
	for _, port := range spec.Ports {
		ports[port.Name] = port.Port
	}
	c.probePort = ports[spec.Startup.HTTPGet.Port]
	for _, p := range []probe{spec.Startup, spec.Readiness, spec.Liveness} {
		if port := ports[p.HTTPGet.Port]; port == 0 || port != c.probePort {
			t.Errorf("%s probes the port %q", o.Metadata.Name, p.HTTPGet.Port)
		}
		c.probes = append(c.probes, p.HTTPGet.Path)
	}
	return c
}

func kubernetes(t *testing.T, secret map[string]string) (p platform) {
	for _, o := range documents[object](t, "kubernetes/base/nats.yaml") {
		for i := range o.Spec.Replicas {
			p.nats = append(p.nats, o.pod(t, secret, map[string]string{"metadata.name": o.Metadata.Name + "-" + string(rune('0'+i))}))
		}
	}
	worker := documents[object](t, "kubernetes/base/worker.yaml")[0]
	model := documents[object](t, "kubernetes/base/model.yaml")[0].Spec.Template.Spec.Containers[0].Env
	for _, deployment := range documents[object](t, "kubernetes/base/roles.yaml") {
		role := deployment.Spec.Template.Metadata.Labels[roleLabel]
		fields := map[string]string{"metadata.labels['" + roleLabel + "']": role}
		if role == "gate" || role == "converge" {
			p.workers = append(p.workers, worker.pod(t, secret, fields))
		} else {
			p.workers = append(p.workers, worker.pod(t, secret, fields, model...))
		}
	}
	p.workers = append(p.workers, documents[object](t, "kubernetes/base/api.yaml")[0].pod(t, secret, nil))
	return p
}
