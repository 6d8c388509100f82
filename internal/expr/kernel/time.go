package kernel

import (
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
)

// AddMonths moves a date by months, and keeps it within the month that it reaches.
func AddMonths(days int32, months int64) (int32, error) {
	moved, ok := datetime.AddMonths(days, months)
	if !ok {
		return 0, sqlerr.ArithmeticOverflow.New(
			"%d months from %s is past the range of a date", months, datetime.AppendDate(nil, days))
	}
	return moved, nil
}

// MoveDate changes an instant's date by months and days, and keeps the time that the zone's clocks show.
func MoveDate(micros, months, days int64, zone *time.Location) (int64, error) {
	offset := datetime.Offset(micros, zone)
	date := datetime.DateOf(micros + offset)
	ok := true
	if months != 0 {
		date, ok = datetime.AddMonths(date, months)
	}
	days += int64(date)
	wall, fits := datetime.At(int32(days), datetime.TimeOfDay(micros+offset))
	if !ok || !fits || days != int64(int32(days)) {
		return 0, TimestampOverflow()
	}
	return datetime.FromWallNear(wall, offset, zone), nil
}

// AddMicros returns micros + count*size.
func AddMicros(micros, count, size int64) (int64, error) {
	sum := decimal.Mul64(count, size).Add(decimal.FromInt64(micros))
	if !sum.IsInt64() {
		return 0, TimestampOverflow()
	}
	return int64(sum.Lo), nil
}

// TimestampOverflow returns the error for a result that no timestamp can hold.
func TimestampOverflow() error {
	return sqlerr.DatetimeOverflow.New("the result is past the range of a timestamp, about 290,000 years from 1970")
}

func intervalOverflow() error {
	return sqlerr.IntervalArithmeticOverflowWithoutSuggestion.New("the result is past the range of an interval")
}

// AsInterval returns the function that passes on a result if an interval of type t can hold it.
func AsInterval(t types.Type) func(v decimal.Int128, ok bool) (decimal.Int128, error) {
	limits := RangeOf(t)
	return func(v decimal.Int128, ok bool) (decimal.Int128, error) {
		if !ok || !limits.Holds(v) {
			return v, intervalOverflow()
		}
		return v, nil
	}
}
