package settings

import (
	"time"

	"github.com/dovetail/dovetail/internal/value/datetime"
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
	Planner             Planner
	ANSI                bool
	SizeOfNull          bool
	Zone                *time.Location
	AllowLossyKeyCast   bool
	ParquetCodec        string // "snappy", "zstd", "gzip" or "uncompressed"
	ParquetTimestamps   string // "timestamp_micros", "timestamp_millis" or "int96"
	MaxRowsPerFile      int    // 0 or less is no limit
	NoSuccessMarker     bool
	KeepNullFields      bool // of JSON that is generated
	MergeSchema         bool
	SubstituteVariables bool
	BroadcastThreshold  Tunable[int64] // in bytes; -1 is off
	ShufflePartitions   Tunable[int]
	PreferSortMerge     bool
	ReuseExchanges      bool
	MergeGroupInMemory  int // rows
	MergeGroupSpill     int // rows
	PivotValues         int
	TransposeRows       int
	RecursionLevels     int // -1 is no limit
	RecursionRows       int
	Optimize            bool
	OverwriteMode       string // "static" or "dynamic"
	RuntimeFilters      bool
	Adaptive            Adaptive
	Buckets             Buckets
	Cluster             Cluster
}

// Cluster is the settings of the tasks that run on one.
type Cluster struct {
	TaskMemory  int64
	TaskThreads int
	TaskBytes   Tunable[int64]
	DriverBytes int64
	Slots       Tunable[int]
}

// Buckets is the settings of joins that use how tables are stored.
type Buckets struct {
	Enabled, Coalesce, Ordered bool
	MaxRatio                   int
	Lake                       bool // the partitions of Iceberg tables and of key=value folders
}

// Adaptive is the settings of adaptive execution.
type Adaptive struct {
	Enabled            bool
	BroadcastThreshold Tunable[int64]
	Coalesce           bool
	InitialPartitions  Tunable[int]
	AdvisoryBytes      Tunable[int64]
	LocalRead          bool
	LocalMapThreshold  int64
	SkewJoin           bool
	SkewFactor         float64
	SkewThreshold      Tunable[int64]
	ForceSkewJoin      bool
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
	derived = "<derived>"
	// System is a default that depends on the machine.
	System = "<system>"
)

// Keys that code refers to.
const (
	ZoneKey      = "spark.sql.session.timeZone"
	WarehouseKey = "spark.sql.warehouse.dir"

	plannerKey         = "dovetail.planner"
	successMarkerKey   = "mapreduce.fileoutputcommitter.marksuccessfuljobs"
	redactionKey       = "spark.redaction.regex"
	optionRedactionKey = "spark.sql.redaction.options.regex"
)

