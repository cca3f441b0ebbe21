package playbook

import "errors"

// Load reads a playbook and the files that it names.
func Load(path string) (*Playbook, error) { return nil, errors.ErrUnsupported }
