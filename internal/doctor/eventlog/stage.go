package eventlog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/run/profile"
)

// How many of a stage's tasks are kept: while it runs, after that, and when memory is short.
const (
	runningSample = 250_000
	fineSample    = 2000
	coarseSample  = 33
)

// A stage gathers the tasks of all attempts of one of Spark's stages.
type stage struct {
	profile.Stage
	expected         int            // tasks, by its first attempt
	done             map[int]uint64 // a bit for each partition that has succeeded
	sums             map[int64]int64
	reads            map[int64][]int64 // the rows that each task read, by the accumulator of an exchange
	largest, slowest profile.Task
	start, end       int64
	finished         bool
	// continues says that it leaves out the first partition, as the later jobs of a LIMIT do.
	continues bool
	// rereads is how often a cartesian product in it reads each side.
	rereads [2]int64
	bytes   int
	closed  *profile.Stage
}

func (s *stage) update(e *stageEvent) {
	info := &e.Info
	if s.expected == 0 {
		s.expected = info.Tasks
		s.rereads = rereads(info.RDDs)
		s.bytes += stageBytes
	}
	s.start = cmp.Or(s.start, info.Submitted)
	s.end = info.Completed
	s.finished = info.Completed > 0 && info.Failure == ""
	s.thin(fineSample)
}

// rereads returns, for the one cartesian product among the RDDs, the partitions of each side's other side.
func rereads(rdds []rddInfo) (times [2]int64) {
	isProduct := func(r rddInfo) bool { return strings.HasSuffix(r.Name, "CartesianRDD") && len(r.Parents) == 2 }
	at := slices.IndexFunc(rdds, isProduct)
	if at < 0 || slices.ContainsFunc(rdds[at+1:], isProduct) {
		return times
	}
	for _, rdd := range rdds {
		if side := slices.Index(rdds[at].Parents, rdd.ID); side >= 0 {
			times[1-side] = rdd.Partitions
		}
	}
	return times
}

func (s *stage) addTask(e *taskEnd) {
	m := &e.Metrics
	task := profile.Task{
		Partition: e.Info.Partition,
		Time:      between(e.Info.Launched, e.Info.Finished),
		GC:        time.Duration(m.GC) * time.Millisecond,
		Rows:      m.Shuffle.Rows + m.Input.Rows,
		Bytes:     m.Shuffle.Remote + m.Shuffle.Local + m.Input.Bytes,
		Spilled:   m.Spilled,
	}
	key := task.Partition
	if key < 0 { // An index counts only the tasks of its own attempt.
		task.Partition = e.Info.Index
		key = e.Info.Index + e.Attempt*s.expected
	}
	s.start = cmp.Or(s.start, e.Info.Launched)
	switch e.End.Reason {
	case "Success":
		if s.claim(key) {
			s.continues = e.Info.Partition > 0 && (s.continues || s.Count() == 0)
			s.addMetrics(e.Info.Accumulables)
			s.keep(task)
		}
	case "ExceptionFailure", "ExecutorLostFailure", "FetchFailed", "TaskResultLost", "UnknownReason":
		s.Failures++
		if isOutOfMemory(e.End.Class + " " + e.End.Description + " " + e.End.Loss) {
			s.OutOfMemory++
		}
		if task.Rows >= s.LargestFailure.Rows {
			s.LargestFailure = task
		}
	}
}

// claim reports whether this is the first success for a partition. Retries and speculation give more.
func (s *stage) claim(partition int) bool {
	word := partition >> 6
	bit := uint64(1) << (partition & 63)
	if s.done[word]&bit != 0 || s.expected > 0 && s.Count() >= s.expected {
		return false
	}
	if s.done == nil {
		s.done = map[int]uint64{}
		s.sums = map[int64]int64{}
		s.reads = map[int64][]int64{}
	}
	if s.done[word] == 0 {
		s.bytes += mapEntryBytes
	}
	s.done[word] |= bit
	return true
}

func isOutOfMemory(reason string) bool {
	signs := []string{
		"OutOfMemory", "UNABLE_TO_ACQUIRE_MEMORY", "memory to build hash",
		"exceeding memory limits", "exceeding physical memory", "OOMKilled",
		"exit code 52", "exited with code 52", "exit code 137", "Exit status: 137",
	}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(reason, sign) })
}

func (s *stage) addMetrics(accumulables []accumulable) {
	before := len(s.sums)
	for _, a := range accumulables {
		value := int64(a.Update)
		switch meaningOf(a.Name) {
		case ignored:
		case rowsRead:
			if reads := s.reads[a.ID]; value > 0 && (len(reads) < runningSample || value > reads[len(reads)-1]) {
				s.reads[a.ID] = append(reads, value)
				s.bytes += 8
			}
		case peakBytes:
			s.sums[a.ID] = max(s.sums[a.ID], value)
		default:
			s.sums[a.ID] += value
		}
	}
	s.bytes += (len(s.sums) - before) * mapEntryBytes
}

func (s *stage) keep(task profile.Task) {
	larger := task.Rows > s.largest.Rows
	slower := task.Time > s.slowest.Time
	if larger {
		s.largest = task
	}
	if slower {
		s.slowest = task
	}
	if len(s.Tasks) < runningSample || larger || slower {
		s.Tasks = append(s.Tasks, task)
		s.bytes += taskBytes
		return
	}
	s.Omitted++
	s.OmittedSum.Add(task)
}

// thin leaves a sample of the tasks, once the stage has finished.
func (s *stage) thin(size int) {
	if !s.finished {
		return
	}
	before := len(s.Tasks)
	s.SampleTasks(size)
	s.bytes -= (before - len(s.Tasks)) * taskBytes
	for id, rows := range s.reads {
		s.reads[id] = profile.SampleRows(rows, size)
		s.bytes -= (len(rows) - len(s.reads[id])) * 8
	}
}

// close returns the stage as a profile has it. Now is the time of the last event.
func (s *stage) close(now int64) *profile.Stage {
	if !s.finished {
		s.Missing = max(s.expected-s.Count(), 0)
	}
	if s.start > 0 {
		s.Elapsed = between(s.start, cmp.Or(s.end, now))
	}
	s.finished = true
	s.thin(fineSample)
	closed := s.Stage // A copy, so that the metrics can be freed.
	closed.Tasks = slices.Clone(s.Tasks)
	slices.SortFunc(closed.Tasks, func(a, b profile.Task) int { return cmp.Compare(a.Partition, b.Partition) })
	s.closed = &closed
	return s.closed
}
