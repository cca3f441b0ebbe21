package playbook

import (
	"cmp"
	"reflect"
)

// Varied returns a playbook with a version of its own, which is p after a change to a copy of it.
// A protocol that the change brings into use gets its default settings.
func (p *Playbook) Varied(change func(*Playbook)) (*Playbook, error) {
	var contents stored
	if err := decodeStrictly(p.bundle, &contents); err != nil {
		return nil, err
	}
	next, preset := contents.Playbook, defaults()
	next.Crossfire, next.Review, next.React = cmp.Or(next.Crossfire, preset.Crossfire), cmp.Or(next.Review, preset.Review), cmp.Or(next.React, preset.React)
	next.Vote, next.Panel, next.Ensemble = cmp.Or(next.Vote, preset.Vote), cmp.Or(next.Panel, preset.Panel), cmp.Or(next.Ensemble, preset.Ensemble)
	if next.Split.Protocol == "" {
		next.Split = preset.Split
	}
	change(next)
	next.settleProtocols(p.Configures)
	bundle, err := contents.encode()
	if err != nil {
		return nil, err
	}
	return Open(bundle)
}

// Configures reports whether the playbook holds settings for a protocol other than debate.
func (p *Playbook) Configures(protocol string) bool {
	settings := map[string]any{
		"crossfire": p.Crossfire, "review": p.Review, "committee": p.Committee, "vote": p.Vote, "react": p.React, "panel": p.Panel,
		"ensemble": p.Ensemble, "split": p.Split, "pipeline": p.Stages,
	}[protocol]
	return settings != nil && !reflect.ValueOf(settings).IsZero()
}
