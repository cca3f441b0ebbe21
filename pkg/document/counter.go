package document

import (
	"fmt"
	"strconv"
	"strings"
)

// spell writes a list's number in one of Word's formats, which HTML's are mapped to.
func spell(n int, format string) string {
	if n < 1 || n > 3999 {
		return strconv.Itoa(n)
	}
	switch format {
	case "none":
		return ""
	case "lowerLetter":
		return strings.Repeat(string(rune('a'+(n-1)%26)), (n-1)/26+1)
	case "upperLetter":
		return strings.ToUpper(spell(n, "lowerLetter"))
	case "lowerRoman":
		return strings.ToLower(roman(n))
	case "upperRoman":
		return roman(n)
	case "decimalZero":
		return fmt.Sprintf("%02d", n)
	case "chineseCounting", "chineseCountingThousand", "taiwaneseCounting", "taiwaneseCountingThousand", "japaneseCounting":
		return chinese(n)
	case "decimalEnclosedCircle", "decimalEnclosedCircleChinese":
		if n <= 20 {
			return string(rune('①' + n - 1))
		}
	}
	return strconv.Itoa(n)
}

func roman(n int) string {
	var out strings.Builder
	values := []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1}
	for i, letters := range strings.Fields("M CM D CD C XC L XL X IX V IV I") {
		for ; n >= values[i]; n -= values[i] {
			out.WriteString(letters)
		}
	}
	return out.String()
}

func chinese(n int) string {
	digits, units := []rune("零一二三四五六七八九"), []string{"千", "百", "十", ""}
	out, gap := "", false
	for i, place := range []int{1000, 100, 10, 1} {
		digit := n / place % 10
		if digit == 0 {
			gap = out != ""
			continue
		}
		if gap {
			out, gap = out+"零", false
		}
		out += string(digits[digit]) + units[i]
	}
	if n >= 10 && n < 20 {
		return strings.TrimPrefix(out, "一")
	}
	return out
}
