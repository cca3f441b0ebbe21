package gate

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/currency"
)

// pointCurrencies are written with a decimal point, so their comma marks thousands.
var pointCurrencies = strings.Fields("$ us$ hk$ £ ¥ ₹ ₩ rs usd gbp cny rmb jpy hkd inr krw yuan yen dollar dollars " +
	"元 圆 円 块 块钱 元整 人民币 美元 日元 港元 港币 英镑")

func takesPoint(sign string) bool { return slices.Contains(pointCurrencies, sign) }

// currencySigns maps each folded sign or word to the ISO codes that it can stand for.
var currencySigns = sync.OnceValue(func() map[string][]string {
	signs := map[string][]string{}
	for code, names := range map[string]string{
		"CNY": "rmb yuan 元 圆 块 块钱 元整 人民币", "TWD": "元", "HKD": "元 港元 港币", "JPY": "yen 円 日元", "USD": "us$ 美元", "GBP": "英镑",
		"EUR": "euro euros 欧元", "INR": "rs", "CHF": "fr sfr", "CAD": "c$", "AUD": "au$", "SGD": "s$ sg$", "PLN": "zł", "CZK": "kč",
	} {
		for _, name := range strings.Fields(names) {
			signs[name] = append(signs[name], code)
		}
	}
	for units := currency.Query(); units.Next(); {
		for _, form := range []currency.Formatter{currency.Symbol, currency.NarrowSymbol} {
			// Other signs that are letters, such as K and R, are as likely to be a multiplier or a slip.
			sign := fold(fmt.Sprint(form(units.Unit())))
			if (sign == "kr" || sign == "rs" || strings.ContainsFunc(sign, isSymbol)) && !slices.Contains(signs[sign], units.Unit().String()) {
				signs[sign] = append(signs[sign], units.Unit().String())
			}
		}
	}
	signs["dollar"], signs["dollars"] = signs["$"], signs["$"]
	return signs
})

func isSymbol(r rune) bool { return unicode.Is(unicode.Sc, r) }

// codesOf lists the currencies that a folded sign can stand for. A symbol that is not known stands for itself.
func codesOf(sign string) []string {
	if codes := currencySigns()[sign]; codes != nil {
		return codes
	}
	// A symbol may follow a country's letters. Cents are a different unit, and k$ is a thousand dollars.
	runes := []rune(sign)
	symbol := len(runes) > 0 && len(runes) <= 3 && isSymbol(runes[len(runes)-1]) &&
		!strings.Contains(sign, "¢") && (len(runes) == 1 || !strings.ContainsRune("kmb", runes[0]))
	if _, err := currency.ParseISO(sign); err == nil || symbol {
		return []string{strings.ToUpper(sign)}
	}
	return nil
}

func isCurrency(sign string) bool { return sign == "" || codesOf(sign) != nil }

func (l locale) checkCurrency(sign string) error {
	if sign == "" {
		return nil
	}
	if l.currency != "" && !slices.Contains(codesOf(sign), l.currency) {
		return fmt.Errorf("is in %s, and the playbook's currency is %s: convert it", strings.ToUpper(sign), l.currency)
	}
	if l.sawCurrency != nil {
		l.sawCurrency(sign)
	}
	return nil
}

var signLike = regexp.MustCompile(`\p{Latin}{0,2}\p{Sc}|\p{Latin}+|[美欧日港]元|英镑|港币|人民币|[円元]`)

// ForeignCurrency returns a currency in a text that cannot be the case's own, unless the figure stands beside one that can.
func ForeignCurrency(text, figure, own string) (foreign string) {
	digits := strings.TrimFunc(figure, func(r rune) bool { return !unicode.IsDigit(r) })
	for _, at := range signLike.FindAllStringIndex(text, -1) {
		written := text[at[0]:at[1]]
		codes := codesOf(fold(written))
		switch {
		case own == "" || codes == nil:
		case currencySigns()[fold(written)] == nil && written != strings.ToUpper(written): // A word such as "all" or "try".
		case !slices.ContainsFunc(codes, func(code string) bool { return slices.Contains(codesOf(fold(own)), code) }):
			foreign = written
		case digits != "" && (strings.HasSuffix(strings.TrimSpace(text[:at[0]]), digits) || strings.HasPrefix(strings.TrimSpace(text[at[1]:]), digits)):
			return ""
		}
	}
	return foreign
}

// shownAs checks the currency that a spreadsheet showed beside a number, unless the number has since been amended.
func (l locale) shownAs(f Field, raw any, shown string) error {
	number, sign, _ := strings.Cut(shown, " ")
	if sign = fold(sign); raw != json.Number(number) || !isCurrency(sign) || f.Type != typeMoney && f.Type != typeNumber {
		return nil
	}
	if err := l.checkCurrency(sign); err != nil {
		return fmt.Errorf("%s %w", quote(shown), err)
	}
	return nil
}

// signed is a fact, and a currency that it is written in.
type signed struct{ path, sign string }

// settleCurrency finds the one currency of a case. A fact named currency speaks for the amounts that have no sign.
func (in *inspection) settleCurrency() {
	const field = "currency"
	stated, _ := firstSpelling(in.given, field).(string)
	if stated = fold(stated); stated != "" && isCurrency(stated) {
		if err := in.locale.checkCurrency(stated); err != nil && !in.faulty[field] {
			in.demand(field, "%s: the case %v", field, err)
		}
		in.signs = append(in.signs, signed{field, stated})
	}
	if in.report.Currency = in.locale.currency; in.report.Currency != "" || len(in.signs) == 0 {
		return
	}
	plainest := slices.MinFunc(in.signs, func(a, b signed) int { return len(codesOf(a.sign)) - len(codesOf(b.sign)) })
	for _, other := range in.signs {
		if !slices.ContainsFunc(codesOf(other.sign), func(code string) bool { return slices.Contains(codesOf(plainest.sign), code) }) {
			in.problem(slices.Compact([]string{plainest.path, other.path}), fmt.Sprintf("%s is in %s and %s is in %s: give every amount in one currency",
				plainest.path, strings.ToUpper(plainest.sign), other.path, strings.ToUpper(other.sign)))
			return
		}
	}
	in.report.Currency = strings.ToUpper(plainest.sign)
}
