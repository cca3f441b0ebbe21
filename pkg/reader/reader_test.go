package reader

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nlpodyssey/safetensors"
	"github.com/x448/float16"
	"pgregory.net/rapid"
)

const tiny = "testdata/tiny"

// must is for steps that only set a test up.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// reference is what PyTorch made of a pair; see testdata/make_fixtures.py.
type reference struct {
	Pair
	IDs                                []int
	Entailment, Neutral, Contradiction float64
}

func references(name string) (refs []reference, pairs []Pair) {
	check(json.Unmarshal(must(os.ReadFile("testdata/scores/"+name+".json")), &refs))
	for _, ref := range refs {
		pairs = append(pairs, ref.Pair)
	}
	return refs, pairs
}

func matchPyTorch(t *testing.T, dir, name string, tolerance float64) {
	t.Helper()
	m := must(Open(dir))
	refs, pairs := references(name)
	worst := 0.0
	for i, got := range must(m.Score(t.Context(), pairs)) {
		want := refs[i]
		if ids, _ := m.encode(want.Pair); !slices.Equal(ids, want.IDs) {
			t.Errorf("%+q:\ntokens %v\nwant   %v", want.Pair, ids, want.IDs)
		}
		off := max(math.Abs(got.Entails-want.Entailment), math.Abs(got.Neutral-want.Neutral), math.Abs(got.Contradicts-want.Contradiction))
		if off > tolerance {
			t.Errorf("%+q: %+v is %g from PyTorch's score", want.Pair, got, off)
		}
		worst = max(worst, off)
	}
	t.Logf("the greatest difference in %d pairs is %.1g", len(pairs), worst)
}

// edited copies the tiny model, with one file changed.
func edited(t *testing.T, name string, edit func([]byte) []byte) string {
	dir := t.TempDir()
	check(os.CopyFS(dir, os.DirFS(tiny)))
	file := filepath.Join(dir, name)
	check(os.WriteFile(file, edit(must(os.ReadFile(file))), 0o600))
	return dir
}

// recoded rewrites every 16-bit weight as a 32-bit one.
func recoded(dtype safetensors.DType, change func(float32) float32) func([]byte) []byte {
	return func(data []byte) []byte {
		views := map[string]safetensors.TensorView{}
		for _, named := range must(safetensors.Deserialize(data)).Tensors() {
			var wide []byte
			for half := range slices.Chunk(named.TensorView.Data(), 2) {
				value := change(float16.Frombits(binary.LittleEndian.Uint16(half)).Float32())
				wide = binary.LittleEndian.AppendUint32(wide, math.Float32bits(value))
			}
			views[named.Name] = must(safetensors.NewTensorView(dtype, named.TensorView.Shape(), wide))
		}
		return must(safetensors.Serialize(views, nil))
	}
}

func unchanged(v float32) float32 { return v }

func TestScoresMatchPyTorch(t *testing.T) {
	t.Run("F16", func(t *testing.T) { matchPyTorch(t, tiny, "tiny", 1e-5) })
	t.Run("F32", func(t *testing.T) {
		matchPyTorch(t, edited(t, weightsFile, recoded(safetensors.F32, unchanged)), "tiny", 1e-5)
	})
}

func TestCachedReleasesMatchPyTorch(t *testing.T) {
	cached := slices.DeleteFunc(Releases(), func(r Release) bool { return !r.Cached() })
	if len(cached) == 0 {
		if os.Getenv("GAVEL_TEST_READER") == "required" {
			t.Fatal("no reader is cached; fetch one with: go run ./bench/reader -fetch " + releases[0].Name)
		}
		t.Skip("no reader is cached")
	}
	for _, r := range cached {
		t.Run(path.Base(r.Name), func(t *testing.T) { matchPyTorch(t, must(r.Dir()), path.Base(r.Name), 1e-4) })
	}
}

func TestAScoreDependsOnNoOtherPairOrCaller(t *testing.T) {
	m := must(Open(tiny))
	_, pairs := references("tiny")
	alone := map[Pair]Score{}
	for _, p := range pairs {
		alone[p] = must(m.Score(t.Context(), []Pair{p}))[0]
	}
	var callers sync.WaitGroup
	for skip := range len(pairs) + 1 {
		callers.Go(func() {
			mixed := slices.Repeat(pairs[skip:], 3)
			for i, got := range must(m.Score(t.Context(), mixed)) {
				if got != alone[mixed[i]] {
					t.Errorf("%+q: %v in a batch, %v alone", mixed[i], got, alone[mixed[i]])
				}
			}
		})
	}
	callers.Wait()
}

