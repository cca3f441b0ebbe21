package playbook

import (
	"errors"
	"slices"
)

// Bundle is the resolved playbook as canonical JSON.
func (p *Playbook) Bundle() []byte { return slices.Clone(p.bundle) }

// Open reads a bundle.
func Open(bundle []byte) (*Playbook, error) { return nil, errors.ErrUnsupported }
