package playbook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/gavel/gavel/internal/text/exactjson"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
)

// format is the version of the bundles that this release writes.
const format = 1

// stored is the content of a bundle.
type stored struct {
	Format   int                    `json:"format"`
	Playbook *Playbook              `json:"playbook"`
	Clauses  []evidence.Source      `json:"clauses,omitempty"`
	Prompts  map[ledger.Role]string `json:"prompts,omitempty"`
	Letter   string                 `json:"letter,omitempty"`
}

// encode sorts every key, so that reordering a Go struct changes no version.
func (s stored) encode() ([]byte, error) {
	unsorted, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	var generic any
	if err := decodeStrictly(unsorted, &generic); err != nil {
		return nil, err
	}
	sorted, err := exactjson.Marshal(generic)
	return append(sorted, '\n'), err
}

func decodeStrictly(data []byte, target any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	return decoder.Decode(target)
}

// Bundle is the resolved playbook as canonical JSON: defaults filled in, with
// its clauses and prompts. Open needs nothing else.
func (p *Playbook) Bundle() []byte { return slices.Clone(p.bundle) }

// Open reads a bundle. It applies no defaults, so a stored playbook means the
// same in every release, and it refuses what a later release wrote.
func Open(bundle []byte) (*Playbook, error) {
	var header struct {
		Format int `json:"format"`
	}
	switch err := json.Unmarshal(bundle, &header); {
	case err != nil:
		return nil, fmt.Errorf("unreadable playbook bundle: %w", err)
	case header.Format > format:
		return nil, fmt.Errorf("the playbook bundle has format %d and this Gavel reads up to %d: upgrade Gavel", header.Format, format)
	case header.Format < 1:
		return nil, errors.New("unreadable playbook bundle: it has no format version")
	}
	var contents stored
	// Ignoring a setting that this release lacks would decide cases under other rules.
	if err := decodeStrictly(bundle, &contents); err != nil {
		return nil, fmt.Errorf("unreadable playbook bundle (if a later release wrote it, upgrade Gavel): %w", err)
	}
	p, s := contents.Playbook, &source{file: "playbook bundle"}
	if p == nil {
		return nil, errors.New("unreadable playbook bundle: it holds no playbook")
	}
	p.corpus, p.prompts = evidence.NewCorpus(contents.Clauses), contents.Prompts
	s.validate(p)
	s.compileRules(p)
	s.compileLetter(p, contents.Letter)
	if err := s.err(); err != nil {
		return nil, err
	}
	p.bundle, p.version = slices.Clone(bundle), ledger.Hash(bundle)
	return p, nil
}
