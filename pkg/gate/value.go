package gate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/shopspring/decimal"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"github.com/gavel/gavel/internal/text/exactjson"
	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

// The types of a field.
const (
	typeString = "string"
	typeNumber = "number"
	typeMoney  = "money"
	typeDate   = "date"
	typeBool   = "bool"
	typeEnum   = "enum"
	typeList   = "list"
	typeObject = "object"
)

// maxFaults bounds how many bad items of one list are described.
const maxFaults = 5

var (
	trueWords  = strings.Fields("true yes y t on 1 是 是的 对 有 真")
	falseWords = strings.Fields("false no n f off 0 否 不是 不 无 没有 假")

	errMissing = errors.New("a value is missing")
)

// locale settles the values that can be read two ways.
type locale struct {
	dateOrder, decimal, currency string
	zone                         *time.Location
	// sawCurrency, if set, hears of each currency that an amount is written in.
	sawCurrency func(sign string)
}

// Parse normalises one value, so that equal values are deeply equal: numbers
// become json.Number without padding, dates text such as 2026-03-04, and an
// enum its declared spelling. A missing value takes the default, or is an error.
func (f Field) Parse(v any) (any, error) { return locale{}.parse(f, plain(v)) }

func (l locale) parse(f Field, v any) (any, error) {
	// An empty list is a fair answer as an output or a member. The gate takes
	// an empty fact for missing before it comes here.
	if _, isList := v.([]any); isMissing(v) && (!isList || f.Type != typeList) {
		if v = plain(f.Default); v == nil {
			return nil, errMissing
		}
	}
	if cell, ok := v.(string); ok && (f.Type == typeList || f.Type == typeObject) && json.Valid([]byte(cell)) {
		if _, err := (ledger.Written{}).With("it", cell); err != nil {
			return nil, err
		}
	}
	switch f.Type {
	case typeList:
		return l.list(f, v)
	case typeObject:
		return l.object(f, v)
	}
	text, ok := scalarText(v)
	if !ok {
		return nil, fmt.Errorf("it must be a single %s value, not a list or an object", f.Type)
	}
	parsed, err := l.scalar(f, v, text)
	if err != nil {
		return nil, fmt.Errorf("%s %w", quote(text), err)
	}
	return parsed, nil
}

func (l locale) scalar(f Field, v any, text string) (any, error) {
	switch f.Type {
	case typeString:
		if cellError.MatchString(text) {
			return nil, errors.New("is a spreadsheet's error, not a value")
		}
		return text, nil
	case typeNumber, typeMoney:
		read := l.number
		if _, ok := v.(json.Number); ok {
			read = exactNumber
		}
		n, err := read(text)
		if err != nil {
			return nil, err
		}
		return json.Number(n.String()), f.checkBounds(n, "")
	case typeDate:
		if zeroDate.MatchString(text) {
			return nil, errors.New("is what a program writes for no date")
		}
		date, err := l.date(text)
		return date.Format(time.DateOnly), err
	case typeBool:
		if word := fold(text); slices.Contains(trueWords, word) || slices.Contains(falseWords, word) {
			return slices.Contains(trueWords, word), nil
		}
		return nil, errors.New("is neither yes nor no")
	case typeEnum:
		key := choiceKey(text)
		if i := slices.IndexFunc(f.Values, func(value string) bool { return choiceKey(value) == key }); i >= 0 {
			return f.Values[i], nil
		}
		return nil, fmt.Errorf("is not one of %s", strings.Join(f.Values, ", "))
	}
	return nil, fmt.Errorf("cannot be read as the unknown type %q", f.Type)
}

func (f Field) checkBounds(n decimal.Decimal, subject string) error {
	var fault string
	switch value := n.InexactFloat64(); {
	case f.Min != nil && value < *f.Min:
		fault = "is under the minimum of " + formatFloat(*f.Min)
	case f.Max != nil && value > *f.Max:
		fault = "is over the maximum of " + formatFloat(*f.Max)
	default:
		return nil
	}
	return errors.New(strings.TrimSpace(subject + " " + fault))
}

func (f Field) item() Field { return *cmp.Or(f.Of, &Field{Type: typeString}) }

