package gate

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/shopspring/decimal"
)

// maxDigits bounds a number's length and its exponent, so that 1e999999999 is never expanded.
const maxDigits = 100

var (
	jsonNumber = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][+-]?\d+)?$`)
	// typedNumber is sign, currency, sign, digits, a mark for no cents, multiplier, sign, currency and sign.
	typedNumber = regexp.MustCompile(`^([+-]?) ?([\pL\p{Sc}]*) ?([+-]?) ?([.,]?\d(?:[\d.,' ]*\d)?)([.,/]--?)? ?([万萬亿億]?) ?(-?) ?([\pL\p{Sc}]*) ?(-?)$`)
	// abbreviated is a currency whose full stop is no decimal point.
	abbreviated = regexp.MustCompile(`\b(rs|kr|s?fr)\.`)
	// bracketed is how accountants write a negative amount, with the currency inside or outside.
	bracketed  = regexp.MustCompile(`^([^\d()]*)\(([^()]+)\)([^\d()]*)$`)
	ledgerSide = regexp.MustCompile(`^(?:dr|cr|db|debit|credit)\b.*\d|\d.*(?:\b|\d)(?:dr|cr|db|debit|credit)\.?$|\d(?:dr|cr)$`)
	// grouped is thousands, or the Indian lakh and crore.
	grouped      = regexp.MustCompile(`^(\d+|[1-9]\d{0,2}(_\d{3})+|[1-9]\d?(_\d\d)+_\d{3})$`)
	eitherWay    = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	numberMarks  = strings.NewReplacer("−", "-", "–", "-", "—", "-", "’", "'")
	groupMarks   = strings.NewReplacer(".", "_", ",", "_", "'", "_", " ", "_")
	multipliers  = map[string]int32{"万": 4, "萬": 4, "亿": 8, "億": 8}
	errNotNumber = errors.New("is not a number: write it like 1299.50")
	errEitherWay = errors.New("is ambiguous, as its mark may be for thousands or for decimals")
	errTooLong   = fmt.Errorf("is out of range: a number has up to %d digits", maxDigits)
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
	if ledgerSide.MatchString(text) {
		return decimal.Zero, errors.New("is a debit or a credit, whose sign depends on whose books it is in: write it with a minus sign or with none")
	}
	parts := typedNumber.FindStringSubmatch(bracketed.ReplaceAllString(abbreviated.ReplaceAllString(text, "$1"), "-$1$2$3"))
	if parts == nil {
		return decimal.Zero, errNotNumber
	}
	sign, before, digits, noCents, multiplier, after := parts[1]+parts[3]+parts[7]+parts[9], parts[2], parts[4], parts[5], parts[6], parts[8]
	if len(sign) > 1 || !isCurrency(before) || !isCurrency(after) {
		return decimal.Zero, errNotNumber
	}
	if err := cmp.Or(l.checkCurrency(before), l.checkCurrency(after)); err != nil {
		return decimal.Zero, err
	}
	if noCents != "" && noCents[0] != '/' {
		digits += noCents[:1] + "00"
	}
	at, err := l.decimalMark(digits, takesPoint(before) || takesPoint(after))
	if errors.Is(err, errEitherWay) {
		return decimal.Zero, bothReadings(strings.TrimPrefix(sign, "+"), digits, multiplier)
	}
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
	return -1, errEitherWay
}

// bothReadings offers digits such as 2,500 in two forms that each have one reading.
func bothReadings(sign, digits, multiplier string) error {
	whole, last := digits[:len(digits)-4], digits[len(digits)-3:]
	fraction := strings.TrimRight(last, "0")
	if len(fraction) == len(last) {
		fraction += "0"
	}
	return fmt.Errorf("%w: write %s or %s, or set gate.decimal to point or comma in the playbook",
		errEitherWay, sign+whole+last+multiplier, sign+strings.TrimSuffix(whole+"."+fraction, ".")+multiplier)
}
