package ledger_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// fill sets every field that can be reached, so that a new one is tested without being named.
func fill(v reflect.Value, depth int) {
	const awkward = "“<a>” \"第五条\" \\ \u2028 \x00 😀"
	switch kind := v.Kind(); {
	case !v.CanSet() || depth == 0:
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Date(2026, 3, 4, 5, 6, 7, 890, time.UTC)))
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes([]byte(`{"a":[1.50,null]}`))
	case kind == reflect.Interface:
		v.Set(reflect.ValueOf(map[string]any{awkward: []any{json.Number("12345678901234567890.10"), true, nil, map[string]any{}, []any{}}}))
	case kind == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), depth-1)
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), depth)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), depth)
	case kind == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key, depth)
		fill(value, depth)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case v.Type() == reflect.TypeFor[json.Number]():
		v.SetString("1.50")
	case kind == reflect.String:
		v.SetString(awkward)
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(1)
	case v.CanUint():
		v.SetUint(1)
	case v.CanFloat():
		v.SetFloat(0.1 + 1e-17)
	}
}

func TestBothDecodersReadWhatEncodeWroteAlike(t *testing.T) {
	var full ledger.Record
	fill(reflect.ValueOf(&full).Elem(), 9)
	full.Events, full.Ledger.Body = nil, 0
	written, err := full.Encode()
	if err != nil {
		t.Fatal(err)
	}
	for _, data := range append(storedDebate(t), written) {
		want, err := ledger.DecodeRecord(data)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := ledger.DecodeOwnRecord(data); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %s, want %s (%v)", asJSON(t, got), asJSON(t, want), err)
		}
	}
}

func TestOwnRecordOfALaterFormatSaysToUpgrade(t *testing.T) {
	if _, err := ledger.DecodeOwnRecord([]byte(`{"format":99,"n":"a new shape"}`)); err == nil || !strings.Contains(err.Error(), "upgrade Gavel") {
		t.Errorf("got %v", err)
	}
}
