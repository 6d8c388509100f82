package datetime

import (
	"os"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Zones must work on machines that have no zone files.

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// Instants in January and July of 2100, when every zone follows its latest rules.
const (
	lastWinter = 47482 * MicrosPerDay
	lastSummer = lastWinter + 181*MicrosPerDay
)

// Offset returns the microseconds by which the zone's clocks are ahead of UTC at an instant.
func Offset(micros int64, zone *time.Location) int64 {
	if zone == time.UTC {
		return 0
	}
	_, seconds := time.UnixMicro(micros).In(zone).Zone()
	return int64(seconds) * MicrosPerSecond
}

// ToWall returns what the zone's clocks show at an instant.
func ToWall(micros int64, zone *time.Location) int64 { return micros + Offset(micros, zone) }

// DateAt returns the date in a zone at an instant. Unlike ToWall, it is right at both ends of a timestamp's range.
func DateAt(micros int64, zone *time.Location) int32 {
	if zone == time.UTC {
		return DateOf(micros)
	}
	days, _ := splitWall(micros, Offset(micros, zone))
	return days
}

// TimeOfDayAt is DateAt for the time that the zone's clocks show.
func TimeOfDayAt(micros int64, zone *time.Location) int64 {
	if zone == time.UTC {
		return TimeOfDay(micros)
	}
	_, timeOfDay := splitWall(micros, Offset(micros, zone))
	return timeOfDay
}

// splitWall returns the date and the time of day of micros+offset, even if that sum overflows.
func splitWall(micros, offset int64) (days int32, timeOfDay int64) {
	shifted := TimeOfDay(micros) + offset
	return DateOf(micros) + DateOf(shifted), TimeOfDay(shifted)
}

// FromWall returns the instant at which the zone's clocks show a wall time. As in Java, a time
// that they skip or show twice is read with the offset from before the change.
func FromWall(wall int64, zone *time.Location) int64 {
	if zone == time.UTC {
		return wall
	}
	before := Offset(wall-MicrosPerDay, zone)
	after := Offset(wall-before, zone)
	if after != before && Offset(wall-after, zone) == after {
		return wall - after
	}
	return wall - before
}

// FromWallNear is FromWall, but reads a time that is shown twice with the given offset, if that is one of the two.
func FromWallNear(wall, offset int64, zone *time.Location) int64 {
	if Offset(wall-offset, zone) == offset {
		return wall - offset
	}
	return FromWall(wall, zone)
}

// Instant is FromWall, and also reports whether a timestamp can hold the result.
func Instant(wall int64, zone *time.Location) (micros int64, ok bool) {
	micros = FromWall(wall, zone)
	return micros, isNear(wall, micros)
}

// isNear reports whether applying an offset to a gave b without wrapping around.
func isNear(a, b int64) bool { return (a < b) == (a-b < 0) }

// LoadZone returns the zone with one of Spark's spellings: a region such as "Europe/Paris", an offset
// such as "+08:00", "-8" or "UTC+8", or one of Java's short ids such as "PST". Every spelling of UTC gives time.UTC.
func LoadZone(name string) (*time.Location, error) {
	zone, ok := findZone(name)
	if !ok {
		return nil, sqlerr.InvalidTimezone.New(
			"%q is not a time zone; use a region such as 'America/Los_Angeles' or an offset such as '+01:00'", name)
	}
	return zone, nil
}

func findZone(name string) (*time.Location, bool) {
	name = expandShortID(name)
	seconds, ok := parseFixedZone(name)
	switch {
	case !ok:
		return findRegion(name)
	case seconds == 0:
		return time.UTC, true
	}
	return time.FixedZone(name, seconds), true
}

// regions remembers the regions that were found, a few hundred at most, since each row of a column may name one.
var regions sync.Map

func findRegion(name string) (*time.Location, bool) {
	if zone, ok := regions.Load(name); ok {
		return zone.(*time.Location), true
	}
	// Go takes any path under its zone folder, and "Local".
	isCapitalized := name != "" && 'A' <= name[0] && name[0] <= 'Z'
	if !isCapitalized || name == "Local" || strings.Contains(name, ".") || strings.Contains(name, "//") {
		return nil, false
	}
	name = strings.Clone(name) // The zone keeps it, and the caller's may be borrowed.
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, false
	}
	regions.Store(name, zone)
	return zone, true
}

