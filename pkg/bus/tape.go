package bus

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// A backup is a tar file of small parts, so that neither end needs a seekable
// file or much memory. Each part carries a hash of itself and of all before it,
// and is checked before any of it is used.
const (
	chainRecord  = "GAVEL.chain"
	maxPartBytes = 64 << 20
)

var errDamaged = errors.New("the backup is cut short or damaged")

type part struct {
	name string
	data []byte
}

func (p part) chainedTo(previous string) string {
	return ledger.Hash([]byte(previous + p.name + ledger.Hash(p.data)))
}

type tapeWriter struct {
	tar   *tar.Writer
	at    time.Time
	chain string
	parts int
}

func (t *tapeWriter) write(name string, data []byte) error {
	t.chain = part{name, data}.chainedTo(t.chain)
	t.parts++
	err := t.tar.WriteHeader(&tar.Header{
		Name: fmt.Sprintf("%0*d-%s", partDigits, t.parts, name), Size: int64(len(data)), Mode: 0o600, ModTime: t.at.Truncate(time.Second),
		PAXRecords: map[string]string{chainRecord: t.chain},
	})
	if err == nil {
		_, err = t.tar.Write(data)
	}
	return err
}

// partDigits is the width of the number that makes each file name in the tar unique.
const partDigits = 9

func (t *tapeWriter) writeJSON(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return t.write(name, data)
}

type tapeReader struct {
	tar   *tar.Reader
	chain string
	// ahead is a part that has been read and not yet taken.
	ahead *part
}

// take returns the next part if it has this name, and otherwise leaves it for the next call.
func (t *tapeReader) take(name string) (data []byte, ok bool, err error) {
	if t.ahead == nil {
		if t.ahead, err = t.read(); err != nil {
			return nil, false, fmt.Errorf("%w: %w", errDamaged, err)
		}
	}
	if t.ahead.name != name {
		return nil, false, nil
	}
	data, t.ahead = t.ahead.data, nil
	return data, true, nil
}

func (t *tapeReader) read() (*part, error) {
	header, err := t.tar.Next()
	if err != nil {
		return nil, err
	}
	if header.Size > maxPartBytes || len(header.Name) <= partDigits {
		return nil, errors.New("it holds a file that Gavel did not write")
	}
	p := &part{name: header.Name[partDigits+1:], data: make([]byte, header.Size)}
	if _, err := io.ReadFull(t.tar, p.data); err != nil {
		return nil, err
	}
	if t.chain = p.chainedTo(t.chain); t.chain != header.PAXRecords[chainRecord] {
		return nil, errors.New("a checksum does not match")
	}
	return p, nil
}

// takeJSON decodes the next part, which must have this name.
func (t *tapeReader) takeJSON(name string, value any) error {
	data, ok, err := t.take(name)
	if err != nil {
		return err
	}
	if !ok {
		return fmt.Errorf("%w: %s is missing", errDamaged, name)
	}
	return json.Unmarshal(data, value)
}

// each calls use for as long as the next part has this name.
func (t *tapeReader) each(name string, use func(data []byte) error) error {
	for {
		data, ok, err := t.take(name)
		if !ok {
			return err
		}
		if err := use(data); err != nil {
			return err
		}
	}
}
