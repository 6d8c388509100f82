package datetime

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

func zoneNamed(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := LoadZone(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

// spelled returns a parsed time in UTC, or "" for one that did not parse.
func spelled(micros int64, ok bool) string {
	if !ok {
		return ""
	}
	return string(AppendTimestamp(nil, micros))
}

func TestCalendarAgreesWithGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 200_000 {
		days := int32(i - 150_000)
		if i%2 == 0 {
			days = int32(random.Uint32())
		}
		want := time.Unix(int64(days)*86400, 0).UTC()
		year, month, day := Civil(days)
		weekYear, week := ISOWeek(days)
		wantWeekYear, wantWeek := want.ISOWeek()
		back, ok := ParseDate(string(AppendDate(nil, days)))
		if year != want.Year() || month != int(want.Month()) || day != want.Day() || DayOfYear(days) != want.YearDay() ||
			(Weekday(days)+1)%7 != int(want.Weekday()) || weekYear != wantWeekYear || week != wantWeek || !ok || back != days {
			t.Fatalf("day %d is %v, but got %d-%d-%d, week %d, read back as %d", days, want, year, month, day, week, back)
		}
	}
}

func TestParseTimestamp(t *testing.T) {
	zone := zoneNamed(t, "America/Los_Angeles")
	for text, want := range map[string]string{
		"2024":                                "2024-01-01 08:00:00",
		" 2024-3-7T1:2 ":                      "2024-03-07 09:02:00",
		"2024-03-10 02:30:00":                 "2024-03-10 10:30:00", // skipped
		"2024-11-03 01:30:00":                 "2024-11-03 08:30:00", // shown twice
		"2024-11-03 02:00:00":                 "2024-11-03 10:00:00",
		"2024-03-07 01:02:03.123456789 UTC+1": "2024-03-07 00:02:03.123456",
		"2024-03-07 01:02:03 Asia/Kolkata":    "2024-03-06 19:32:03",
		"294247-01-10 04:00:54.775807Z":       "+294247-01-10 04:00:54.775807",
		"-290308-12-21 19:59:05.224192Z":      "-290308-12-21 19:59:05.224192",
		"294247-01-10 04:00:54.775808Z":       "",
		"-290308-12-21 19:59:05.224191Z":      "",
		"294247-01-10 04:00:00":               "",
		"2024-03-07 01:02Z":                   "",
		"2024-02-30":                          "",
		"2024-03-07 24:00:00":                 "",
		"":                                    "",
	} {
		if got := spelled(ParseTimestamp(text, zone)); got != want {
			t.Errorf("%q is %q, want %q", text, got, want)
		}
	}
	if micros, ok := ParseTimestamp("T1:02", time.UTC); !ok || TimeOfDay(micros) != 62*MicrosPerMinute {
		t.Errorf("a time alone is %q", spelled(micros, ok))
	}
	if _, ok := ParseTimestampNTZ("1:02"); ok {
		t.Error("a wall time needs a date")
	}
}

func TestLoadZone(t *testing.T) {
	for name, minutes := range map[string]int64{
		"Z": 0, "UTC": 0, "GMT+8": 480, "UT-1:30": -90, "+0530": 330, "-8:0": -480, "+18:00": 1080, "PST": -480, "EST": -300, "Etc/GMT+2": -120,
	} {
		if got := Offset(0, zoneNamed(t, name)) / MicrosPerMinute; got != minutes {
			t.Errorf("%s is %d minutes ahead, want %d", name, got, minutes)
		}
	}
	for _, name := range []string{"", "Local", "utc", "+18:01", "+123", "UTC+", "Mars/Olympus", "../UTC", "Europe", "Europe//Paris"} {
		if _, err := LoadZone(name); sqlerr.Class(err) != "INVALID_TIMEZONE" {
			t.Errorf("%q gives %v", name, err)
		}
	}
}

func TestSystemZone(t *testing.T) {
	for tz, want := range map[string]string{"Asia/Tokyo": "Asia/Tokyo", ":/nowhere/zoneinfo/Europe/Paris": "Europe/Paris", "UTC": "UTC"} {
		t.Setenv("TZ", tz)
		if got := SystemZone(); got != want {
			t.Errorf("TZ=%s gives %s", tz, got)
		}
	}
}

func TestIntervals(t *testing.T) {
	daySecond, yearMonth := types.IntervalOf(types.Day, types.Second), types.IntervalOf(types.Year, types.Month)
	for _, c := range []struct {
		t          types.Type
		text, want string
		value      int64
	}{
		{daySecond, "-0 0:0:1.5", "INTERVAL '-0 00:00:01.5' DAY TO SECOND", -1_500_000},
		{daySecond, "-106751991 04:00:54.775808", "INTERVAL '-106751991 04:00:54.775808' DAY TO SECOND", math.MinInt64},
		{types.IntervalOf(types.Hour, types.Hour), "5", "INTERVAL '05' HOUR", 5 * MicrosPerHour},
		{yearMonth, "interval -'-1-2' year  to month", "INTERVAL '1-2' YEAR TO MONTH", 14},
		{t: daySecond, text: "106751991 04:00:54.775808"},
		{t: daySecond, text: "1 24:00:00"},
		{t: yearMonth, text: "178956970-8"},
		{t: yearMonth, text: "INTERVAL '1' YEAR"},
	} {
		value, ok := ParseInterval(c.text, c.t)
		if got := string(AppendInterval(nil, value, c.t)); ok != (c.want != "") || ok && (value != c.value || got != c.want) {
			t.Errorf("%q is %d, %s, %v", c.text, value, got, ok)
		}
	}
}

func TestRebase(t *testing.T) {
	for hybrid, want := range map[int32]string{-141427: "1582-10-15", -141428: "1582-10-04", -719164: "0001-01-01", -354221: "1000-03-01", 0: "1970-01-01"} {
		if got := string(AppendDate(nil, RebaseJulianDays(hybrid))); got != want {
			t.Errorf("day %d is %s, want %s", hybrid, got, want)
		}
	}
	zone := zoneNamed(t, "America/Los_Angeles")
	micros := RebaseJulianMicros(-719164*MicrosPerDay+8*MicrosPerHour, zone)
	if got := spelled(ToWall(micros, zone), true); got != "0001-01-01 00:00:00" {
		t.Errorf("the first midnight is %s", got)
	}
}

func TestPatternsReadWhatTheyWrite(t *testing.T) {
	zone, random := zoneNamed(t, "America/St_Johns"), rand.New(rand.NewPCG(3, 4))
	for _, text := range []string{"yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXXXX", "G y DDD h:m:s.SSSSSSSSS a O", "yyyyMMddkkmmss.SSSSSS ZZZZ", "d MMMM y[ K a] mm ss SSSSSS xxxx VV"} {
		pattern, err := NewParser(text)
		if err != nil {
			t.Fatal(err)
		}
		for range 2000 {
			micros := random.Int64N(1e17) - 6e16
			written, _ := pattern.Append(nil, micros, zone)
			if back, ok, err := pattern.Parse(string(written), time.UTC); !ok || back != micros {
				t.Fatalf("%s: %s is read as %q, %v", text, written, spelled(back, ok), err)
			}
		}
	}
}

func TestBadPatterns(t *testing.T) {
	for text, want := range map[string]string{
		"YYYY": "INCONSISTENT_BEHAVIOR_CROSS_VERSION", "E": "INCONSISTENT_BEHAVIOR_CROSS_VERSION", "zzzz": "UNSUPPORTED_FEATURE",
		"b": "INVALID_DATETIME_PATTERN", "'a": "INVALID_DATETIME_PATTERN", "y]": "INVALID_DATETIME_PATTERN",
	} {
		if _, err := NewParser(text); sqlerr.Class(err) != want {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}
