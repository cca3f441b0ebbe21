package words

import (
	"regexp"
	"strconv"
	"strings"
)

// maxPlaces bounds a run of scale words, which no real number repeats.
const maxPlaces = 16

var (
	figures      = regexp.MustCompile(`^[-−.]?[0-9]+(?:[.,][0-9]+)*|[0-9]+(?:[.,][0-9]+)*`)
	commaGroups  = regexp.MustCompile(`^-?[0-9]{1,3}(?:,[0-9]{2,3})*,[0-9]{3}(?:\.[0-9]+)?$`)
	commaDecimal = regexp.MustCompile(`^-?(?:[0-9]+|[0-9]{1,3}(?:\.[0-9]{3})+),[0-9]{2}$`)

	// zeros is how many places a scale word moves the decimal point.
	zeros = map[string]int{"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8}
	// "One" is a number before these, and often a pronoun elsewhere.
	measures = setOf("second minute hour day week month year business working calendar percent dollar euro pound yuan cent item unit")
)

// Numbers returns the numbers in text, in order, each in one spelling: 59.90
// gives 59.9, and 1,299 gives 1299. English and Chinese number words count
// where they can be nothing else.
func Numbers(text string) []string {
	var numbers []string
	whole := Atoms(text)
	atoms := make([]string, 0, len(whole))
	for _, atom := range whole {
		if strings.Contains(atom, "-") && isLetter(first(atom)) {
			atoms = append(atoms, strings.Split(atom, "-")...)
		} else {
			atoms = append(atoms, atom)
		}
	}
	at := func(i int) string {
		if i < 0 || i >= len(atoms) {
			return ""
		}
		return atoms[i]
	}
	for i := 0; i < len(atoms); i++ {
		atom := atoms[i]
		switch {
		case strings.ContainsFunc(atom, isDigit):
			places := zeros[at(i+1)]
			for _, r := range atom {
				places += zeros[string(r)]
			}
			for _, figure := range figures.FindAllString(atom, -1) {
				numbers = append(numbers, readFigure(figure, min(places, maxPlaces))...)
			}
		case isNumeral(first(atom)):
			if n, ok := ChineseNumber(atom); ok && countsSomething(at(i-1), atom, at(i+1)+at(i+2)) {
				numbers = append(numbers, strconv.Itoa(n))
			}
		default:
			n, used := englishNumber(atoms[i:])
			if used > 1 || used == 1 && (n != 1 || measures[at(i+1)]) {
				numbers = append(numbers, strconv.Itoa(n))
				i += used - 1
			}
		}
	}
	return numbers
}

func readFigure(figure string, places int) []string {
	figure = strings.Replace(figure, "−", "-", 1)
	switch {
	case commaGroups.MatchString(figure):
		figure = strings.ReplaceAll(figure, ",", "")
	case commaDecimal.MatchString(figure):
		figure = strings.Replace(strings.ReplaceAll(figure, ".", ""), ",", ".", 1)
	}
	parts := strings.Split(figure, ",")
	for i, part := range parts {
		// 3.2.1 is a clause or a version, and has no other spelling.
		if strings.Count(part, ".") < 2 {
			parts[i] = plainDecimal(part, places)
		}
	}
	return parts
}

// plainDecimal works on the digits, so that no length of number loses any.
func plainDecimal(figure string, places int) string {
	figure, negative := strings.CutPrefix(figure, "-")
	whole, fraction, _ := strings.Cut(figure, ".")
	fraction += strings.Repeat("0", places)
	whole = strings.TrimLeft(whole+fraction[:places], "0")
	if whole == "" {
		whole = "0"
	}
	if fraction = strings.TrimRight(fraction[places:], "0"); fraction != "" {
		whole += "." + fraction
	}
	if negative && whole != "0" {
		return "-" + whole
	}
	return whole
}

var smallNumbers = func() map[string]int {
	values := map[string]int{}
	for n, word := range strings.Fields(`zero one two three four five six seven eight nine ten eleven twelve
		thirteen fourteen fifteen sixteen seventeen eighteen nineteen`) {
		values[word] = n
	}
	for n, word := range strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety") {
		values[word] = 20 + 10*n
	}
	return values
}()

var englishScales = map[string]int{"thousand": 1e3, "million": 1e6, "billion": 1e9}

// englishNumber reads the number that atoms begin with, and says how many it used.
func englishNumber(atoms []string) (value, used int) {
	total, group, lastScale := 0, 0, 0
	// room is what the next word must stay under: after "twenty" only a unit can follow.
	room := 100
	for i, word := range atoms {
		n, small := smallNumbers[word]
		scale := englishScales[word]
		switch {
		case small && n < room:
			group += n
			if room = 0; n >= 20 {
				room = 10
			}
		case word == "hundred" && group > 0 && group < 100:
			group, room = group*100, 100
		case scale > 0 && group > 0 && (lastScale == 0 || scale < lastScale):
			total, group, lastScale, room = total+group*scale, 0, scale, 100
		case word == "and" && i > 0 && i == used && room == 100,
			word == "a" && i == 0:
			if i == 0 {
				group, room = 1, 0
			}
			continue
		default:
			return total + group, used
		}
		used = i + 1
	}
	return total + group, used
}

var (
	chineseDigits = map[rune]int{'零': 0, '〇': 0, '一': 1, '二': 2, '两': 2, '兩': 2, '三': 3, '四': 4, '五': 5, '六': 6, '七': 7, '八': 8, '九': 9}
	chineseScales = map[rune]int{'十': 10, '百': 100, '千': 1000, '万': 1e4, '萬': 1e4, '亿': 1e8, '億': 1e8}
)

func isNumeral(r rune) bool {
	if r < '〇' {
		return false
	}
	_, digit := chineseDigits[r]
	return digit || chineseScales[r] > 0
}

// countsSomething tells 七天 and 第五 from 一起 and 十分.
func countsSomething(before, numeral, after string) bool {
	switch {
	case len(numeral) > len("一") || before == "第":
		return true
	case numeral == "一":
		return strings.HasPrefix(after, "个月") || strings.HasPrefix(after, "小时") || strings.ContainsRune("天日周年元倍", first(after))
	}
	return strings.HasPrefix(after, "小时") || after == "分钟" || strings.ContainsRune("天日周月年元块倍个次件台条折", first(after))
}

// ChineseNumber reads a well-formed numeral such as 三十 or 一千零五. It refuses
// runs such as 万一 and 三四 that are not one number.
func ChineseNumber(numeral string) (int, bool) {
	total, group, digit := 0, 0, 0
	lastScale, lastLarge := 0, 0
	afterZero := false
	for i, r := range numeral {
		n, isDigit := chineseDigits[r]
		scale := chineseScales[r]
		switch {
		case isDigit && digit == 0:
			digit, afterZero = n, afterZero || n == 0
			continue
		case scale >= 1e4 && group+digit > 0 && (lastLarge == 0 || scale < lastLarge):
			total, group, lastLarge = total+(group+digit)*scale, 0, scale
		case scale > 0 && scale < 1e4 && (digit > 0 || scale == 10 && (i == 0 || afterZero)) && (lastScale == 0 || scale < lastScale):
			group += max(digit, 1) * scale
		default:
			return 0, false
		}
		digit, lastScale, afterZero = 0, scale, false
	}
	// 一百五 is 150, and 一百零五 is 105.
	if lastScale > 0 && !afterZero {
		digit *= lastScale / 10
	}
	return total + group + digit, numeral != ""
}
