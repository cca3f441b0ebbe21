package deberta

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/nlpodyssey/safetensors"
	"github.com/x448/float16"
)

// tensorFile reads a safetensors file piece by piece, so that the file is never in memory whole.
type tensorFile struct {
	data  *io.SectionReader
	index map[string]*safetensors.TensorInfo
}

func openTensors(file *os.File) (tensorFile, error) {
	const prefix, maxHeader = 8, 16 << 20
	stat, err := file.Stat()
	if err != nil {
		return tensorFile{}, err
	}
	var length int64
	if binary.Read(file, binary.LittleEndian, &length) != nil || length <= 0 || length > min(maxHeader, stat.Size()-prefix) {
		return tensorFile{}, errors.New("not a safetensors file")
	}
	var header safetensors.Metadata
	if err := json.NewDecoder(io.LimitReader(file, length)).Decode(&header); err != nil {
		return tensorFile{}, fmt.Errorf("not a safetensors file: %w", err)
	}
	return tensorFile{io.NewSectionReader(file, prefix+length, stat.Size()-prefix-length), header.Tensors()}, nil
}

// tensor is an array of numbers in a tensorFile.
type tensor struct {
	data *io.SectionReader
	// width is the bytes of one number: 4 or 2.
	width int
}

// find returns the named tensor, once it has checked that all of it is there.
func (f tensorFile) find(name string, shape ...int) (tensor, error) {
	info, ok := f.index[name]
	if !ok {
		return tensor{}, fmt.Errorf("tensor %s is missing", name)
	}
	if info.DType != safetensors.F32 && info.DType != safetensors.F16 {
		return tensor{}, fmt.Errorf("tensor %s is %s, and only F32 and F16 are supported", name, info.DType)
	}
	//nolint:gosec // A number that overflows turns negative, and fails the checks below.
	var (
		width      = int(info.DType.Size())
		start, end = int64(info.DataOffsets[0]), int64(info.DataOffsets[1])
		fits       = slices.EqualFunc(info.Shape, shape, func(got uint64, want int) bool { return int(got) == want })
	)
	if !fits {
		return tensor{}, fmt.Errorf("tensor %s has shape %v, but config.json implies %v", name, info.Shape, shape)
	}
	size := int64(width)
	for _, n := range shape {
		size *= int64(n)
	}
	if start < 0 || end < start || end-start != size || end > f.data.Size() {
		return tensor{}, fmt.Errorf("tensor %s is cut short", name)
	}
	return tensor{io.NewSectionReader(f.data, start, size), width}, nil
}

// halves maps the bits of every 16-bit float to its value.
var halves = sync.OnceValue(func() *[1 << 16]float32 {
	var table [1 << 16]float32
	for bits := range table {
		table[bits] = float16.Frombits(uint16(bits)).Float32()
	}
	return &table
})

// read fills values with the numbers from index first on. It grows buffer as it needs.
func (t tensor) read(values []float32, first int, buffer *[]byte) error {
	*buffer = slices.Grow((*buffer)[:0], len(values)*t.width)
	raw := (*buffer)[:len(values)*t.width]
	if n, err := t.data.ReadAt(raw, int64(first)*int64(t.width)); n < len(raw) {
		return fmt.Errorf("reading the weights: %w", err)
	}
	if t.width == 2 {
		table := halves()
		for i := range values {
			values[i] = table[binary.LittleEndian.Uint16(raw[2*i:2*i+2])]
		}
		return nil
	}
	for i := range values {
		values[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i : 4*i+4]))
	}
	return nil
}
