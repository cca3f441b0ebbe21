// Package deberta runs a DeBERTa-v3 sequence classifier on the CPU.
package deberta

import (
	"fmt"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gavel/gavel/pkg/reader/internal/matrix"
)

// Network is a loaded model. It is safe for concurrent use.
type Network struct {
	config Config
	// words is half of the weights or more, and a token needs one row of it, so it stays on disk.
	words              tensor
	wordNorm           norm
	layers             []layer
	pooler, classifier linear
	// positionRows holds Config.positionRow for each distance from 1-Window up.
	positionRows []int
	workspaces   sync.Pool
}

type layer struct {
	query, key, value, merge, expand, contract linear
	attentionNorm, outputNorm                  norm
	// Each head's projections of the position embeddings, which no input changes.
	positionKeys, positionQueries []matrix.Packed
}

// Load reads the weights in a safetensors file, which stays open for as long as the network is in use.
func Load(config Config, path string) (*Network, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	n, err := load(config, file)
	if err != nil {
		_ = file.Close()
	}
	return n, err
}

func load(c Config, file *os.File) (*Network, error) {
	tensors, err := openTensors(file)
	if err != nil {
		return nil, err
	}
	l := loader{config: c, tensors: tensors}
	n := &Network{
		config:     c,
		words:      l.find("deberta.embeddings.word_embeddings.weight", c.Vocabulary, c.Hidden),
		wordNorm:   l.norm("deberta.embeddings.LayerNorm"),
		layers:     make([]layer, c.Layers),
		pooler:     l.linear("pooler.dense", c.Hidden, c.Hidden),
		classifier: l.linear("classifier", c.Hidden, len(c.Labels)),
	}
	positions := l.positions()
	if l.err != nil {
		return nil, l.err
	}
	for distance := 1 - c.Window; distance < c.Window; distance++ {
		n.positionRows = append(n.positionRows, c.positionRow(distance))
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n.layers {
		group.Go(func() error {
			l := loader{config: c, tensors: tensors}
			n.layers[i] = l.layer(fmt.Sprintf("deberta.encoder.layer.%d.", i), positions)
			return l.err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return n, nil
}

// loader builds the parts of a network. After its first error it reads nothing more.
type loader struct {
	config  Config
	tensors tensorFile
	buffer  []byte
	err     error
}

func (l *loader) find(name string, shape ...int) (t tensor) {
	if l.err == nil {
		t, l.err = l.tensors.find(name, shape...)
	}
	return t
}

func (l *loader) read(t tensor, values []float32, first int) {
	if l.err == nil {
		l.err = t.read(values, first, &l.buffer)
	}
}

func (l *loader) vector(name string, size int) []float32 {
	values := make([]float32, size)
	l.read(l.find(name, size), values, 0)
	return values
}

func (l *loader) norm(name string) norm {
	return norm{l.vector(name+".weight", l.config.Hidden), l.vector(name+".bias", l.config.Hidden), l.config.Epsilon}
}

func (l *loader) linear(name string, inputs, outputs int) linear {
	result := linear{bias: l.vector(name+".bias", outputs)}
	t := l.find(name+".weight", outputs, inputs)
	if l.err != nil {
		return result
	}
	result.weights.Resize(inputs, outputs)
	panel := make([]float32, matrix.Panel*inputs)
	for first := 0; first < outputs; first += matrix.Panel {
		count := min(matrix.Panel, outputs-first)
		l.read(t, panel[:count*inputs], first*inputs)
		for j := range count {
			result.weights.SetColumn(first+j, panel[j*inputs:])
		}
	}
	return result
}

func (l *loader) positions() (m matrix.Dense) {
	t := l.find("deberta.encoder.rel_embeddings.weight", 2*l.config.Buckets, l.config.Hidden)
	norm := l.norm("deberta.encoder.LayerNorm")
	if l.err != nil {
		return m
	}
	m.Resize(2*l.config.Buckets, l.config.Hidden)
	for i := range m.Rows {
		l.read(t, m.Row(i), i*m.Cols)
	}
	norm.apply(m)
	return m
}

func (l *loader) layer(prefix string, positions matrix.Dense) layer {
	c := l.config
	result := layer{
		query:         l.linear(prefix+"attention.self.query_proj", c.Hidden, c.Hidden),
		key:           l.linear(prefix+"attention.self.key_proj", c.Hidden, c.Hidden),
		value:         l.linear(prefix+"attention.self.value_proj", c.Hidden, c.Hidden),
		merge:         l.linear(prefix+"attention.output.dense", c.Hidden, c.Hidden),
		attentionNorm: l.norm(prefix + "attention.output.LayerNorm"),
		expand:        l.linear(prefix+"intermediate.dense", c.Hidden, c.Intermediate),
		contract:      l.linear(prefix+"output.dense", c.Intermediate, c.Hidden),
		outputNorm:    l.norm(prefix + "output.LayerNorm"),
	}
	if l.err != nil {
		return result
	}
	var projected matrix.Dense
	byHead := func(projection linear) []matrix.Packed {
		projection.apply(&projected, positions)
		heads, size := make([]matrix.Packed, c.Heads), c.Hidden/c.Heads
		for h := range heads {
			heads[h].SetTransposed(projected.View(0, h*size, projected.Rows, size))
		}
		return heads
	}
	result.positionKeys, result.positionQueries = byHead(result.key), byHead(result.query)
	return result
}