func TestAPairBeyondTheWindowIsRefused(t *testing.T) {
	m := must(Open(tiny))
	words := func(n int) string { return strings.Repeat("a ", n) }
	room := m.window - 3
	for _, c := range []struct {
		pair Pair
		fits bool
	}{
		{Pair{words(room - 5), words(5)}, true},
		{Pair{words(room - 5), words(6)}, false},
		{Pair{words(room), ""}, true},
		{Pair{words(room + 1), ""}, false},
		{Pair{"", words(room + 1)}, false},
		{Pair{strings.Repeat("a", 1<<16), "a"}, false},
	} {
		scores, err := m.Score(t.Context(), []Pair{{"a", "a"}, c.pair})
		if m.Fits(c.pair) != c.fits || errors.Is(err, ErrTooLong) == c.fits || (len(scores) == 2) != c.fits {
			t.Errorf("%d and %d bytes: fits %v, %d scores, %v", len(c.pair.Passage), len(c.pair.Statement), m.Fits(c.pair), len(scores), err)
		}
	}
}

func TestNoTextYieldsASpecialToken(t *testing.T) {
	m := must(Open(tiny))
	part := rapid.OneOf(rapid.SampledFrom([]string{"[SEP]", "[CLS]", "[PAD]", "[SE\aP]", " ", "\xff", "\xe6\xb0"}), rapid.StringN(0, 3, -1))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(part, 0, 6).Draw(t, "parts"), "")
		ids, _ := m.encode(Pair{text, text})
		special := slices.DeleteFunc(ids, func(id int) bool { return id > m.separator })
		if !slices.Equal(special, []int{m.opening, m.separator, m.separator}) {
			t.Fatalf("special tokens %v", special)
		}
	})
}

func TestScoreWaitsForACoreUntilCancelled(t *testing.T) {
	m := must(Open(tiny))
	for range cap(cores) {
		cores <- struct{}{}
	}
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	_, waiting := m.Score(ctx, []Pair{{"a", "a"}})
	for range cap(cores) {
		<-cores
	}
	_, running := m.network.Classify(ctx, [][]int{{m.opening}})
	if !errors.Is(waiting, context.Canceled) || !errors.Is(running, context.Canceled) {
		t.Errorf("waiting: %v; running: %v", waiting, running)
	}
}

func TestBatchesAreBoundedAndFeedEveryWorker(t *testing.T) {
	for _, c := range []struct{ pairs, workers, want int }{{0, 2, 0}, {1, 8, 1}, {4, 4, 4}, {48, 2, 8}, {48, 16, 16}} {
		runs := batches(slices.Repeat([][]int{make([]int, 40)}, c.pairs), c.workers)
		if len(runs) != c.want || slices.ContainsFunc(runs, func(run [][]int) bool { return len(run) != c.pairs/c.want }) {
			t.Errorf("%+v: %d batches, or uneven ones", c, len(runs))
		}
	}
}

func TestDamagedWeightsGiveNoScore(t *testing.T) {
	m := must(Open(edited(t, weightsFile, recoded(safetensors.F32, func(float32) float32 { return float32(math.NaN()) }))))
	if scores, err := m.Score(t.Context(), []Pair{{"a", "a"}}); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v, %v", scores, err)
	}
}

func TestOpenSaysWhatIsWrong(t *testing.T) {
	replace := func(old, with string) func([]byte) []byte {
		return func(data []byte) []byte { return bytes.ReplaceAll(data, []byte(old), []byte(with)) }
	}
	for _, c := range []struct {
		file string
		edit func([]byte) []byte
		want string
	}{
		{configFile, replace("DebertaV2For", "BartFor"), `architecture is ["BartForSequenceClassification"]`},
		{configFile, replace("neutral", "spam"), `labels are ["contradiction" "entailment" "spam"]`},
		{configFile, replace(`"0": "neutral"`, `"0": "neutral", "3": "other"`), "labels are"},
		{configFile, replace(`"share_att_key": true`, `"share_att_key": false`), "share_att_key"},
		{configFile, replace(`"num_attention_heads": 2`, `"num_attention_heads": 0`), "sizes"},
		{configFile, replace(`"num_hidden_layers": 3`, `"num_hidden_layers": 4`), "layer.3.attention.self.query_proj.bias is missing"},
		{configFile, replace(`"intermediate_size": 56`, `"intermediate_size": 64`), "shape [56]"},
		{tokenizerFile, replace("Unigram", "BPE"), "only a Unigram"},
		{tokenizerFile, replace(`"Strip"`, `"Lowercase"`), `"Lowercase" is not supported`},
		{tokenizerFile, replace("[SEP]", "</s>"), "lacks [CLS] or [SEP]"},
		{tokenizerFile, replace(`["[UNK]",0.0]`, `["[UNK]",0.0],["more",0.0]`), "and the model only"},
		{weightsFile, func(data []byte) []byte { return data[:len(data)-1] }, "cut short"},
		{weightsFile, func([]byte) []byte { return []byte("version https://git-lfs") }, "not a safetensors file"},
		{weightsFile, recoded(safetensors.I32, unchanged), "only F32 and F16"},
	} {
		if _, err := Open(edited(t, c.file, c.edit)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
	if _, err := Open(t.TempDir()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("an empty folder: %v", err)
	}
}
