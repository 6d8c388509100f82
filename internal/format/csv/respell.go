package csv

import (
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/spark/csvtext"
)

func cutDigits(text string) (digits, rest string) {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}

// respellNumber appends, as Spark spells it, a number that has a decimal mark and perhaps its digits in
// groups of three.
func respellNumber(dst []byte, text string, mark byte) (_ []byte, ok bool) {
	for _, minus := range [...]string{"-", "\u2212"} {
		if rest, negative := strings.CutPrefix(text, minus); negative {
			dst = append(dst, '-')
			text = rest
			break
		}
	}
	first, text := cutDigits(text)
	dst = append(dst, first...)
	ok = first != "" && (first[0] != '0' || len(first) == 1)
	for ok && text != "" && text[0] != mark {
		var group string
		switch {
		case text[0] == '.' || text[0] == ',':
			group, text = cutDigits(text[1:])
		case strings.HasPrefix(text, "\u00a0"):
			group, text = cutDigits(text[len("\u00a0"):])
		case strings.HasPrefix(text, "\u202f"):
			group, text = cutDigits(text[len("\u202f"):])
		}
		dst = append(dst, group...)
		ok = len(group) == 3 && len(first) <= 3 && first != "0"
	}
	if !ok || text == "" {
		return dst, ok
	}
	fraction, rest := cutDigits(text[1:])
	return append(append(dst, '.'), fraction...), fraction != "" && rest == ""
}

// A dateForm says how sure a reading of a date is.
type dateForm uint8

const (
	noDate      dateForm = iota
	certainDate          // it means the same in either order
	orderedDate          // it depends on whether the day or the month is first
	shortDate            // its year lacks the century
)

// respellDate appends, in the form that datetime.ISOTime reads, a date of three fields and perhaps a time:
// 31/01/2024, 1/31/2024 1:05 PM, 31.01.2024, 2024/01/31, 31-Jan-2024 or January 31, 2024.
func respellDate(dst []byte, text string, monthFirst bool) ([]byte, dateForm) {
	var fields [3]string
	var gaps [2]string
	for i := range fields {
		if i > 0 {
			rest := strings.TrimLeft(text, "/-., ")
			gaps[i-1] = text[:len(text)-len(rest)]
			text = rest
			if gaps[i-1] == "" || len(gaps[i-1]) > 2 {
				return dst, noDate
			}
		}
		fields[i], text = cutDigits(text)
		if fields[i] == "" {
			end := strings.IndexAny(text, "/-., ")
			if end < 0 || monthNumber(text[:end]) == 0 {
				return dst, noDate
			}
			fields[i] = text[:end]
			text = text[end:]
		}
	}
	year, month, day, form := orderFields(fields, gaps, monthFirst)
	y, err := strconv.Atoi(year)
	m, _ := strconv.Atoi(month) // A name is 0.
	d, _ := strconv.Atoi(day)
	m += monthNumber(month)
	if form == orderedDate && m == d {
		form = certainDate
	}
	if len(year) == 2 && form != noDate && gaps[0] != "." {
		y = 2000
		form = shortDate
	}
	days, ok := datetime.MakeDate(y, m, d)
	if err != nil || !ok || y < 1000 || y > 9999 || len(day) > 2 {
		return dst, noDate
	}
	if dst, ok = respellClock(datetime.AppendDate(dst, days), text); !ok {
		return dst, noDate
	}
	return dst, form
}

func orderFields(f [3]string, gaps [2]string, monthFirst bool) (year, month, day string, form dateForm) {
	switch {
	case f[0][0] > '9':
		return f[2], f[0], f[1], certainDate
	case f[1][0] > '9' && len(f[0]) == 4:
		return f[0], f[1], f[2], certainDate
	case f[1][0] > '9':
		return f[2], f[1], f[0], certainDate
	case gaps[0] != gaps[1] || gaps[0] != "/" && gaps[0] != "-" && gaps[0] != "." || len(f[1]) > 2:
	case len(f[0]) == 4 && (gaps[0] != "." || len(f[1])+len(f[2]) == 4): // 2024.1.2 is a version.
		return f[0], f[1], f[2], certainDate
	case gaps[0] == ".":
		return f[2], f[1], f[0], certainDate
	case len(f[0]) > 2 || gaps[0] == "-" && len(f[2]) == 2: // 10-11-12 is as likely a code.
	case monthFirst:
		return f[2], f[0], f[1], orderedDate
	default:
		return f[2], f[1], f[0], orderedDate
	}
	return "", "", "", noDate
}

// monthNumber returns the month that an English name or its first three letters stand for, or 0.
func monthNumber(name string) int {
	for month := 1; month <= 12 && len(name) >= 3; month++ {
		if full := datetime.MonthName(month); strings.EqualFold(name, full) || strings.EqualFold(name, full[:3]) {
			return month
		}
	}
	return 0
}

// respellClock appends the time that follows a date, if any does, with an hour of two digits from 00 to 23.
func respellClock(dst []byte, text string) (_ []byte, ok bool) {
	if text == "" {
		return dst, true
	}
	digits, rest := cutDigits(strings.TrimLeft(text, ", T"))
	hour, err := strconv.Atoi(digits)
	at := len(rest) - 2
	if at > 0 && rest[at+1]|0x20 == 'm' && (rest[at]|0x20 == 'a' || rest[at]|0x20 == 'p') && hour <= 12 {
		hour %= 12
		if rest[at]|0x20 == 'p' {
			hour += 12
		}
		rest = csvtext.TrimRight(rest[:at])
	}
	return append(append(dst, ' ', byte('0'+hour/10), byte('0'+hour%10)), rest...), err == nil && hour < 24
}
