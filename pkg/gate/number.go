package gate

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/shopspring/decimal"
	"golang.org/x/text/currency"
)

// maxDigits bounds a number's length and its exponent, so that 1e999999999 is never expanded.
const maxDigits = 100

var (
	jsonNumber = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][+-]?\d+)?$`)
	// typedNumber is sign, currency, sign, digits, multiplier and currency.
	typedNumber = regexp.MustCompile(`^([+-]?) ?([\pL\p{Sc}]*) ?([+-]?)([.,]?\d(?:[\d.,' ]*\d)?) ?([万萬亿億]?) ?([\pL\p{Sc}]*)$`)
	// grouped is thousands, or the Indian lakh and crore.
	grouped      = regexp.MustCompile(`^(\d+|[1-9]\d{0,2}(_\d{3})+|[1-9]\d?(_\d\d)+_\d{3})$`)
	eitherWay    = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	numberMarks  = strings.NewReplacer("−", "-", "’", "'")
	groupMarks   = strings.NewReplacer(".", "_", ",", "_", "'", "_", " ", "_")
	multipliers  = map[string]int32{"万": 4, "萬": 4, "亿": 8, "億": 8}
	errNotNumber = errors.New("is not a number: write it like 1299.50")
	errTooLong   = fmt.Errorf("is out of range: a number has up to %d digits", maxDigits)

	// pointCurrencies are written with a decimal point, so their comma marks thousands.
	pointCurrencies = strings.Fields("$ us$ hk$ £ ¥ ₹ ₩ usd gbp cny rmb jpy hkd inr krw yuan yen dollar dollars " +
		"元 圆 円 块 块钱 元整 人民币 美元 日元 港元 港币 英镑")
	otherCurrencies = strings.Fields("euro euros 欧元 kr zł kč")
)

// exactNumber reads a number in JSON's syntax.
func exactNumber(text string) (decimal.Decimal, error) {
	if !jsonNumber.MatchString(text) {
		return decimal.Zero, errNotNumber
	}
	if len(text) > 3*maxDigits {
		return decimal.Zero, errTooLong
	}
	n, err := decimal.NewFromString(text)
	if err != nil || n.Exponent() < -maxDigits || int(n.Exponent())+n.NumDigits() > maxDigits {
		return decimal.Zero, errTooLong
	}
	return n, nil
}

// number reads a number or an amount of money as a person types it.
func (l locale) number(text string) (decimal.Decimal, error) {
	text = numberMarks.Replace(fold(text))
	if strings.Contains(text, "e") && jsonNumber.MatchString(text) {
		return exactNumber(text)
	}
	// Accountants put a negative amount in brackets.
	if len(text) > 2 && text[0] == '(' && text[len(text)-1] == ')' {
		text = "-" + text[1:len(text)-1]
	}
	parts := typedNumber.FindStringSubmatch(text)
	if parts == nil {
		return decimal.Zero, errNotNumber
	}
	sign, before, digits, multiplier, after := parts[1]+parts[3], parts[2], parts[4], parts[5], parts[6]
	if len(sign) > 1 || !isCurrency(before) || !isCurrency(after) {
		return decimal.Zero, errNotNumber
	}
	pointCurrency := slices.Contains(pointCurrencies, before) || slices.Contains(pointCurrencies, after)
	at, err := l.decimalMark(digits, pointCurrency)
	if err != nil {
		return decimal.Zero, err
	}
	whole, fraction := digits, ""
	if at >= 0 {
		whole, fraction = digits[:at], "."+digits[at+1:]
	}
	if whole == "" {
		whole = "0"
	}
	if whole = groupMarks.Replace(whole); !grouped.MatchString(whole) {
		return decimal.Zero, errNotNumber
	}
	plain := strings.TrimPrefix(sign, "+") + strings.ReplaceAll(whole, "_", "") + fraction
	return exactNumber(fmt.Sprintf("%se%d", plain, multipliers[multiplier]))
}

// decimalMark finds the mark that starts the fraction, or returns -1.
func (l locale) decimalMark(digits string, pointCurrency bool) (int, error) {
	at := strings.LastIndexAny(digits, ".,")
	if at < 0 {
		return -1, nil
	}
	mark := digits[at : at+1]
	switch {
	case strings.Count(digits, mark) > 1 && strings.Contains(digits, ".") && strings.Contains(digits, ","):
		return -1, errNotNumber
	case strings.Count(digits, mark) > 1:
		return -1, nil
	case !eitherWay.MatchString(digits):
		return at, nil
	case l.decimal == "point" && mark == ".", l.decimal == "comma" && mark == ",":
		return at, nil
	case l.decimal != "", pointCurrency && mark == ",":
		return -1, nil
	}
	return -1, fmt.Errorf("is ambiguous, as %q may mark thousands or decimals: "+
		"write it like 1299 or 1.2990, or set gate.decimal to point or comma in the playbook", mark)
}

func isCurrency(word string) bool {
	if word == "" || slices.Contains(pointCurrencies, word) || slices.Contains(otherCurrencies, word) {
		return true
	}
	// A symbol may follow a country's letters, as in R$.
	if runes := []rune(word); len(runes) <= 3 && unicode.Is(unicode.Sc, runes[len(runes)-1]) {
		// Cents are a different unit, and k$ is a thousand dollars.
		return !strings.Contains(word, "¢") && (len(runes) == 1 || !strings.ContainsRune("kmb", runes[0]) || word == "mx$")
	}
	_, err := currency.ParseISO(word)
	return err == nil
}
