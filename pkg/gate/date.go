package gate

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	// timeOfDay captures a Chinese date's last character, the hour, the minute, am or pm, UTC, and the offset's sign, hours and minutes.
	timeOfDay = regexp.MustCompile(`(?:t|,? |(日))([01]?\d|2[0-3]):([0-5]\d)(?::[0-6]\d(?:[.,]\d+)?)?` +
		`(?: ?([ap])m)?(?: ?(z|utc|gmt))?(?: ?([+-])(\d\d)(?::?(\d\d))?)?$`)
	weekday      = regexp.MustCompile(`^(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?,? `)
	yearFirst    = regexp.MustCompile(`^(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?) ?[日号]?$`)
	compactDate  = regexp.MustCompile(`^((?:19|20)\d\d)(\d\d)(\d\d)$`)
	daySerial    = regexp.MustCompile(`^[2-6]\d{4}(?:[.,]\d+)?$`)
	yearLast     = regexp.MustCompile(`^(\d\d?) ?[-/.] ?(\d\d?) ?[-/.] ?(\d{4})$`)
	dayThenMonth = regexp.MustCompile(`^(\d\d?)(?:st|nd|rd|th|\.)?(?: of)?[ -]?([a-z]{3,9})\.?,?[ -]?(\d{4})$`)
	monthThenDay = regexp.MustCompile(`^([a-z]{3,9})\.?[ -](\d\d?)(?:st|nd|rd|th)?(?:, ?|[ -])(\d{4})$`)

	errNotDate = errors.New("is not a date: write it like 2026-03-04, with all four digits of the year")
)

// local gives a moment in the playbook's zone.
func (l locale) local(moment time.Time) time.Time { return moment.In(cmp.Or(l.zone, time.UTC)) }

// date reads a date as a person types it. A time with a zone is a moment, whose date is that in the playbook's zone.
func (l locale) date(text string) (time.Time, error) {
	text = fold(text)
	day, err := l.day(weekday.ReplaceAllString(timeOfDay.ReplaceAllString(text, "$1"), ""))
	clock := timeOfDay.FindStringSubmatch(text)
	if err != nil || clock == nil || clock[5]+clock[6] == "" {
		return day, err
	}
	hour, offset := atoi(clock[2]), 60*atoi(clock[7])+atoi(clock[8])
	if clock[4] != "" {
		hour %= 12
	}
	if clock[4] == "p" {
		hour += 12
	}
	if clock[6] == "-" {
		offset = -offset
	}
	year, month, date := l.local(day.Add(time.Duration(60*hour+atoi(clock[3])-offset) * time.Minute)).Date()
	// 9999-12-31T23:59:59Z stands for no end, in any zone.
	if year > 9999 {
		return day, nil
	}
	return calendarDate(year, int(month), date)
}

func (l locale) day(text string) (time.Time, error) {
	for _, form := range []*regexp.Regexp{yearFirst, compactDate} {
		if m := form.FindStringSubmatch(text); m != nil {
			return calendarDate(atoi(m[1]), atoi(m[2]), atoi(m[3]))
		}
	}
	if m := yearLast.FindStringSubmatch(text); m != nil {
		return l.orderedDate(atoi(m[1]), atoi(m[2]), atoi(m[3]))
	}
	if m := dayThenMonth.FindStringSubmatch(text); m != nil && monthNamed(m[2]) > 0 {
		return calendarDate(atoi(m[3]), monthNamed(m[2]), atoi(m[1]))
	}
	if m := monthThenDay.FindStringSubmatch(text); m != nil && monthNamed(m[1]) > 0 {
		return calendarDate(atoi(m[3]), monthNamed(m[1]), atoi(m[2]))
	}
	if daySerial.MatchString(text) {
		// Workbooks count from 1900 or from 1904, and the number does not say which.
		return time.Time{}, errors.New("is not a date, though it may be a spreadsheet's day number: format the column as a date, or write it like 2026-03-04")
	}
	return time.Time{}, errNotDate
}

func (l locale) orderedDate(first, second, year int) (time.Time, error) {
	dmy, dmyErr := calendarDate(year, second, first)
	mdy, mdyErr := calendarDate(year, first, second)
	fitsDMY, fitsMDY := dmyErr == nil, mdyErr == nil
	switch {
	case !fitsDMY && !fitsMDY:
		return time.Time{}, dmyErr
	case l.dateOrder == "dmy" && !fitsDMY, l.dateOrder == "mdy" && !fitsMDY:
		// Reading it the other way would hide that its neighbours are being misread.
		return time.Time{}, fmt.Errorf("does not fit the playbook's gate.date_order, %s: write it like 2026-03-04", l.dateOrder)
	case l.dateOrder == "dmy", !fitsMDY, first == second:
		return dmy, nil
	case l.dateOrder == "mdy", !fitsDMY:
		return mdy, nil
	}
	return time.Time{}, fmt.Errorf("is ambiguous, as it may be %s or %s: write one of those, or set gate.date_order to dmy or mdy in the playbook",
		dmy.Format(time.DateOnly), mdy.Format(time.DateOnly))
}

func calendarDate(year, month, day int) (time.Time, error) {
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if year < 1 || int(date.Month()) != month || date.Day() != day {
		return time.Time{}, errors.New("is not a day in the calendar")
	}
	return date, nil
}

func monthNamed(name string) int {
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), name) {
			return int(month)
		}
	}
	return 0
}

// atoi is for the few digits that a pattern has already matched.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
