package deberta

import (
	"context"
	"math"
	"slices"

	"github.com/gavel/gavel/pkg/reader/internal/matrix"
)

// workspace is the memory of one call to Classify. The tokens of all its sequences are
// the rows of one matrix, with no padding between them.
type workspace struct {
	hidden, firsts, queries, keys, values, attended, expanded matrix.Dense
	scores, byQuery, byKey                                    matrix.Dense
	packed                                                    matrix.Packed
	buffer                                                    []byte
}

// Classify returns the logits of each sequence of token ids. A sequence has from one token to a window's.
// It works on one core, with memory in proportion to the number of tokens.
func (n *Network) Classify(ctx context.Context, sequences [][]int) ([][]float32, error) {
	w, ok := n.workspaces.Get().(*workspace)
	if !ok {
		w = new(workspace)
	}
	defer n.workspaces.Put(w)

	tokens := slices.Concat(sequences...)
	w.hidden.Resize(len(tokens), n.config.Hidden)
	for i, id := range tokens {
		if err := n.words.read(w.hidden.Row(i), id*n.config.Hidden, &w.buffer); err != nil {
			return nil, err
		}
	}
	n.wordNorm.apply(w.hidden)
	for i := range n.layers {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		n.encode(w, &n.layers[i], sequences, i == len(n.layers)-1)
	}
	n.pooler.apply(&w.attended, w.firsts)
	gelu(w.attended)
	n.classifier.apply(&w.scores, w.attended)
	logits := make([][]float32, len(sequences))
	for i := range logits {
		logits[i] = slices.Clone(w.scores.Row(i))
	}
	return logits, nil
}

// encode passes w.hidden through a layer. The classifier reads only each sequence's first token,
// so the last layer computes only those, into w.firsts.
func (n *Network) encode(w *workspace, l *layer, sequences [][]int, last bool) {
	state := w.hidden
	if last {
		w.firsts.Resize(len(sequences), state.Cols)
		row := 0
		for i, sequence := range sequences {
			copy(w.firsts.Row(i), state.Row(row))
			row += len(sequence)
		}
		state = w.firsts
	}
	l.query.apply(&w.queries, state)
	l.key.apply(&w.keys, w.hidden)
	l.value.apply(&w.values, w.hidden)
	w.attended.Zero(state.Rows, state.Cols)
	var queries, keys span
	for _, sequence := range sequences {
		queries, keys = queries.next(len(sequence)), keys.next(len(sequence))
		if last {
			queries.count = 1
		}
		for head := range n.config.Heads {
			n.attend(w, l, head, queries, keys)
		}
	}
	l.merge.addTo(state, w.attended)
	l.attentionNorm.apply(state)

	l.expand.apply(&w.expanded, state)
	gelu(w.expanded)
	l.contract.addTo(state, w.expanded)
	l.outputNorm.apply(state)
}

// span is a run of rows.
type span struct{ first, count int }

func (s span) next(count int) span { return span{s.first + s.count, count} }

// attend computes one head's attention within one sequence, into w.attended. A score has three terms:
// query with key, query with the key's relative position, and key with the query's relative position.
func (n *Network) attend(w *workspace, l *layer, head int, queries, keys span) {
	size := n.config.Hidden / n.config.Heads
	part := func(m matrix.Dense, rows span) matrix.Dense { return m.View(rows.first, head*size, rows.count, size) }
	q, k := part(w.queries, queries), part(w.keys, keys)
	product := func(out *matrix.Dense, a matrix.Dense, b matrix.Packed) {
		out.Zero(a.Rows, b.Cols)
		out.AddProduct(a, b)
	}
	w.packed.SetTransposed(k)
	product(&w.scores, q, w.packed)

	// A short sequence needs few of the positions: those for distances from 1-k.Rows to q.Rows-1.
	positions := n.positionRows[n.config.Window-k.Rows : n.config.Window+q.Rows-1]
	first, end := positions[0]/matrix.Panel*matrix.Panel, positions[len(positions)-1]+1
	product(&w.byQuery, q, l.positionKeys[head].Columns(first, end))
	product(&w.byKey, k, l.positionQueries[head].Columns(first, end))

	for j := range k.Rows {
		byKey := w.byKey.Row(j)
		for i, position := range positions[k.Rows-1-j:][:q.Rows] {
			w.scores.Add(i, j, byKey[position-first])
		}
	}
	scale := float32(1 / math.Sqrt(3*float64(size)))
	for i := range q.Rows {
		scores, byQuery := w.scores.Row(i), w.byQuery.Row(i)
		for j := range scores {
			scores[j] += byQuery[positions[k.Rows-1+i-j]-first]
		}
		softmax(scores, scale)
	}
	w.packed.Set(part(w.values, keys))
	part(w.attended, queries).AddProduct(w.scores, w.packed)
}
