package gate

import (
	"regexp"
	"slices"
)

// What programs and people put where they have no value.
var (
	// nullText is how exports write null. Null, with one capital, is a surname.
	nullText = regexp.MustCompile(`^(?:NULL|null|\\N|\(null\)|<null>|<nil>|NaT)$`)
	// zeroDate is the zero of Go, .NET, MySQL, Windows, SQL Server or a spreadsheet.
	zeroDate = regexp.MustCompile(`^(?:0000-00-00|(?:0001|1601|1753|1900)-01-01|1900-01-00|1899-12-3[01]|0?[01][/.]0?[01][/.](?:0001|1900))(?:[T ].*)?$`)
	// cellError is a spreadsheet's error, or the marks of a column too narrow for its number.
	cellError = regexp.MustCompile(`^(?:#(?:N/[AD]|NV|DIV/0!|[A-Z]{3,8}[!?]|GETTING_DATA)|#{3,}|Err:5\d\d)$`)
	notKnown  = regexp.MustCompile(`^(?:(?i:n/a|<na>|undefined|tbd)|NaN|nan|\[object Object\]|[-–—?]+)$`)
)

// saysNothing reports whether text is blank, or is only what a program wrote for want of any.
func saysNothing(text string) bool {
	text = trim(text)
	return text == "" || nullText.MatchString(text) || cellError.MatchString(text)
}

// leftEmpty reports whether a fact counts as not given. A mark for "not known" never earns
// a default, nor passes for an absent amount: there it is read, and so refused as malformed.
func (f *fact) leftEmpty(raw any) bool {
	if isMissing(raw) || f.Type == typeList && isMissing(listItems(raw)) || f.Type == typeObject && isMissing(fromCell(raw)) {
		return true
	}
	text, _ := raw.(string)
	switch text = trim(text); {
	case text == "", slices.ContainsFunc(f.Values, func(choice string) bool { return choiceKey(choice) == choiceKey(text) }):
		return false
	case nullText.MatchString(text), f.Type == typeDate && zeroDate.MatchString(text):
		return true
	}
	return f.Default == nil && (f.hard || f.Type == typeString) && (cellError.MatchString(text) || notKnown.MatchString(text))
}
