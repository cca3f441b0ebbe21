package protocol

import (
	"testing"

	"github.com/gavel/gavel/pkg/playbook"
)

func TestEveryProtocolHasAFlow(t *testing.T) {
	for _, name := range playbook.Protocols() {
		if f := flows[name]; f.start == nil || f.next == nil || f.steps == nil || f.chart == nil {
			t.Errorf("%s is missing from flows, or lacks a part", name)
		}
	}
}
