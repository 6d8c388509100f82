package schedule

import (
	"slices"
	"time"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// recordStage starts the record of a job. Its nodes include the exchanges that it reads and writes.
func (e *Execution) recordStage(job *Job) *profile.Stage {
	record := &profile.Stage{ID: len(e.stages)}
	if job.Owner != job.Root {
		record.Nodes = append(record.Nodes, job.Owner.ID)
	}
	job.Root.WalkStage(func(n *physical.Node) { record.Nodes = append(record.Nodes, n.ID) })
	e.stages = append(e.stages, record)
	return record
}

// recordedPartitions is the most tasks of a stage, or partitions of an operator, that the profile lists.
// It is outside the budget, so beyond that it has a sample.
func (e *Execution) recordedPartitions() int {
	const (
		least              = 256
		budgetPerPartition = 256 << 10
	)
	return int(max(e.host.Memory/budgetPerPartition, least))
}

// sampleLastStage bounds the record of the job that has just run.
func (e *Execution) sampleLastStage() {
	if len(e.stages) == 0 {
		return
	}
	record := e.stages[len(e.stages)-1]
	record.SampleTasks(e.recordedPartitions())
	sortByPartition(record.Tasks)
}

func sortByPartition(tasks []profile.Task) {
	slices.SortStableFunc(tasks, func(a, b profile.Task) int { return a.Partition - b.Partition })
}

// recordAttempt makes an attempt's tasks those of the job. Time and failures add up over all attempts.
func recordAttempt(record *profile.Stage, ran profile.Stage, elapsed time.Duration, err error) {
	sortByPartition(ran.Tasks)
	record.Tasks = ran.Tasks
	record.Omitted = ran.Omitted
	record.OmittedSum = ran.OmittedSum
	record.Elapsed += elapsed
	if memory.IsExceeded(err) {
		record.Failures++
		record.OutOfMemory++
	}
}

// A taskLog is one worker's records of its tasks.
type taskLog struct {
	sum     profile.Task   // of all of them
	recent  []profile.Task // not yet sampled
	sampled profile.Stage
}

// maxHeldTasks is about the most records of tasks that a running stage holds, for a later sample to choose from.
const maxHeldTasks = 16 << 10

// recordTask gives the task that has just ended what the meters have gained since the one before.
// So a batch costs nothing more, and the time leaves out waiting for a turn.
func (w *worker) recordTask() {
	w.clock.switchTo(w.clock.running) // That brings its time up to now.
	sum := profile.Task{Bytes: w.bytesRead, Time: w.sinkMeter.time, Spilled: w.sinkMeter.resources.Spill.Written()}
	for n, m := range w.meters {
		sum.Time += m.time
		sum.Spilled += m.resources.Spill.Written()
		if isLeaf(n) {
			sum.Rows += m.rows
		}
	}
	before := w.log.sum
	w.log.sum = sum
	w.log.recent = append(w.log.recent, profile.Task{
		Partition: w.task,
		Time:      sum.Time - before.Time,
		Rows:      sum.Rows - before.Rows,
		Bytes:     sum.Bytes - before.Bytes,
		Spilled:   sum.Spilled - before.Spilled,
	})
	if len(w.log.recent) == maxHeldTasks {
		w.sampleRecentTasks()
	}
}

// sampleRecentTasks moves the recent tasks to the sampled ones, omitting the same share of them each time.
// With a cluster it omits none, since a Report has no room for the sum of those omitted.
func (w *worker) sampleRecentTasks() {
	e := w.execution
	recent := profile.Stage{Tasks: w.log.recent}
	ratio := w.stage.job.Tasks / max(maxHeldTasks, e.recordedPartitions())
	if ratio > 1 && e.isStandalone() {
		recent.SampleTasks(len(w.log.recent)/ratio + 1)
	}
	w.log.sampled.AddTasks(&recent)
	w.log.recent = w.log.recent[:0]
}

// stagesIn returns the stages with only those of their nodes that the final plan has.
func stagesIn(plan *profile.Node, stages []*profile.Stage) (kept []*profile.Stage) {
	present := map[int]bool{}
	plan.Walk(func(n *profile.Node) { present[n.ID] = true })
	for _, stage := range stages {
		stage := *stage
		stage.Nodes = slices.DeleteFunc(slices.Clone(stage.Nodes), func(id int) bool { return !present[id] })
		kept = append(kept, &stage)
	}
	return kept
}
