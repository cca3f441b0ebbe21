package deberta

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/reader/internal/matrix"
)

const architecture = "DebertaV2ForSequenceClassification"

// Config is the part of a model's config.json that bears on its results.
type Config struct {
	Labels map[int]string `json:"id2label"`
	// Window is the most tokens that a sequence may have.
	Window     int `json:"max_position_embeddings"`
	Vocabulary int `json:"vocab_size"`

	Architectures []string `json:"architectures"`
	Layers        int      `json:"num_hidden_layers"`
	Heads         int      `json:"num_attention_heads"`
	Hidden        int      `json:"hidden_size"`
	Intermediate  int      `json:"intermediate_size"`
	Epsilon       float64  `json:"layer_norm_eps"`
	Buckets       int      `json:"position_buckets"`
	MaxDistance   int      `json:"max_relative_positions"`

	// These choose among variants of the architecture, of which DeBERTa-v3's is implemented.
	Activation        string   `json:"hidden_act"`
	PoolerActivation  string   `json:"pooler_hidden_act"`
	RelativeAttention bool     `json:"relative_attention"`
	SharedKeys        bool     `json:"share_att_key"`
	AbsolutePositions bool     `json:"position_biased_input"`
	PositionTerms     nameList `json:"pos_att_type"`
	PositionNorm      string   `json:"norm_rel_ebd"`
	TokenTypes        int      `json:"type_vocab_size"`
	Convolution       int      `json:"conv_kernel_size"`
}

// nameList is written as ["a", "b"] or as "a|b".
type nameList []string

func (n *nameList) UnmarshalJSON(data []byte) error {
	var joined string
	if json.Unmarshal(data, &joined) == nil {
		*n = strings.Split(joined, "|")
		return nil
	}
	return json.Unmarshal(data, (*[]string)(n))
}

// ParseConfig reads a config.json. It refuses any model that this package would compute wrongly.
func ParseConfig(data []byte) (Config, error) {
	// What the file leaves out has the reference implementation's default.
	c := Config{Window: 512, Epsilon: 1e-7, Activation: "gelu", PoolerActivation: "gelu", AbsolutePositions: true}
	if err := json.Unmarshal(data, &c); err != nil {
		return c, err
	}
	if !slices.Contains(c.Architectures, architecture) {
		return c, fmt.Errorf("the architecture is %q, and only %s is supported", c.Architectures, architecture)
	}
	if c.MaxDistance < 1 {
		c.MaxDistance = c.Window
	}
	sizes := []int{c.Window, c.Vocabulary, c.Layers, c.Heads, c.Hidden, c.Intermediate}
	for _, need := range []struct {
		met  bool
		what string
	}{
		{slices.Min(sizes) > 0 && slices.Max(sizes) <= 1<<20, "sizes from 1 to 1048576"},
		{c.Hidden%max(1, c.Heads*matrix.Panel) == 0, fmt.Sprintf("a head size that is a multiple of %d", matrix.Panel)},
		{c.Activation == "gelu" && c.PoolerActivation == "gelu", "hidden_act and pooler_hidden_act gelu"},
		{c.RelativeAttention && c.SharedKeys, "relative_attention and share_att_key true"},
		{!c.AbsolutePositions, "position_biased_input false"},
		{slices.Contains(c.PositionTerms, "c2p") && slices.Contains(c.PositionTerms, "p2c"), "pos_att_type c2p and p2c"},
		{c.PositionNorm == "layer_norm", "norm_rel_ebd layer_norm"},
		{c.Buckets >= 2 && c.Buckets/2 < c.MaxDistance-1, "position_buckets from 2 to twice the greatest distance"},
		{c.TokenTypes == 0 && c.Convolution == 0, "type_vocab_size and conv_kernel_size 0"},
	} {
		if !need.met {
			return c, fmt.Errorf("this variant of DeBERTa is not supported: it must have %s", need.what)
		}
	}
	return c, nil
}

// positionRow is the row of the position embeddings for a query that stands distance tokens after its key.
// Near distances have a row each, and far ones share rows on a logarithmic scale.
func (c Config) positionRow(distance int) int {
	near, bucket := c.Buckets/2, max(distance, -distance)
	if bucket > near {
		scale := math.Log(float64(bucket)/float64(near)) / math.Log(float64(c.MaxDistance-1)/float64(near))
		bucket = near + int(math.Ceil(scale*float64(near-1)))
	}
	if distance < 0 {
		bucket = -bucket
	}
	return min(max(c.Buckets+bucket, 0), 2*c.Buckets-1)
}
