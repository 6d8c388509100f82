package datetime

// ISODateBytes is the length of a date in the usual form.
const ISODateBytes = len("2024-01-31")

// ISODate reads the yyyy-MM-dd at the start of a text.
func ISODate(text string) (days int32, ok bool) {
	if len(text) < ISODateBytes || text[4] != '-' || text[7] != '-' {
		return 0, false
	}
	year := twoDigitsAt(text, 0)*100 + twoDigitsAt(text, 2)
	days, ok = MakeDate(year, twoDigitsAt(text, 5), twoDigitsAt(text, 8))
	return days, ok && year <= 9999
}

// ISOTime reads the yyyy-MM-dd[ HH:mm[:ss[.SSSSSS]]] at the start of a text, which may have a T for the space.
// It is tuned for the columns of files, nearly all of which are in this form: every field is at a fixed offset.
func ISOTime(text string) (wall int64, rest string, ok bool) {
	days, ok := ISODate(text)
	if !ok {
		return 0, "", false
	}
	wall = int64(days) * MicrosPerDay
	rest = text[ISODateBytes:]
	if len(rest) < len(" 00:00") || rest[0] != ' ' && rest[0] != 'T' || rest[3] != ':' {
		return wall, rest, rest == ""
	}
	hour := twoDigitsAt(rest, 1)
	minute := twoDigitsAt(rest, 4)
	rest = rest[6:]
	var second, fraction int
	if len(rest) >= 3 && rest[0] == ':' {
		second = twoDigitsAt(rest, 1)
		rest = rest[3:]
		if len(rest) > 1 && rest[0] == '.' {
			rest = rest[1:]
			// Past the microseconds, only zeros are taken.
			for unit := MicrosPerSecond / 10; rest != "" && rest[0]-'0' <= 9 && (unit > 0 || rest[0] == '0'); unit /= 10 {
				fraction += unit * int(rest[0]-'0')
				rest = rest[1:]
			}
		}
	}
	wall += int64((hour*60+minute)*60+second)*MicrosPerSecond + int64(fraction)
	return wall, rest, hour < 24 && minute < 60 && second < 60
}

func twoDigitsAt(text string, at int) int {
	high := text[at] - '0'
	low := text[at+1] - '0'
	if high <= 9 && low <= 9 {
		return int(high)*10 + int(low)
	}
	return 1 << 16 // No field is as large.
}
