package gate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gavel/gavel/pkg/ledger"
)

var fieldTypes = []string{typeString, typeNumber, typeMoney, typeDate, typeBool, typeEnum, typeList, typeObject}

// faults collects everything that is wrong with a declaration.
type faults []error

func (fs *faults) add(path []string, format string, args ...any) {
	*fs = append(*fs, &SpecError{Path: path, Message: fmt.Sprintf(format, args...)})
}

func under(path []string, keys ...string) []string { return slices.Concat(path, keys) }

// Validate checks a field that stands outside a Spec, such as a verdict's
// output. The error joins a *SpecError for each fault.
func (f Field) Validate() error {
	var fs faults
	fs.checkField(f, nil, locale{}, false)
	return errors.Join(fs...)
}

func (fs *faults) checkField(f Field, path []string, l locale, mayBeConditional bool) {
	if len(path) > ledger.MaxDepth {
		fs.add(path, "the field is nested too deeply")
		return
	}
	if !slices.Contains(fieldTypes, f.Type) {
		fs.add(under(path, "type"), "%q is not a type: use one of %s", f.Type, strings.Join(fieldTypes, ", "))
		return
	}
	before := len(*fs)
	bounded := f.Type == typeNumber || f.Type == typeMoney || f.Type == typeList
	for _, key := range []struct {
		name, owner string
		misplaced   bool
	}{
		{"values", "an enum", len(f.Values) > 0 && f.Type != typeEnum},
		{"of", "a list", f.Of != nil && f.Type != typeList},
		{"fields", "an object", len(f.Fields) > 0 && f.Type != typeObject},
		{"min", "a number, money or a list", f.Min != nil && !bounded},
		{"max", "a number, money or a list", f.Max != nil && !bounded},
		{"when", "a field under gate.hard, outside any list", f.When != "" && !mayBeConditional},
	} {
		if key.misplaced {
			fs.add(under(path, key.name), "this key is only for %s", key.owner)
		}
	}
	switch {
	case f.Min != nil && !isFinite(*f.Min), f.Max != nil && !isFinite(*f.Max):
		fs.add(path, "min and max must be finite")
	case f.Type == typeList && (!isCount(f.Min) || !isCount(f.Max)):
		fs.add(path, "min and max of a list count its items, so they must be whole and not negative")
	case f.Min != nil && f.Max != nil && *f.Min > *f.Max:
		fs.add(under(path, "min"), "it is greater than max")
	}
	if f.Type == typeEnum {
		fs.checkChoices(f.Values, under(path, "values"))
	}
	if f.Of != nil {
		fs.checkField(*f.Of, under(path, "of"), l, false)
	}
	fs.checkFields(f.Fields, under(path, "fields"), l, mayBeConditional)
	if f.Default != nil && len(*fs) == before {
		if _, err := l.parse(f, nil); err != nil {
			fs.add(under(path, "default"), "%v", err)
		}
	}
}

func (fs *faults) checkFields(fields map[string]Field, path []string, l locale, mayBeConditional bool) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		badPart := func(part string) bool { return part == "" || part != trim(part) }
		if slices.ContainsFunc(strings.Split(name, "."), badPart) || strings.ContainsFunc(name, unicode.IsControl) {
			fs.add(under(path, name), "%q is not a field name: write a name, or names joined by dots", name)
		}
		fs.checkField(fields[name], under(path, name), l, mayBeConditional)
	}
}

func (fs *faults) checkChoices(values, path []string) {
	if len(values) == 0 {
		fs.add(path, "an enum needs its choices, such as values: [online, store]")
	}
	seen := map[string]bool{}
	for i, value := range values {
		key := choiceKey(value)
		if key == "" || seen[key] {
			fs.add(under(path, strconv.Itoa(i)), "%q is blank or repeats another choice", value)
		}
		seen[key] = true
	}
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

func isCount(bound *float64) bool {
	return bound == nil || (*bound >= 0 && *bound == math.Trunc(*bound))
}

// Faults lists the errors that err joins. One that is no *SpecError has no path.
func Faults(err error) (all []*SpecError) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range joined.Unwrap() {
			all = append(all, Faults(one)...)
		}
	} else if err != nil {
		located, _ := errors.AsType[*SpecError](err)
		all = append(all, cmp.Or(located, &SpecError{Message: err.Error()}))
	}
	return all
}
