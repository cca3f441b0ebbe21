// Package exactjson is encoding/json without the two changes that it makes to what passes through it.
package exactjson

import (
	"bytes"
	"encoding/json"
)

// Marshal leaves <, > and & alone. Escaped, they would not read as written, and could make a text six times as large.
func Marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// Decode reads the first value in data. Numbers become json.Number, so that long ids and amounts keep every digit.
func Decode[Text string | []byte | json.RawMessage](data Text, target any) error {
	decoder := json.NewDecoder(bytes.NewReader([]byte(data)))
	decoder.UseNumber()
	return decoder.Decode(target)
}
