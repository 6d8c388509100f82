package schedule

import (
	"slices"
	"time"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// recordStage starts the record of a job. Its nodes include the exchanges that it reads and writes.
func (e *Execution) recordStage(j job) *profile.Stage {
	record := &profile.Stage{ID: len(e.stages)}
	if j.owner != j.root {
		record.Nodes = append(record.Nodes, j.owner.ID)
	}
	j.root.WalkStage(func(n *physical.Node) { record.Nodes = append(record.Nodes, n.ID) })
	e.stages = append(e.stages, record)
	return record
}

// recordedPartitions is the most tasks of a stage, or partitions of an operator, that the profile lists.
// It is outside the budget, so beyond that it has a sample.
func (e *Execution) recordedPartitions() int {
	const least, budgetPerPartition = 256, 256 << 10
	return int(max(e.place.Memory/budgetPerPartition, least))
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

// recordTask books to the task that has just ended what the meters have gained since the one before.
// So a batch costs nothing more, and the time leaves out waiting for a turn.
func (w *worker) recordTask() {
	w.clock.switchTo(w.clock.running)
	sum := profile.Task{Bytes: w.bytesRead, Time: w.sinkMeter.time, Spilled: w.sinkMeter.resources.Spill.Written()}
	for n, m := range w.meters {
		sum.Time += m.time
		sum.Spilled += m.resources.Spill.Written()
		if len(n.Inputs) == 0 || len(n.Inputs) == 1 && readsStore(n, 0) {
			sum.Rows += m.rows
		}
	}
	before := w.recorded
	w.recorded = sum
	w.recent = append(w.recent, profile.Task{
		Partition: w.task, Time: sum.Time - before.Time, Rows: sum.Rows - before.Rows, Bytes: sum.Bytes - before.Bytes, Spilled: sum.Spilled - before.Spilled,
	})
	if len(w.recent) == maxHeldTasks {
		w.sampleRecent()
	}
}

// maxHeldTasks is about the most records of tasks that a running stage holds, for a later sample to choose from.
const maxHeldTasks = 16 << 10

// sampleRecent moves the recent tasks to those that are done, omitting the same share of them each time.
func (w *worker) sampleRecent() {
	recent := profile.Stage{Tasks: w.recent}
	if ratio := w.tasks / max(maxHeldTasks, w.recordedPartitions()); ratio > 1 && w.isAlone() {
		recent.SampleTasks(len(w.recent)/ratio + 1)
	}
	w.done.AddTasks(&recent)
	w.recent = w.recent[:0]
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
