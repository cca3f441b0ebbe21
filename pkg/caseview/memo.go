package caseview

import (
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// Memo lets the steps of one body, under one playbook, share its sources. It is safe for concurrent use, and a nil Memo keeps nothing.
type Memo struct{ last atomic.Pointer[gathered] }

type gathered struct {
	from basis
	view View
}

// basis is all of a ledger that a case's own sources depend on.
type basis struct {
	Parent   *ledger.Parent
	Extracts []ledger.Extract
	Sights   []ledger.Sight
	Replaced []ledger.Replaced
	Gate     *ledger.GateReport
	Dated    time.Time
}

// Of is the package's Of.
func (m *Memo) Of(book *playbook.Playbook, body ledger.Case, l ledger.Ledger) View {
	if m == nil {
		return Of(book, body, l)
	}
	from := basis{l.Parent, l.Extracts, l.Sights, l.Replaced, l.Gate, l.AsOf()}
	kept := m.last.Load()
	if kept == nil || !reflect.DeepEqual(kept.from, from) {
		// The sources are gathered with nothing else in sight, so that they cannot come to depend on more.
		bare := Of(book, body, ledger.Ledger{Parent: from.Parent, Extracts: from.Extracts, Sights: from.Sights, Replaced: from.Replaced, Gate: from.Gate, Dated: from.Dated})
		kept = &gathered{from, bare}
		kept.view.own = sync.OnceValue(func() *evidence.Corpus { return evidence.NewCorpus(bare.Own()) })
		m.last.Store(kept)
	}
	view := kept.view
	view.ledger = l
	return view
}
