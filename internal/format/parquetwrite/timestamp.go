package parquetwrite

import (
	"encoding/binary"

	"github.com/dovetail/dovetail/internal/value/datetime"
)

// A TimestampType is how TIMESTAMP values are stored. Any but those below, such as the zero value, means microseconds.
// As in Spark, TIMESTAMP_NTZ is always in microseconds.
type TimestampType string

// These are values of spark.sql.parquet.outputTimestampType, in lower case.
const (
	TimestampMillis TimestampType = "timestamp_millis"
	TimestampInt96  TimestampType = "int96"
)

const (
	microsPerMilli   = 1000
	nanosPerMicro    = 1000
	julianDayOfEpoch = 2_440_588
	int96Bytes       = 12
)

// millisKind stores microseconds as milliseconds, rounded down. That keeps their order, and so their bounds.
func millisKind() *kind[int64] {
	k := integerKind[int64]()
	k.putPlain = func(dst []byte, values []int64) {
		for i, micros := range values {
			binary.LittleEndian.PutUint64(dst[8*i:], uint64(datetime.FloorDiv(micros, microsPerMilli)))
		}
	}
	return k
}

// int96Kind stores microseconds as the nanoseconds into the day, and then its Julian day number.
func int96Kind() *kind[int64] {
	k := integerKind[int64]()
	k.width = int96Bytes
	k.appendPage = appendAsIs
	k.putPlain = func(dst []byte, values []int64) {
		for i, micros := range values {
			value := dst[int96Bytes*i:]
			binary.LittleEndian.PutUint64(value, uint64(datetime.TimeOfDay(micros)*nanosPerMicro))
			binary.LittleEndian.PutUint32(value[8:], uint32(datetime.DateOf(micros)+julianDayOfEpoch))
		}
	}
	// Parquet defines no order for INT96, so a chunk has no bounds.
	k.statistics = func(_, _ int64) statistics { return statistics{} }
	return k
}
