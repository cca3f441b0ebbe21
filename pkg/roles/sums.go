package roles

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/gavel/gavel/internal/text/words"
)

// mostOperands keeps the sums few enough that a wrong figure is unlikely to be among them.
const mostOperands = 8

var isoDate = regexp.MustCompile(`\d{4}-\d\d-\d\d`)

// underived returns the first of the figures that code cannot work out from the other numbers and dates in a text, or "".
func underived(figures []string, text string) string {
	if len(figures) == 0 {
		return ""
	}
	var operands, spans []float64
	for _, number := range words.Numbers(isoDate.ReplaceAllString(text, " ")) {
		if n, err := strconv.ParseFloat(number, 64); err == nil && !slices.Contains(figures, number) && !slices.Contains(operands, n) {
			operands = append(operands, n)
		}
	}
	dates := isoDate.FindAllString(text, -1)
	for i, from := range dates {
		for _, to := range dates[:i] {
			a, errA := time.Parse(time.DateOnly, from)
			if b, errB := time.Parse(time.DateOnly, to); errA == nil && errB == nil {
				spans = append(spans, a.Sub(b).Hours()/24)
			}
		}
	}
	operands = firstOf(operands, mostOperands)
	for _, figure := range figures {
		n, err := strconv.ParseFloat(figure, 64)
		if err != nil || !slices.ContainsFunc(append(results(operands), spans...), func(r float64) bool { return math.Abs(math.Abs(r)-math.Abs(n)) < 0.0051 }) {
			return figure
		}
		operands = append(operands, n) // One step may lead to the next.
	}
	return ""
}

// results lists what one step of arithmetic gives on two or three of the numbers, and the totals of the first few.
func results(numbers []float64) (all []float64) {
	total := 0.0
	for i, a := range numbers {
		total += a
		all = append(all, total)
		for j, b := range numbers[:i] {
			all = append(all, a+b, a-b, a*b, a/b, b/a, a*b/100)
			for _, c := range numbers[:j] {
				all = append(all, a+b+c, a+b-c, a-b+c, a-b-c)
			}
		}
	}
	return all
}
