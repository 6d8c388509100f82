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
	Cores    int               // the most tasks that could run at once, or 0 if unknown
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
	LargestFailure        Task // the failed attempt that had read most
	Missing               int  // tasks that never succeeded, in a stage that failed or did not end
	// Omitted counts the tasks left out of Tasks, to bound memory, and OmittedSum adds them up. Tasks is then
	// an even sample by rows, with the largest and the slowest.
	Omitted    int
	OmittedSum Task
}

// Count returns the number of tasks that succeeded.
func (s *Stage) Count() int { return len(s.Tasks) + s.Omitted }

// Sum adds up the tasks that succeeded.
func (s *Stage) Sum() Task {
	sum := s.OmittedSum
	for _, task := range s.Tasks {
		sum.Add(task)
	}
	return sum
}

// A Task is one partition's work in a stage.
type Task struct {
	Partition   int
	Time, GC    time.Duration
	Rows, Bytes int64 // that it read, from files and exchanges
	Spilled     int64
}

// Add adds another task's work to t.
func (t *Task) Add(other Task) {
	t.Time += other.Time
	t.GC += other.GC
	t.Rows += other.Rows
	t.Bytes += other.Bytes
	t.Spilled += other.Spilled
}
