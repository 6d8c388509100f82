package profile

import "time"

// An Application is the queries of one Spark application, or of one run of dovetail.
type Application struct {
	ID, Name string
	Engine   string // Spark or Dovetail
	Version  string // of the engine
	Source   string // where it was read from
	Start    time.Time
	Elapsed  time.Duration
	Settings map[string]string // only those on the allow-list
	Queries  []*Profile        // in the order in which they started
	// Damage says where and why the record ends early. It is "" for a whole one.
	Damage string
}

// The engines that an application can have run on.
const (
	Spark    = "Spark"
	Dovetail = "dovetail"
)

// A State is how a query ended.
type State string

// The states. An unfinished query is running, or its record ends before it did.
const (
	Unfinished State = "unfinished"
	Succeeded  State = "succeeded"
	Failed     State = "failed"
	Planned    State = "planned" // it was not meant to run
)

// A Stage is the tasks that ran the same operators over different partitions.
type Stage struct {
	ID      int
	Nodes   []int // the IDs of its operators in the final plan
	Elapsed time.Duration
	Tasks   []Task // the attempt that counted, for each partition
	// Failures counts the attempts that failed, and OutOfMemory those of them that ran out of memory.
	Failures, OutOfMemory int
}

// A Task is one partition's work in a stage.
type Task struct {
	Partition   int
	Time, GC    time.Duration
	Rows, Bytes int64 // that it read, from files and exchanges
	Spilled     int64
}