var table = []setting{
	{plannerKey, "auto", "auto",
		field(func(v *Values) *Planner { return &v.Planner }, oneOf(PlannerAuto, PlannerSpark)),
		"`auto` plans for speed on this machine. " +
			"`spark` takes Spark's defaults and size estimates, and so picks Spark's plan."},
	{"dovetail.join.allowLossyKeyCast", "false", "false",
		field(func(v *Values) *bool { return &v.AllowLossyKeyCast }, boolean),
		"Join as Spark does when an implicit cast changes a key's value, instead of stopping with `LOSSY_JOIN_KEY_CAST`."},
	{"dovetail.optimizer.enabled", "true", "true",
		field(func(v *Values) *bool { return &v.Optimize }, boolean),
		"Move filters and reorder joins. Turn it off only to check whether the optimizer changes an answer."},
	{"dovetail.join.runtimeFilters", "true", "false",
		field(func(v *Values) *bool { return &v.RuntimeFilters }, boolean),
		"Use the keys of a join's finished side to skip row groups and drop rows in the scans of its other side."},
	{"dovetail.cluster.taskMemory", "1GB", "1GB",
		field(func(v *Values) *int64 { return &v.Cluster.TaskMemory }, sizeFrom(64<<20)),
		"The memory budget of each task on a cluster. It lies outside the executor's heap."},
	{"dovetail.cluster.taskThreads", "1", "1",
		field(func(v *Values) *int { return &v.Cluster.TaskThreads }, positiveInt),
		"The threads of each task on a cluster. Give it the value of `spark.task.cpus`."},
	{"dovetail.cluster.taskBytes", derived, derived,
		field(func(v *Values) *Tunable[int64] { return &v.Cluster.TaskBytes }, fixed(sizeFrom(1))),
		"About how much decoded input a task on a cluster gets. Derived, it is a quarter of the task's memory."},
	{"dovetail.cluster.driverBytes", "32MB", "32MB",
		field(func(v *Values) *int64 { return &v.Cluster.DriverBytes }, size),
		"A stage that reads no more than this runs on the driver."},
	{"dovetail.cluster.slots", derived, derived,
		field(func(v *Values) *Tunable[int] { return &v.Cluster.Slots }, fixed(positiveInt)),
		"How many tasks the cluster runs at once. Derived, it is Spark's default parallelism, " +
			"which is too low before dynamic allocation has begun."},
	{"spark.sql.ansi.enabled", "true", "true",
		field(func(v *Values) *bool { return &v.ANSI }, boolean),
		"When false, integers wrap, bad casts and division by zero give NULL, and types meet as in Spark 3. " +
			"A view keeps the value that it was defined under."},
	{"spark.sql.legacy.sizeOfNull", "true", "true",
		field(func(v *Values) *bool { return &v.SizeOfNull }, boolean),
		"With ANSI mode off, `size(NULL)` is -1 and not NULL."},
	{ZoneKey, System, System,
		field(func(v *Values) **time.Location { return &v.Zone }, zone),
		"The time zone in which timestamps are read and shown: " +
			"a region such as `Europe/Helsinki`, or an offset such as `+02:00`."},
	{"spark.sql.sources.bucketing.enabled", "true", "true",
		field(func(v *Values) *bool { return &v.Buckets.Enabled }, boolean),
		"Spare a bucketed table its exchange when it is joined or grouped by its bucket columns."},
	{"spark.sql.bucketing.coalesceBucketsInJoin.enabled", "true", "false",
		field(func(v *Values) *bool { return &v.Buckets.Coalesce }, boolean),
		"Join tables without an exchange also when one's number of buckets divides the other's."},
	{"spark.sql.bucketing.coalesceBucketsInJoin.maxBucketRatio", "4", "4",
		field(func(v *Values) *int { return &v.Buckets.MaxRatio }, positiveInt),
		"The largest ratio between the two bucket counts for which such a join needs no exchange."},
	{"spark.sql.legacy.bucketedTableScan.outputOrdering", "true", "false",
		field(func(v *Values) *bool { return &v.Buckets.Ordered }, boolean),
		"Do not sort a table that is SORTED BY the keys, if no bucket has more than one file."},
	{"spark.sql.sources.v2.bucketing.enabled", "true", "true",
		field(func(v *Values) *bool { return &v.Buckets.Lake }, boolean),
		"Join tables that are partitioned alike by their keys without an exchange: " +
			"Iceberg's buckets and, under `auto`, partition values."},
	{"spark.sql.sources.partitionOverwriteMode", "static", "static",
		field(func(v *Values) *string { return &v.OverwriteMode }, oneOf("static", "dynamic")),
		"What INSERT OVERWRITE replaces: every partition that its PARTITION clause allows, or only those that get rows."},
	{"spark.sql.cteRecursionLevelLimit", "100", "100",
		field(func(v *Values) *int { return &v.RecursionLevels }, countOrOff),
		"The most levels that a recursive CTE may have; -1 is no limit."},
	{"spark.sql.cteRecursionRowLimit", "1000000", "1000000",
		field(func(v *Values) *int { return &v.RecursionRows }, countOrOff),
		"The most rows that a recursive CTE may have; -1 is no limit."},
	{"spark.sql.pivotMaxValues", "10000", "10000",
		field(func(v *Values) *int { return &v.PivotValues }, count),
		"The most values that `pivot` finds by itself."},
	{"spark.sql.transposeMaxValues", "500", "500",
		field(func(v *Values) *int { return &v.TransposeRows }, count),
		"The most rows that `transpose` takes."},
	{WarehouseKey, Undefined, Undefined, checked(folder),
		"The local folder of saved tables, unless `--warehouse` names one. It is fixed when a session starts."},
	{redactionKey, Undefined, Undefined, checked(pattern),
		"Also hide the settings and options whose key or value matches this regular expression."},
	{optionRedactionKey, Undefined, Undefined, checked(pattern), "Has the same effect as `spark.redaction.regex`."},
	{"spark.sql.variable.substitute", "true", "true",
		field(func(v *Values) *bool { return &v.SubstituteVariables }, boolean),
		"Replace `${name}` in a statement by that setting's value, or by nothing, " +
			"and `${env:NAME}` by that environment variable."},
	{"spark.sql.autoBroadcastJoinThreshold", derived, "10485760b",
		field(func(v *Values) *Tunable[int64] { return &v.BroadcastThreshold }, fixed(sizeOrOff)),
		"The largest estimated size of a join side that is broadcast without a hint. -1 turns that off."},
	{"spark.sql.shuffle.partitions", derived, "200",
		field(func(v *Values) *Tunable[int] { return &v.ShufflePartitions }, fixed(positiveInt)),
		"The number of partitions of an exchange."},
	{"spark.sql.join.preferSortMergeJoin", "false", "true",
		field(func(v *Values) *bool { return &v.PreferSortMerge }, boolean),
		"Sort and merge two large sides instead of hashing one."},
	{"spark.sql.adaptive.enabled", "true", "true",
		field(func(v *Values) *bool { return &v.Adaptive.Enabled }, boolean),
		"Plan again from the sizes measured at each exchange. " +
			"Steps that keep a query within the memory budget are taken regardless."},
	{"spark.sql.adaptive.autoBroadcastJoinThreshold", derived, derived,
		field(func(v *Values) *Tunable[int64] { return &v.Adaptive.BroadcastThreshold }, fixed(sizeOrOff)),
		"The largest measured size of a side that turns a shuffled join into a broadcast. " +
			"It follows `spark.sql.autoBroadcastJoinThreshold`."},
	{"spark.sql.adaptive.coalescePartitions.enabled", "true", "true",
		field(func(v *Values) *bool { return &v.Adaptive.Coalesce }, boolean),
		"Merge neighbouring small partitions."},
	{"spark.sql.adaptive.coalescePartitions.initialPartitionNum", derived, derived,
		field(func(v *Values) *Tunable[int] { return &v.Adaptive.InitialPartitions }, fixed(positiveInt)),
		"The number of partitions before they are merged. It follows `spark.sql.shuffle.partitions`."},
	{"spark.sql.adaptive.advisoryPartitionSizeInBytes", derived, "64MB",
		field(func(v *Values) *Tunable[int64] { return &v.Adaptive.AdvisoryBytes }, fixed(size)),
		"The size that merged and split partitions aim at."},
	{"spark.sql.adaptive.localShuffleReader.enabled", "true", "true",
		field(func(v *Values) *bool { return &v.Adaptive.LocalRead }, boolean),
		"Read an exchange in even pieces once its join has become a broadcast."},
	{"spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold", "0b", "0b",
		field(func(v *Values) *int64 { return &v.Adaptive.LocalMapThreshold }, size),
		"Hash instead of merging if this is at least the advisory size and no partition of one side is larger."},
	{"spark.sql.adaptive.skewJoin.enabled", "true", "true",
		field(func(v *Values) *bool { return &v.Adaptive.SkewJoin }, boolean),
		"Split a join's skewed partitions among tasks."},
	{"spark.sql.adaptive.skewJoin.skewedPartitionFactor", "5.0", "5.0",
		field(func(v *Values) *float64 { return &v.Adaptive.SkewFactor }, factor),
		"How many times the median a skewed partition is."},
	{"spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", derived, "256MB",
		field(func(v *Values) *Tunable[int64] { return &v.Adaptive.SkewThreshold }, fixed(size)),
		"How large a skewed partition is at least."},
	{"spark.sql.adaptive.forceOptimizeSkewedJoin", "false", "false",
		field(func(v *Values) *bool { return &v.Adaptive.ForceSkewJoin }, boolean),
		"Split skewed partitions even if that takes another exchange."},
	{"spark.sql.exchange.reuse", "true", "true",
		field(func(v *Values) *bool { return &v.ReuseExchanges }, boolean),
		"Run identical exchanges once."},
	{"spark.sql.sortMergeJoinExec.buffer.in.memory.threshold", "2147483632", "2147483632",
		field(func(v *Values) *int { return &v.MergeGroupInMemory }, count),
		"The most rows of one key that a merge join holds ready; a larger group goes to pages that can spill. " +
			"So does one that the budget cannot hold."},
	{"spark.sql.sortMergeJoinExec.buffer.spill.threshold", "2147483647", "2147483647",
		field(func(v *Values) *int { return &v.MergeGroupSpill }, positiveInt),
		"The number of rows of one key at which a merge join spills them to disk."},
	{"spark.sql.parquet.compression.codec", "snappy", "snappy",
		field(func(v *Values) *string { return &v.ParquetCodec }, codec),
		"The compression of written Parquet: `snappy`, `zstd`, `gzip`, or `uncompressed` (also `none`)."},
	{"spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS", "TIMESTAMP_MICROS",
		field(func(v *Values) *string { return &v.ParquetTimestamps },
			oneOf("timestamp_micros", "timestamp_millis", "int96")),
		"How written Parquet stores a TIMESTAMP: also `TIMESTAMP_MILLIS`, or `INT96`, which is Spark's default."},
	{"spark.sql.files.maxRecordsPerFile", "0", "0",
		field(func(v *Values) *int { return &v.MaxRowsPerFile }, wholeNumber),
		"The most rows of a written file, unless its writer has the option `maxRecordsPerFile`. 0 is no limit."},
	{hadoopPrefix + successMarkerKey, Undefined, Undefined,
		field(func(v *Values) *bool { return &v.NoSuccessMarker }, isFalse),
		"When false, a write adds no `_SUCCESS` to its folder."},
	{successMarkerKey, Undefined, Undefined,
		field(func(v *Values) *bool { return &v.NoSuccessMarker }, isFalse),
		"The same setting without `spark.hadoop.`. If both are given, this one takes precedence."},
	{"spark.sql.jsonGenerator.ignoreNullFields", "true", "true",
		field(func(v *Values) *bool { return &v.KeepNullFields }, isFalse),
		"The default of the option `ignoreNullFields`, for written JSON and `to_json`."},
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
	case s.auto == System:
		return datetime.SystemZone()
	case planner == PlannerSpark:
		return s.spark
	}
	return s.auto
}