func (l locale) list(f Field, v any) (any, error) {
	items := []any{}
	var faults []string
	for i, raw := range listItems(v) {
		if isMissing(raw) {
			continue
		}
		item, err := l.parse(f.item(), raw)
		if err != nil {
			if faults = append(faults, fmt.Sprintf("item %d: %v", i+1, err)); len(faults) == maxFaults {
				break
			}
		}
		items = append(items, item)
	}
	if len(faults) > 0 {
		return nil, errors.New(strings.Join(faults, "; "))
	}
	return items, f.checkBounds(decimal.NewFromInt(int64(len(items))), fmt.Sprintf("the list has %d items, which", len(items)))
}

// listItems does not split at commas, which occur within numbers, dates and names.
func listItems(v any) []any {
	if items, ok := fromCell(v).([]any); ok {
		return items
	}
	text, ok := v.(string)
	if !ok || asObject(v) != nil {
		return []any{v}
	}
	var items []any
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(";；、\n", r) }) {
		items = append(items, item)
	}
	return items
}

func (l locale) object(f Field, v any) (any, error) {
	members := maps.Clone(asObject(v))
	if members == nil {
		return nil, errors.New("it must be an object")
	}
	var faults []string
	for _, name := range slices.Sorted(maps.Keys(f.Fields)) {
		member, err := l.member(f, name, members)
		if err != nil {
			faults = append(faults, fmt.Sprintf("%s: %v", name, err))
		}
		members[name] = member
	}
	if len(faults) > 0 {
		return nil, errors.New(strings.Join(faults, "; "))
	}
	return members, nil
}

// member reads one member of an object under any spelling, and takes the other spellings out of members.
func (l locale) member(f Field, name string, members map[string]any) (any, error) {
	declared, raw, slip := f.Fields[name], members[name], ""
	for _, key := range slices.Sorted(maps.Keys(members)) {
		switch _, own := f.Fields[key]; {
		case own || isMissing(members[key]):
		case words.NearMiss(key, name):
			slip = key
		case !words.SameName(key, name):
		case !isMissing(raw) && !l.same(declared, raw, members[key]):
			return nil, fmt.Errorf("it is also given as %s, with another value", quote(key))
		default:
			raw = members[key]
			delete(members, key)
		}
	}
	if slip != "" && isMissing(raw) {
		return nil, fmt.Errorf("it is missing, and there is %s", quote(slip))
	}
	return l.parse(declared, raw)
}

func asObject(v any) map[string]any {
	members, _ := fromCell(v).(map[string]any)
	return members
}

// fromCell unpacks a list or an object that a table holds as JSON text.
func fromCell(v any) any {
	text, _ := v.(string)
	if text = trim(text); text == "" || (text[0] != '[' && text[0] != '{') || !json.Valid([]byte(text)) {
		return v
	}
	return decodeJSON(text)
}

func decodeJSON(valid string) (decoded any) {
	_ = exactjson.Decode(valid, &decoded) // Any valid JSON fits.
	return decoded
}

// plain copies a value into the types that JSON decodes to, since a Go caller
// may pass an int, a time or a []string.
func plain(v any) any {
	switch v := v.(type) {
	case nil, string, bool, json.Number:
		return v
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = plain(item)
		}
		return items
	case map[string]any:
		members := make(map[string]any, len(v))
		for name, member := range v {
			members[name] = plain(member)
		}
		return members
	}
	encoded, err := json.Marshal(v)
	if err != nil {
		return fmt.Sprint(v)
	}
	return decodeJSON(string(encoded))
}

func isMissing(v any) bool {
	switch v := v.(type) {
	case nil:
		return true
	case string:
		return trim(v) == ""
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !isMissing(item) })
	case map[string]any:
		return len(v) == 0
	}
	return false
}

func scalarText(v any) (string, bool) {
	switch v := v.(type) {
	case string:
		return trim(v), true
	case json.Number:
		return v.String(), true
	case bool:
		return strconv.FormatBool(v), true
	}
	return "", false
}

// trim also removes the zero-width characters that come along with pasted text.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}

// fold evens out width, letter case and white space. NFKC would go too far: it reads 10² as 102.
func fold(text string) string {
	return strings.Join(strings.Fields(strings.ToLower(norm.NFC.String(width.Fold.String(trim(text))))), " ")
}

// choiceKey makes "In store" equal to in_store. Hyphens stay, since A- is not A.
func choiceKey(text string) string { return strings.ReplaceAll(fold(text), " ", "_") }

func formatFloat(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }

func quote(text string) string { return strconv.Quote(shorten(text, 60)) }

// shorten keeps a case's text from swelling a message.
func shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return text
}
