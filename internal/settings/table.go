package settings

import (
	"time"

	"github.com/dovetail/dovetail/internal/datetime"
)

// A Planner is a set of defaults and size estimates.
type Planner string

// The planners.
const (
	PlannerAuto  Planner = "auto"  // tuned for speed on this machine
	PlannerSpark Planner = "spark" // picks the plan that Spark would
)

// Values is every setting that dovetail acts on, typed, with defaults filled in.
type Values struct {
	Planner            Planner
	Zone               *time.Location
	AllowLossyKeyCast  bool
	ParquetCodec       string // "snappy", "zstd", "gzip" or "uncompressed"
	MergeSchema        bool
	BroadcastThreshold Tunable[int64] // in bytes; -1 is off
	ShufflePartitions  Tunable[int]
}

// A Tunable is a setting that the auto planner works out unless the user gave it.
type Tunable[T any] struct {
	Value T
	Fixed bool // false: Value means nothing, and the planner derives one
}

// Or returns the fixed value, or else the derived one.
func (t Tunable[T]) Or(derived T) T {
	if t.Fixed {
		return t.Value
	}
	return derived
}

// A setting is one row of the table.
type setting struct {
	name        string
	auto, spark string // the default under each planner
	parse       parser
	meaning     string
}

// Defaults that are no text a user could set.
const (
	derived    = "<derived>"
	systemZone = "<system>"
)

const plannerKey = "dovetail.planner"

var table = []setting{
	{plannerKey, "auto", "auto",
		field(func(v *Values) *Planner { return &v.Planner }, oneOf(PlannerAuto, PlannerSpark)),
		"`auto` plans for speed on this machine. `spark` takes Spark's defaults and size estimates, and so picks Spark's plan."},
	{"dovetail.join.allowLossyKeyCast", "false", "false",
		field(func(v *Values) *bool { return &v.AllowLossyKeyCast }, boolean),
		"Join as Spark does when an implicit cast changes a key's value, instead of stopping with `LOSSY_JOIN_KEY_CAST`."},
	{"spark.sql.session.timeZone", systemZone, systemZone,
		field(func(v *Values) **time.Location { return &v.Zone }, zone),
		"The time zone in which timestamps are read and shown: a region such as `Europe/Helsinki`, or an offset such as `+02:00`."},
	{"spark.sql.autoBroadcastJoinThreshold", derived, "10485760b",
		field(func(v *Values) *Tunable[int64] { return &v.BroadcastThreshold }, fixed(sizeOrOff)),
		"The largest estimated size of a join side that is broadcast without a hint. -1 turns that off."},
	{"spark.sql.shuffle.partitions", derived, "200",
		field(func(v *Values) *Tunable[int] { return &v.ShufflePartitions }, fixed(positiveInt)),
		"The number of partitions of an exchange."},
	{"spark.sql.parquet.compression.codec", "snappy", "snappy",
		field(func(v *Values) *string { return &v.ParquetCodec }, codec),
		"The compression of written Parquet: `snappy`, `zstd`, `gzip`, or `uncompressed` (also `none`)."},
	{"spark.sql.parquet.mergeSchema", "false", "false",
		field(func(v *Values) *bool { return &v.MergeSchema }, boolean),
		"Take a table's columns from all of its Parquet files instead of from one."},
}

func lookup(key string) (setting, bool) {
	for _, row := range table {
		if row.name == key {
			return row, true
		}
	}
	return setting{}, false
}

func (s setting) defaultFor(planner Planner) string {
	switch {
	case s.auto == systemZone:
		return datetime.SystemZone()
	case planner == PlannerSpark:
		return s.spark
	}
	return s.auto
}