// parseFixedZone returns the offset, in seconds, of a name that spells one.
func parseFixedZone(name string) (seconds int, ok bool) {
	switch name {
	case "Z", "UTC", "GMT", "UT", "Etc/UTC", "Etc/GMT":
		return 0, true
	}
	for _, prefix := range [...]string{"UTC", "GMT", "UT"} {
		if offset, found := strings.CutPrefix(name, prefix); found {
			return parseOffset(offset)
		}
	}
	return parseOffset(name)
}

// parseOffset reads a sign and then h, hh, hhmm, hhmmss, h[h]:m[m] or h[h]:mm:ss.
func parseOffset(text string) (seconds int, ok bool) {
	s := scanner{rest: text}
	sign, signed := s.sign()
	if !signed {
		return 0, false
	}
	var hour, minute, second int
	packed, digits := s.digits(6)
	switch digits {
	case 1, 2:
		hour = packed
		if s.take(':') {
			minute, digits = s.digits(2)
			if digits == 0 {
				return 0, false
			}
			if digits == 2 && s.take(':') {
				second = s.number(2, 2)
			}
		}
	case 4:
		hour = packed / 100
		minute = packed % 100
	case 6:
		hour = packed / 10000
		minute = packed / 100 % 100
		second = packed % 100
	default:
		return 0, false
	}
	seconds = hour*3600 + minute*60 + second
	return sign * seconds, s.finished() && minute < 60 && second < 60 && seconds <= maxOffsetSeconds
}

const maxOffsetSeconds = 18 * 3600

// shortIDs are the abbreviations of java.time.ZoneId.SHORT_IDS.
var shortIDs = [...]struct{ id, zone string }{
	{"ACT", "Australia/Darwin"}, {"AET", "Australia/Sydney"}, {"AGT", "America/Argentina/Buenos_Aires"},
	{"ART", "Africa/Cairo"}, {"AST", "America/Anchorage"}, {"BET", "America/Sao_Paulo"}, {"BST", "Asia/Dhaka"},
	{"CAT", "Africa/Harare"}, {"CNT", "America/St_Johns"}, {"CST", "America/Chicago"}, {"CTT", "Asia/Shanghai"},
	{"EAT", "Africa/Addis_Ababa"}, {"ECT", "Europe/Paris"}, {"IET", "America/Indiana/Indianapolis"},
	{"IST", "Asia/Kolkata"}, {"JST", "Asia/Tokyo"}, {"MIT", "Pacific/Apia"}, {"NET", "Asia/Yerevan"},
	{"NST", "Pacific/Auckland"}, {"PLT", "Asia/Karachi"}, {"PNT", "America/Phoenix"}, {"PRT", "America/Puerto_Rico"},
	{"PST", "America/Los_Angeles"}, {"SST", "Pacific/Guadalcanal"}, {"VST", "Asia/Ho_Chi_Minh"},
	{"EST", "-05:00"}, {"MST", "-07:00"}, {"HST", "-10:00"},
}

func expandShortID(name string) string {
	if len(name) == 3 {
		for _, short := range &shortIDs {
			if short.id == name {
				return short.zone
			}
		}
	}
	return name
}

// SystemZone returns a name of this machine's zone that LoadZone accepts: its region
// if that can be found, and otherwise its present offset.
func SystemZone() string {
	name, set := os.LookupEnv("TZ")
	if !set {
		name = "/etc/localtime"
	}
	name = strings.TrimPrefix(name, ":")
	if target, err := os.Readlink(name); err == nil {
		name = target
	}
	if _, region, found := strings.Cut(name, "zoneinfo/"); found {
		name = region
	}
	if _, ok := findRegion(name); ok {
		return name
	}
	if offset := time.Now().Format("Z07:00"); offset != "Z" {
		return offset
	}
	return "UTC"
}
