package main

import (
	"slices"
	"testing"
)

func TestMeasure(t *testing.T) {
	const exhibits = `"evidence": [{"id": "a", "text": "Postage is free."}, {"id": "b", "text": "Kettles are replaced."}]`
	cases := `{"id": "stemmed", "question": "Replacing a kettle", "expected": {"evidence": ["b"]}, ` + exhibits + "}\n" +
		`{"id": "half", "question": "Postage", "expected": {"evidence": ["a", "b"]}, ` + exhibits + "}\n" +
		`{"id": "unlabelled", "question": "Postage", ` + exhibits + "}\n"
	plain, ours, err := measure([]byte(cases), "", 1)
	if err != nil || !slices.Equal(plain, []float64{0, 0.5}) || !slices.Equal(ours, []float64{1, 0.5}) {
		t.Errorf("got %v and %v, %v", plain, ours, err)
	}
}
