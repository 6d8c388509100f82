package datetime

import "time"

// Spark 2 wrote dates in Java's old hybrid calendar, which is Julian before 1582-10-15.
// Values from these on mean the same in both calendars.
const (
	// FirstGregorianDay is 1582-10-15.
	FirstGregorianDay = -141427
	// FirstUnrebasedMicro is 1900-01-01 UTC, before which the old calendar knows no zone's history.
	FirstUnrebasedMicro = -2208988800 * MicrosPerSecond
)

const julianMarchOfYearZero = marchOfYearZero - 2

// RebaseJulianDays returns the date that has the year, month and day that days has in the hybrid calendar.
// A leap day that only the Julian calendar has becomes 1 March.
func RebaseJulianDays(days int32) int32 {
	if days >= FirstGregorianDay {
		return days
	}
	quarterDays := (int64(days)-julianMarchOfYearZero)*4 + 3
	year := int(FloorDiv(quarterDays, daysPer4Years))
	return int32(Days(fromMarch(year, uint32(FloorMod(quarterDays, daysPer4Years)/4))))
}

// RebaseJulianMicros returns the instant at which the zone's clocks show
// what they show at micros in the hybrid calendar.
func RebaseJulianMicros(micros int64, zone *time.Location) int64 {
	if micros >= FirstUnrebasedMicro {
		return micros
	}
	wall := micros + standardOffset(zone)
	return FromWall(int64(RebaseJulianDays(DateOf(wall)))*MicrosPerDay+TimeOfDay(wall), zone)
}

// standardOffset returns the zone's latest offset without summer time, which the old calendar uses before 1900.
func standardOffset(zone *time.Location) int64 {
	return min(Offset(lastWinter, zone), Offset(lastSummer, zone))
}
